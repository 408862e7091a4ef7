use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::Incarnation;
use crate::Error;
use crate::model::{Key, Trigger};

/// A set of runs whose size may be limited. Rows that found it full wait at it, parked.
///
/// It displays as, and parses from, a short text that is different for each gate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Gate {
    /// The runs of a job that are pinned to the given node, or to none.
    Job(Key, Option<Incarnation>),
    /// The runs that stem from a trigger and are pinned to the given node, or to none.
    Trigger(Key, Option<Incarnation>),
    /// The runs of all jobs in a group.
    Group(SmolStr),
}

impl Gate {
    /// The gates of the job, the trigger and the group, in that order.
    pub fn all_for(trigger: &Trigger, node: Option<Incarnation>) -> [Self; 3] {
        Self::all_of(&trigger.job, &trigger.key, node)
    }

    /// [`Gate::all_for`], from the keys alone.
    pub fn all_of(job: &Key, trigger: &Key, node: Option<Incarnation>) -> [Self; 3] {
        [Self::Job(job.clone(), node), Self::Trigger(trigger.clone(), node), Self::Group(job.group().into())]
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Job(key, None) => write!(f, "job:{key}"),
            Self::Job(key, Some(node)) => write!(f, "job@{node}:{key}"),
            Self::Trigger(key, None) => write!(f, "trigger:{key}"),
            Self::Trigger(key, Some(node)) => write!(f, "trigger@{node}:{key}"),
            Self::Group(name) => write!(f, "group:{name}"),
        }
    }
}

impl FromStr for Gate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unreadable = || Error::store(format_args!("`{text}` is not a gate"));
        let (head, name) = text.split_once(':').ok_or_else(unreadable)?;
        let (kind, node) = match head.split_once('@') {
            Some((kind, node)) => (kind, Some(Incarnation(node.parse().map_err(|_| unreadable())?))),
            None => (head, None),
        };
        match kind {
            "job" => Ok(Self::Job(name.into(), node)),
            "trigger" => Ok(Self::Trigger(name.into(), node)),
            "group" => Ok(Self::Group(name.into())),
            _ => Err(unreadable()),
        }
    }
}

/// The most runs that each of a run's gates may hold. A gate without a limit lets every run through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// At the job's gate.
    pub job: Option<u32>,
    /// At the trigger's gate.
    pub trigger: Option<u32>,
    /// At the group's gate.
    pub group: Option<u32>,
}

impl Limits {
    /// The limits in the order of [`Gate::all_for`], which is the order in which they are checked.
    pub fn in_order(self) -> [Option<u32>; 3] {
        [self.job, self.trigger, self.group]
    }
}
