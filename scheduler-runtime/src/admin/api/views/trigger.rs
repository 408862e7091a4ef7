use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{OriginView, PauseView};
use crate::admin::Admin;
use crate::config::trigger_to_json;
use crate::model::stored::{TriggerRecord, TriggerStatus};
use crate::model::{Key, Moment};
use crate::rules::timetable::describe;

/// A trigger, and how it stands.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(in crate::admin) struct TriggerView {
    key: Key,
    job: Key,
    /// When it fires, in English.
    schedule: String,
    zone: String,
    status: TriggerStatus,
    next_fire: Option<Moment>,
    previous_fire: Option<Moment>,
    paused: Option<PauseView>,
    /// The jobs that an `after` trigger lists.
    after: Vec<Key>,
    /// Those of them that it still waits for.
    waiting_for: Vec<Key>,
    origin: OriginView,
    /// The file's keys, as `PUT` takes them. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    definition: Option<Value>,
}

impl TriggerView {
    pub(in crate::admin) fn brief(row: &TriggerRecord) -> Self {
        let after = row.trigger.schedule.upstream();
        Self {
            key: row.key().clone(),
            job: row.trigger.job.clone(),
            schedule: describe(&row.trigger),
            zone: row.zone.to_string(),
            status: row.status(),
            next_fire: row.due(),
            previous_fire: row.progress.previous,
            paused: row.state.paused.as_ref().map(Into::into),
            after: after.to_vec(),
            waiting_for: after.iter().filter(|job| !row.state.marks.contains_key(job)).cloned().collect(),
            origin: OriginView::new(&row.origin, None),
            definition: None,
        }
    }

    pub(in crate::admin) fn whole(row: &TriggerRecord, admin: &Admin) -> Self {
        Self { definition: Some(admin.masked_fields(trigger_to_json(&row.trigger))), ..Self::brief(row) }
    }
}
