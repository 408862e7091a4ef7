//! Whether all is well.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use smol_str::SmolStr;

use super::Scheduler;
use crate::engine::Phase;
use crate::model::stored::{Reads, Tag, TriggerSelect};
use crate::model::{Key, Moment, ReloadSummary};
use crate::rules::overdue;
use crate::store::Purpose;

/// The state of one node, as far as somebody may have to act on it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Health {
    /// The node's name.
    pub instance_id: SmolStr,
    /// Where it is in its life.
    pub phase: Phase,
    /// Why the store is not working, if it is not.
    pub store_error: Option<String>,
    /// How its configuration stands.
    pub config: ConfigStatus,
    /// The jobs that have not succeeded within their `expectSuccessWithin`.
    pub overdue: Vec<Key>,
}

impl Health {
    /// Whether the store works, the last reload was accepted, and no job is overdue.
    pub fn is_ok(&self) -> bool {
        self.store_error.is_none() && self.config.error.is_none() && self.overdue.is_empty()
    }
}

/// How a node's configuration stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ConfigStatus {
    /// The files that it was given, without their imports and profiles.
    pub files: Vec<PathBuf>,
    /// The number of the revision that the node holds.
    pub revision: u32,
    /// Whether the store follows that revision.
    pub in_force: bool,
    /// The node whose newer revision the store follows instead.
    pub outranked: Option<Outranked>,
    /// When a configuration was last accepted.
    pub applied_at: Option<Moment>,
    /// What that changed.
    pub last_change: Arc<ReloadSummary>,
    /// Why the latest one was refused, with its source lines. It is cleared by the next good one.
    pub error: Option<String>,
}

/// A node with newer declarations.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Outranked {
    /// Its name.
    pub by: SmolStr,
    /// The number of its revision.
    pub revision: u32,
}

impl Scheduler {
    /// How this node's configuration stands.
    pub fn config_status(&self) -> ConfigStatus {
        self.0.reloader.status.lock().clone()
    }

    /// The state of this node. It asks the store for overdue jobs, unless that is known to be away.
    pub async fn health(&self) -> Health {
        let engine = self.engine();
        let overdue = async {
            engine.store_error().map_or_else(|| self.ensure_open(), Err)?;
            let mut transaction = engine.store.begin(Purpose::Look).await?;
            let now = Moment::floor(transaction.now());
            let watches =
                transaction.read(&Reads { triggers: vec![TriggerSelect::Tag(Tag::Watch)], ..Reads::default() }).await?;
            let late = watches.triggers.iter().filter(|watch| overdue::is_overdue(watch, now));
            crate::Result::<_>::Ok(late.map(|watch| watch.trigger.job.clone()).collect::<Vec<_>>())
        };
        let (mut overdue, store_error) = match overdue.await {
            Ok(overdue) => (overdue, None),
            Err(error) => (Vec::new(), Some(engine.secrets.mask(&error.to_string()).into_owned())),
        };
        overdue.sort();
        Health {
            instance_id: self.instance_id(),
            phase: self.phase(),
            store_error,
            config: self.config_status(),
            overdue,
        }
    }
}
