//! Why a job ran, is late, or did not run: worked out from what the store holds, by anyone who can read it.

mod answer;
mod past;
mod present;
mod slot;

use std::sync::Arc;

use hashbrown::HashMap;
use smol_str::SmolStr;

pub use self::answer::{Answer, Finding, Why};
pub(crate) use self::slot::Window;
use super::wording::{local, relative};
use crate::model::stored::{JobRecord, NodeRecord, Run, TriggerRecord};
use crate::model::{Calendar, HistoryEntry, HistorySettings, Key, Moment, Zone};

/// A job may have a trigger for each of many thousand tenants.
const MOST_FINDINGS: usize = 50;

/// All that bears on one job.
pub(crate) struct Facts {
    pub(crate) now: Moment,
    pub(crate) key: Key,
    /// A deleted job leaves only its history.
    pub(crate) job: Option<JobRecord>,
    /// Every row that fires it, in the order of their ids.
    pub(crate) rows: Vec<TriggerRecord>,
    pub(crate) runs: Vec<Run>,
    pub(crate) nodes: Vec<NodeRecord>,
    pub(crate) calendars: HashMap<SmolStr, Arc<Calendar>>,
    /// The latest entries about slots, up to the one in question, latest first.
    pub(crate) history: Vec<HistoryEntry>,
    /// The latest pauses up to then, latest first.
    pub(crate) pauses: Vec<HistoryEntry>,
    pub(crate) kept: HistorySettings,
    /// For times that belong to no stored trigger.
    pub(crate) default_zone: Zone,
}

/// Explains the slot at `at`, or how the job stands now.
pub(crate) fn explain(facts: &Facts, at: Option<Moment>) -> Why {
    let mut findings = match at {
        Some(time) => facts.about_slot(Window::at(time)),
        None => facts.about_now(),
    };
    let omitted = findings.len().saturating_sub(MOST_FINDINGS);
    findings.truncate(MOST_FINDINGS);
    Why { job: facts.key.clone(), at, now: facts.now, findings, omitted }
}

impl Facts {
    /// The rows of each trigger. Its own comes first, if it is still stored.
    fn triggers(&self) -> impl Iterator<Item = &[TriggerRecord]> {
        self.rows.chunk_by(|a, b| a.key() == b.key())
    }

    fn calendar_of(&self, row: &TriggerRecord) -> Option<&Calendar> {
        self.calendars.get(row.trigger.options.calendar.as_ref()?).map(|calendar| &**calendar)
    }

    fn row_of(&self, trigger: &Key) -> Option<&TriggerRecord> {
        self.rows.get(self.rows.partition_point(|row| row.key() < trigger)).filter(|row| row.key() == trigger)
    }

    fn zone_of(&self, trigger: &Key) -> Zone {
        self.row_of(trigger).or(self.rows.first()).map_or(self.default_zone, |row| row.zone)
    }

    /// `Mon 2030-01-07 09:00:00 CET (2h ago)`.
    fn when(&self, time: Moment, zone: Zone) -> String {
        format!("{} ({})", local(time, zone), relative(time, self.now))
    }
}
