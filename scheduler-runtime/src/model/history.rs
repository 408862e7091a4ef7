use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::serde_helpers::is_default;
use super::sparse::blank_by_default;
use super::{JobData, Key, Moment, Origin, Sparse, Trigger, Zone};

/// The same for every attempt at one slot, and for no other slot: an idempotency key. It displays as a UUID.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FireId(pub uuid::Uuid);

impl fmt::Display for FireId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for FireId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How an attempt ended, why a slot had none, or that somebody paused or resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// The run returned without an error.
    Succeeded,
    /// The run returned an error or panicked.
    Failed,
    /// The run was cancelled by its `timeout`.
    TimedOut,
    /// The run was cancelled by a person or by a newer fire.
    Interrupted,
    /// The run's node died or gave it up, and it will be run again.
    Abandoned,
    /// The run's node died or gave it up, and it will not be run again.
    Lost,
    /// The slots were later than the misfire threshold.
    Missed,
    /// The slots were not run, for the entry's [`Reason`].
    Skipped,
    /// A listener refused the run.
    Vetoed,
    /// The job or trigger was paused. This is no slot's outcome.
    Paused,
    /// The job or trigger was resumed. This is no slot's outcome.
    Resumed,
}

impl Outcome {
    /// Every outcome.
    pub const ALL: [Self; 11] = [
        Self::Succeeded,
        Self::Failed,
        Self::TimedOut,
        Self::Interrupted,
        Self::Abandoned,
        Self::Lost,
        Self::Missed,
        Self::Skipped,
        Self::Vetoed,
        Self::Paused,
        Self::Resumed,
    ];

    /// Whether the job ran and did not succeed.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut | Self::Interrupted | Self::Lost)
    }

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::TimedOut => "timedOut",
            Self::Interrupted => "interrupted",
            Self::Abandoned => "abandoned",
            Self::Lost => "lost",
            Self::Missed => "missed",
            Self::Skipped => "skipped",
            Self::Vetoed => "vetoed",
            Self::Paused => "paused",
            Self::Resumed => "resumed",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// What lay behind an [`Outcome`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Reason {
    /// No node claimed the slot within the misfire threshold.
    Misfired,
    /// The job was still running.
    Busy,
    /// The job's group was at its limit.
    GroupFull,
    /// The trigger was paused.
    Paused,
    /// The job or the trigger was disabled.
    Disabled,
    /// The job or the trigger was deleted or retired.
    Removed,
    /// The calendar or the trigger's start and end times left out a fire that other jobs had earned.
    Excluded,
    /// A newer fire took the run's place.
    Replaced,
    /// The run panicked.
    Panicked,
    /// The node stopped checking in.
    NodeDied,
    /// The node was cut off from the store.
    LeaseLost,
    /// The node shut down.
    Shutdown,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Misfired => "it was later than the misfire threshold",
            Self::Busy => "the job was still running",
            Self::GroupFull => "the job's group was at its limit",
            Self::Paused => "it was paused",
            Self::Disabled => "it was disabled",
            Self::Removed => "it was removed",
            Self::Excluded => "the trigger's calendar, start or end excluded it",
            Self::Replaced => "a newer fire replaced it",
            Self::Panicked => "it panicked",
            Self::NodeDied => "its node died",
            Self::LeaseLost => "its node was cut off from the store",
            Self::Shutdown => "its node shut down",
        })
    }
}

/// One attempt, one stretch of slots that did not run, or one pause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HistoryEntry {
    /// The job.
    pub job: Key,
    /// The trigger.
    pub trigger: Key,
    /// The slot, or the first of them.
    pub scheduled_time: Moment,
    /// Which attempt this was, from 1. It is 0 if nothing ran.
    pub attempt: u32,
    /// The node that ran it, or that recorded why nothing ran.
    pub instance_id: SmolStr,
    /// How it ended.
    pub outcome: Outcome,
    /// The slot's idempotency key, if it was claimed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fire_id: Option<FireId>,
    /// When the attempt was claimed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started: Option<Moment>,
    /// When it ended or was recorded.
    pub ended: Moment,
    /// Whether it repeated an attempt whose node had died.
    #[serde(default, skip_serializing_if = "is_default")]
    pub recovering: bool,
    /// What most entries lack.
    #[serde(flatten)]
    pub detail: Sparse<HistoryDetail>,
}

/// The optional parts of a [`HistoryEntry`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct HistoryDetail {
    /// What lay behind the outcome.
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<Reason>,
    /// The error, the listener that vetoed, or who paused.
    #[serde(skip_serializing_if = "is_default")]
    pub message: Option<String>,
    /// How many slots the entry stands for, if more than one.
    #[serde(skip_serializing_if = "is_default")]
    pub count: Option<u64>,
    /// The last of those slots.
    #[serde(skip_serializing_if = "is_default")]
    pub last_scheduled_time: Option<Moment>,
    /// When the next attempt at this slot is due, if there is to be one.
    #[serde(skip_serializing_if = "is_default")]
    pub next_attempt: Option<Moment>,
    /// The end of what a process wrote, or of an HTTP reply.
    #[serde(skip_serializing_if = "is_default")]
    pub output: Option<String>,
    /// What the run handed on.
    #[serde(skip_serializing_if = "is_default")]
    pub result: Option<serde_json::Value>,
    /// The data that this fire alone was given.
    #[serde(skip_serializing_if = "is_default")]
    pub job_data: JobData,
    /// The data of the trigger, if the API made that. It may be gone by the time of a rerun.
    #[serde(skip_serializing_if = "is_default")]
    pub trigger_data: JobData,
    /// The zone that such a trigger named.
    #[serde(skip_serializing_if = "is_default")]
    pub zone: Option<Zone>,
    /// Whether somebody asked for the slot again after history had recorded it.
    #[serde(skip_serializing_if = "is_default")]
    pub rerun: bool,
}
blank_by_default!(HistoryDetail);

impl HistoryEntry {
    /// An entry with no attempt and no detail.
    pub fn new(job: Key, trigger: Key, slot: Moment, outcome: Outcome, instance_id: SmolStr, ended: Moment) -> Self {
        Self {
            job,
            trigger,
            scheduled_time: slot,
            attempt: 0,
            instance_id,
            outcome,
            fire_id: None,
            started: None,
            ended,
            recovering: false,
            detail: Sparse::default(),
        }
    }

    /// Keeps what a rerun needs of a trigger that the API made. A declared one is kept for as long as its history.
    pub(crate) fn remember(&mut self, trigger: &Trigger, origin: &Origin) {
        if !origin.is_declared() && (trigger.zone.is_some() || !trigger.options.job_data.is_empty()) {
            let detail = &mut *self.detail;
            (detail.trigger_data, detail.zone) = (trigger.options.job_data.clone(), trigger.zone);
        }
    }

    /// How long the attempt took.
    pub fn duration(&self) -> Option<Duration> {
        self.started.map(|started| self.ended.since(started))
    }

    /// How many slots this entry is the last word on: none for a pause, or for an attempt that another will follow.
    pub fn settled_slots(&self) -> u64 {
        if self.detail.next_attempt.is_some() || matches!(self.outcome, Outcome::Paused | Outcome::Resumed) {
            0
        } else {
            self.detail.count.unwrap_or(1)
        }
    }
}
