use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::Pause;
use crate::model::{Calendar, Moment, Origin};

/// Names a [`Document`]. It displays as a short text that is different for each.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DocumentId {
    /// The calendar of this name.
    Calendar(SmolStr),
    /// The groups that are paused.
    PausedGroups,
    /// The revisions of this application.
    Ledger(SmolStr),
}

impl fmt::Display for DocumentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Calendar(name) => write!(f, "calendar:{name}"),
            Self::PausedGroups => f.write_str("pausedGroups"),
            Self::Ledger(application) => write!(f, "ledger:{application}"),
        }
    }
}

/// A small value that a store keeps whole and never looks into.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Document {
    /// A calendar.
    Calendar(CalendarRecord),
    /// The groups that are paused.
    PausedGroups(Arc<PausedGroups>),
    /// An application's revisions.
    Ledger(Arc<Ledger>),
}

impl Document {
    /// The calendar, if it is one.
    pub fn into_calendar(self) -> Option<CalendarRecord> {
        match self {
            Self::Calendar(record) => Some(record),
            _ => None,
        }
    }

    /// What it is kept under.
    pub fn id(&self) -> DocumentId {
        match self {
            Self::Calendar(record) => DocumentId::Calendar(record.name.clone()),
            Self::PausedGroups(_) => DocumentId::PausedGroups,
            Self::Ledger(ledger) => DocumentId::Ledger(ledger.application.clone()),
        }
    }
}

/// A calendar as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CalendarRecord {
    /// Its name.
    pub name: SmolStr,
    /// Its definition.
    pub calendar: Arc<Calendar>,
    /// Where it came from.
    pub origin: Origin,
}

/// The groups in which new triggers begin paused.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PausedGroups {
    /// Set while everything is paused.
    pub all: Option<Pause>,
    /// Groups of jobs.
    pub jobs: BTreeMap<SmolStr, Pause>,
    /// Groups of triggers.
    pub triggers: BTreeMap<SmolStr, Pause>,
}

/// The sets of declarations that the store has seen from one application.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    /// The application.
    pub application: SmolStr,
    /// Its revisions, oldest first.
    pub revisions: Vec<Revision>,
    /// The number of the one in force.
    pub current: u32,
    /// How many times declarations have been written, by which a reader knows that what it read still stands.
    pub edition: u64,
}

/// One distinct set of declarations.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    /// Its rank, from 1.
    pub number: u32,
    /// A digest of the declarations and the program.
    pub digest: SmolStr,
    /// A digest of the program's `#[scheduled]` attributes, as they are written.
    pub program: SmolStr,
    /// The number of the first revision of that program. It ranks before `number` does.
    pub release: u32,
    /// When the store first saw it.
    pub first_seen: Moment,
}
