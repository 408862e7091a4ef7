use serde::{Deserialize, Serialize};

use crate::model::Moment;
use crate::model::serde_helpers::is_default;

/// How far a trigger has come through its schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// What intervals are counted from.
    pub anchor: Moment,
    /// The next slot. There is none once the trigger has finished, or while it waits for a run or for other jobs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub next: Option<Moment>,
    /// When `next` may start: later than the slot with jitter, or for a catch-up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub due: Option<Moment>,
    /// The last slot that was taken.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous: Option<Moment>,
    /// How much of the repeat count is used up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub used: u32,
    /// Set while `next` is a missed slot that is being made up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub catch_up: Option<CatchUp>,
}

/// Where the schedule goes on after a missed slot has been made up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CatchUp {
    /// With the first fire later than the catch-up.
    Immediate,
    /// The catch-up waits for the calendar. A regular fire at the very same instant was never missed, and follows it.
    Deferred,
}

impl Progress {
    /// Counted from `anchor`, with nothing taken and no next slot.
    pub const fn idle(anchor: Moment) -> Self {
        Self { anchor, next: None, due: None, previous: None, used: 0, catch_up: None }
    }
}
