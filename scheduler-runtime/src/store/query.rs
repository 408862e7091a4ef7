use serde::Serialize;
use smol_str::SmolStr;

use crate::model::stored::{JobRecord, RowId, TriggerRecord};
use crate::model::{HistoryEntry, Key, Moment, Outcome};

const DEFAULT_PAGE: usize = 100;

/// Which jobs to list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobQuery {
    /// Only those in this group.
    pub group: Option<SmolStr>,
    /// Only those whose key contains this text, in any case of ASCII letters.
    pub search: Option<String>,
    /// Only those that this application declared.
    pub application: Option<SmolStr>,
    /// Only those that are retired, or only those that are not.
    pub retired: Option<bool>,
    /// Only those after this key: the last of the previous page.
    pub after: Option<Key>,
    /// The most to return. The default is 100.
    pub limit: usize,
}

impl Default for JobQuery {
    fn default() -> Self {
        Self { group: None, search: None, application: None, retired: None, after: None, limit: DEFAULT_PAGE }
    }
}

impl JobQuery {
    /// Whether `job` meets every condition.
    pub fn matches(&self, job: &JobRecord) -> bool {
        self.after.as_ref().is_none_or(|after| job.key() > after)
            && key_matches(job.key(), self.group.as_deref(), self.search.as_deref())
            && self.application.as_ref().is_none_or(|application| job.origin.application() == Some(application))
            && self.retired.is_none_or(|retired| job.state.retired.is_some() == retired)
    }
}

/// Which triggers to list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TriggerQuery {
    /// Only those of this job.
    pub job: Option<Key>,
    /// Only those in this group.
    pub group: Option<SmolStr>,
    /// Only those whose key contains this text, in any case of ASCII letters.
    pub search: Option<String>,
    /// Only those that this application declared.
    pub application: Option<SmolStr>,
    /// Whether to list retries, nodes' copies and the other rows that stem from triggers as well.
    pub all_parts: bool,
    /// In which order.
    pub order: TriggerOrder,
    /// Only those after this row: the last of the previous page, in the order of keys.
    pub after: Option<RowId>,
    /// The most to return. The default is 100.
    pub limit: usize,
}

/// The order of a list of triggers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TriggerOrder {
    /// By the bytes of the key, then by part.
    #[default]
    Key,
    /// Earliest [due](TriggerRecord::due) first, parked or not. Rows with no due time are left out.
    Due,
}

impl Default for TriggerQuery {
    fn default() -> Self {
        Self {
            job: None,
            group: None,
            search: None,
            application: None,
            all_parts: false,
            order: TriggerOrder::Key,
            after: None,
            limit: DEFAULT_PAGE,
        }
    }
}

impl TriggerQuery {
    /// Whether `row` meets every condition.
    pub fn matches(&self, row: &TriggerRecord) -> bool {
        (self.all_parts || row.is_main())
            && self.after.as_ref().is_none_or(|after| (&row.trigger.key, row.state.part) > (&after.key, after.part))
            && self.job.as_ref().is_none_or(|job| row.trigger.job == *job)
            && key_matches(&row.trigger.key, self.group.as_deref(), self.search.as_deref())
            && self.application.as_ref().is_none_or(|application| row.origin.application() == Some(application))
            && (self.order == TriggerOrder::Key || row.due().is_some())
    }
}

pub(super) fn key_matches(key: &Key, group: Option<&str>, search: Option<&str>) -> bool {
    let contains = |text: &str| {
        text.is_empty()
            || key.as_str().as_bytes().windows(text.len()).any(|part| part.eq_ignore_ascii_case(text.as_bytes()))
    };
    group.is_none_or(|group| key.group() == group) && search.is_none_or(contains)
}

/// Which history to list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HistoryQuery {
    /// Only that of this job.
    pub job: Option<Key>,
    /// Only that of this trigger.
    pub trigger: Option<Key>,
    /// Only these outcomes, unless there are none.
    pub outcomes: Vec<Outcome>,
    /// Only entries whose (first) slot is no later than this.
    pub scheduled_until: Option<Moment>,
    /// Only entries before the one with this id: the last of the previous page.
    pub before: Option<u64>,
    /// The most to return. The default is 100.
    pub limit: usize,
}

impl Default for HistoryQuery {
    fn default() -> Self {
        Self {
            job: None,
            trigger: None,
            outcomes: Vec::new(),
            scheduled_until: None,
            before: None,
            limit: DEFAULT_PAGE,
        }
    }
}

impl HistoryQuery {
    /// Whether `row` meets every condition.
    pub fn matches(&self, row: &HistoryRow) -> bool {
        self.before.is_none_or(|before| row.id < before)
            && self.job.as_ref().is_none_or(|job| row.entry.job == *job)
            && self.trigger.as_ref().is_none_or(|trigger| row.entry.trigger == *trigger)
            && (self.outcomes.is_empty() || self.outcomes.contains(&row.entry.outcome))
            && self.scheduled_until.is_none_or(|until| row.entry.scheduled_time <= until)
    }
}

/// An entry of history with its place there. It dereferences to the entry.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HistoryRow {
    /// Higher for later entries.
    pub id: u64,
    /// The entry.
    #[serde(flatten)]
    pub entry: HistoryEntry,
}

impl std::ops::Deref for HistoryRow {
    type Target = HistoryEntry;

    fn deref(&self) -> &HistoryEntry {
        &self.entry
    }
}

/// How often one outcome was recorded in one minute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Activity {
    /// The start of the minute.
    pub minute: Moment,
    /// The outcome.
    pub outcome: Outcome,
    /// How often.
    pub count: u64,
}

impl Activity {
    /// How long counts are kept.
    pub const KEPT: std::time::Duration = std::time::Duration::from_secs(24 * 3600);

    /// The start of the minute that holds `moment`.
    pub fn minute_of(moment: Moment) -> Moment {
        Moment::from_millis(moment.as_millis().div_euclid(60_000) * 60_000)
    }
}

/// How much a store holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Census {
    /// Jobs, retired ones included.
    pub jobs: u64,
    /// Triggers' own rows, retired ones included.
    pub triggers: u64,
    /// Runs in flight.
    pub running: u64,
    /// Rows that are due and not yet claimed, parked or not.
    pub backlog: u64,
}
