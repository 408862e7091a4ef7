use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::RunInfo;
use crate::admin::Admin;
use crate::model::{FireId, Key, Moment, Outcome};
use crate::store::HistoryRow;

/// One entry of history: an attempt, a stretch of slots that did not run, or a pause.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(in crate::admin) struct RunView {
    id: u64,
    job: Key,
    trigger: Key,
    /// The slot, or the first of them.
    scheduled_time: Moment,
    /// From 1. It is 0 if nothing ran.
    attempt: u32,
    instance_id: String,
    outcome: Outcome,
    fire_id: Option<FireId>,
    started: Option<Moment>,
    ended: Moment,
    recovering: bool,
    /// What lay behind the outcome, in words.
    reason: Option<String>,
    /// The error, the listener that vetoed, or who paused.
    message: Option<String>,
    /// How many slots it stands for.
    count: u64,
    last_scheduled_time: Option<Moment>,
    /// When the slot is tried again, if it is.
    next_attempt: Option<Moment>,
    /// Only when one run is asked for: the end of what a process wrote, or of an HTTP reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    /// Only when one run is asked for: what it handed on.
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    /// Only when one run is asked for: the data that it alone was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    job_data: Option<Value>,
}

impl RunView {
    pub(in crate::admin) fn brief(row: &HistoryRow, admin: &Admin) -> Self {
        Self {
            id: row.id,
            job: row.job.clone(),
            trigger: row.trigger.clone(),
            scheduled_time: row.scheduled_time,
            attempt: row.attempt,
            instance_id: row.instance_id.to_string(),
            outcome: row.outcome,
            fire_id: row.fire_id,
            started: row.started,
            ended: row.ended,
            recovering: row.recovering,
            reason: row.detail.reason.map(|reason| reason.to_string()),
            message: row.detail.message.as_deref().map(|message| admin.mask(message)),
            count: row.detail.count.unwrap_or(1),
            last_scheduled_time: row.detail.last_scheduled_time,
            next_attempt: row.detail.next_attempt,
            output: None,
            result: None,
            job_data: None,
        }
    }

    pub(in crate::admin) fn whole(row: &HistoryRow, admin: &Admin) -> Self {
        let detail = &*row.detail;
        Self {
            output: detail.output.as_deref().map(|output| admin.mask(output)),
            result: detail.result.clone().map(|result| admin.masked(result)),
            job_data: (!detail.job_data.is_empty()).then(|| admin.masked(detail.job_data.clone())),
            ..Self::brief(row, admin)
        }
    }
}

/// A run in flight.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(in crate::admin) struct RunningView {
    job: Key,
    trigger: Key,
    scheduled_time: Moment,
    attempt: u32,
    instance_id: String,
    fire_id: FireId,
    started: Moment,
    /// Whether it has been asked to stop.
    interrupted: bool,
    /// Whether it is a blocking function that ignores its cancellation.
    overrunning: bool,
}

impl From<RunInfo> for RunningView {
    fn from(run: RunInfo) -> Self {
        Self {
            job: run.job().clone(),
            trigger: run.trigger.key.clone(),
            scheduled_time: run.fire.slot,
            attempt: run.fire.attempt,
            instance_id: run.instance_id.to_string(),
            fire_id: run.fire.id,
            started: run.started,
            interrupted: run.interrupt.is_some(),
            overrunning: run.overrunning,
        }
    }
}
