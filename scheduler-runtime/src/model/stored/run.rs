use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Gate, Incarnation};
use crate::model::serde_helpers::is_default;
use crate::model::sparse::blank_by_default;
use crate::model::{FireId, JobData, Key, Moment, Origin, Outcome, Sparse, Trigger, Zone};

/// Names one run. It is unique in its store, and above that of every run of the same job that was admitted earlier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fence(pub u64);

impl fmt::Display for Fence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One attempt at one slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fire {
    /// What all attempts at the slot share.
    pub id: FireId,
    /// The slot.
    pub slot: Moment,
    /// From 1, recoveries included.
    pub attempt: u32,
    /// The trigger's slot before this one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous: Option<Moment>,
    /// The trigger's slot after this one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub next: Option<Moment>,
    /// What most fires lack.
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: Sparse<FireDetail>,
}

/// The rarely used parts of a [`Fire`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FireDetail {
    /// How many earlier attempts failed.
    #[serde(skip_serializing_if = "is_default")]
    pub failures: u32,
    /// How many earlier attempts were abandoned.
    #[serde(skip_serializing_if = "is_default")]
    pub recoveries: u32,
    /// Whether the attempt before this one was abandoned.
    #[serde(skip_serializing_if = "is_default")]
    pub recovering: bool,
    /// Whether somebody asked for the slot again after history had recorded it.
    #[serde(skip_serializing_if = "is_default")]
    pub rerun: bool,
    /// Values for this slot alone, which win over all others.
    #[serde(skip_serializing_if = "is_default")]
    pub data: JobData,
    /// How the jobs ended that an `after` trigger waited for.
    #[serde(skip_serializing_if = "is_default")]
    pub upstream: BTreeMap<Key, Upstream>,
}
blank_by_default!(FireDetail);

/// How a job ended that an `after` trigger waited for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Upstream {
    /// The outcome of its final attempt.
    pub outcome: Outcome,
    /// Its slot.
    pub scheduled_time: Moment,
    /// What it handed on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub result: Option<serde_json::Value>,
    /// Its error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<String>,
}

/// Why a run has been asked to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Interrupt {
    /// Somebody asked.
    Requested,
    /// A newer fire wants its place.
    Replaced,
}

/// A claimed attempt. It holds all that another node needs to recover it, even if its trigger is gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Set by the store when it admits the run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fence: Fence,
    /// The node that holds it.
    pub node: Incarnation,
    /// That node's name.
    pub instance_id: SmolStr,
    /// When it was claimed.
    pub started: Moment,
    /// The trigger as it was then.
    pub trigger: Arc<Trigger>,
    /// Where the trigger came from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Origin,
    /// The trigger's zone.
    pub zone: Zone,
    /// The attempt.
    pub fire: Fire,
    /// Whether it is this node's own run of a `scope: node` job.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pinned: bool,
    /// Set once it has been asked to stop.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupt: Option<Interrupt>,
}

impl Run {
    /// The job's key.
    pub fn job(&self) -> &Key {
        &self.trigger.job
    }

    /// The node that it is pinned to, if it is.
    pub fn pinned_to(&self) -> Option<Incarnation> {
        self.pinned.then_some(self.node)
    }

    /// The gates that it counts at, whether or not they have a limit now.
    pub fn gates(&self) -> [Gate; 3] {
        Gate::all_for(&self.trigger, self.pinned_to())
    }
}
