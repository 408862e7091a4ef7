use serde::{Deserialize, Serialize};

use crate::model::Moment;
use crate::model::serde_helpers::is_default;

/// How far a trigger has come through its schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// What intervals are counted from.
    pub anchor: Moment,
    /// The next slot. There is none once the trigger has finished, or while it waits for a run or for other jobs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub next: Option<Moment>,
    /// When `next` may start: later than the slot with jitter, or when a catch-up waits for the calendar.
    #[serde(default, skip_serializing_if = "is_default")]
    pub due: Option<Moment>,
    /// The last slot that was taken.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous: Option<Moment>,
    /// How much of the repeat count is used up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub used: u32,
}
