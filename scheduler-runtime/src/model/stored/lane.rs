use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::Incarnation;
use crate::model::serde_helpers::is_default;
use crate::model::{Method, Target};

/// All that decides whether, and how soon, a node may claim a row.
///
/// A store keeps due rows by lane, so that those which a node cannot run are never in its way.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lane {
    /// What the node must be able to run.
    pub need: Need,
    /// Higher lanes are asked first.
    pub priority: i32,
    /// The application that the node must belong to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub application: Option<SmolStr>,
    /// The node that it must be.
    #[serde(default, skip_serializing_if = "is_default")]
    pub node: Option<Incarnation>,
    /// The custom schedules and calendars that it must have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub classes: Vec<SmolStr>,
    /// The `${…}` values that it must have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Vec<SmolStr>,
}

impl Lane {
    /// A short name for the code and the values that it asks of a node. It is the same on every node.
    pub fn digest_of_needs(&self) -> u32 {
        xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&(&self.need, &self.classes, &self.values)).unwrap_or_default())
            as u32
    }
}

/// The code that a target needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Need {
    /// None: the row runs no job.
    Nothing,
    /// A registered target.
    Function(SmolStr),
    /// A method on a named bean.
    Method(Arc<Method>),
    /// A job class.
    Class(SmolStr),
    /// Starting child processes.
    Process,
    /// Sending HTTP requests.
    Http,
}

impl From<&Target> for Need {
    fn from(target: &Target) -> Self {
        match target {
            Target::Function(name) => Self::Function(name.clone()),
            Target::Method(method) => Self::Method(method.clone()),
            Target::Class(name) => Self::Class(name.clone()),
            Target::Process(_) => Self::Process,
            Target::Http(_) => Self::Http,
        }
    }
}
