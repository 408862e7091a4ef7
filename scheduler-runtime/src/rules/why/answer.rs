//! What `why` says.

use std::fmt;

use serde::Serialize;

use crate::model::{HistoryEntry, Key, Moment};

/// Why a job ran, is late, or did not run. It displays as a sentence or two for each finding.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// The job.
    pub job: Key,
    /// The time that was asked about, if one was.
    pub at: Option<Moment>,
    /// The store's clock.
    pub now: Moment,
    /// At least one, the most telling first.
    pub findings: Vec<Finding>,
    /// How many more there are, for a job with very many triggers.
    pub omitted: usize,
}

/// One thing that can be said about a job or one of its triggers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Finding {
    /// What it comes down to.
    pub answer: Answer,
    /// The same in English, with its particulars.
    pub text: String,
    /// The trigger, unless it is about the job as a whole.
    pub trigger: Option<Key>,
    /// The slot, if it is about one.
    pub scheduled_time: Option<Moment>,
    /// What history holds about that slot.
    pub entry: Option<HistoryEntry>,
}

/// The kinds of [`Finding`]. Those that stop a job now sort before those that tell of its past and its future.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Answer {
    /// The job or the trigger is no longer declared, or was deleted.
    Retired,
    /// The job or the trigger is disabled.
    Disabled,
    /// Somebody paused it.
    Paused,
    /// No node of the job's application is alive.
    NoScheduler,
    /// Every node that could run it is in standby.
    Standby,
    /// Nodes are firing, but none has the job's target.
    NoTarget,
    /// It is due, and waits for an earlier run of the job to end.
    Busy,
    /// It is due, and waits for room in the job's group.
    GroupFull,
    /// A node is running it.
    Running,
    /// An attempt has ended, and the next is not due yet.
    WaitingForRetry,
    /// It is due, and no node has claimed it yet.
    Due,
    /// An `after` trigger waits for other jobs.
    WaitingForJobs,
    /// A calendar leaves the slot out.
    Excluded,
    /// The slot was later than the misfire threshold.
    Misfired,
    /// The slot was passed over, as `whenBusy: skip` asks.
    Skipped,
    /// A listener refused the run.
    Vetoed,
    /// It ran. The entry says how that ended.
    Ran,
    /// The slot is still to come.
    Scheduled,
    /// The slot has passed, and history does not hold its outcome.
    NoHistory,
    /// The trigger has no more fires.
    Finished,
    /// No trigger fires at that time.
    NotASlot,
    /// The job has no trigger.
    NoTrigger,
}

impl Why {
    /// The answer of the first finding.
    pub fn answer(&self) -> Answer {
        self.findings.first().map_or(Answer::NoTrigger, |finding| finding.answer)
    }
}

impl Finding {
    pub(super) fn new(answer: Answer, text: impl fmt::Display) -> Self {
        Self { answer, text: text.to_string(), trigger: None, scheduled_time: None, entry: None }
    }

    pub(super) fn about(self, trigger: &Key, slot: Option<Moment>) -> Self {
        Self { trigger: Some(trigger.clone()), scheduled_time: slot, ..self }
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.job)?;
        for Finding { text, trigger, .. } in &self.findings {
            match trigger.as_ref().filter(|&trigger| *trigger != self.job) {
                Some(trigger) => write!(f, "\n  [{trigger}] {text}")?,
                None => write!(f, "\n  {text}")?,
            }
        }
        if self.omitted > 0 { write!(f, "\n  And {} more.", self.omitted) } else { Ok(()) }
    }
}
