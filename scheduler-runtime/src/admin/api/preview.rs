//! When a schedule would fire, before anything is stored.

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::extract::{Body, Params};
use super::openapi::TriggerDefinition;
use super::{Reply, calendars};
use crate::admin::Admin;
use crate::config::trigger_from_json;
use crate::model::{Key, Moment, Schedule};
use crate::rules::edit::not_found;
use crate::rules::timetable::{Timetable, describe};

const FIRES: usize = 5;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Options {
    /// The key that the trigger would have, which its `jitter` depends on.
    key: Option<Key>,
}

/// What a schedule means.
#[derive(Serialize, ToSchema)]
pub(super) struct Preview {
    /// When it fires, in English.
    schedule: String,
    zone: String,
    /// Its first five fires, if it were added now.
    fires: Vec<Moment>,
    /// Likely slips.
    notes: Vec<String>,
}

/// Say when a trigger would fire. Nothing is stored.
#[utoipa::path(post, path = "/api/preview", params(Options), request_body = TriggerDefinition,
    responses((status = OK, body = Preview)))]
pub(super) async fn preview_schedule(
    State(admin): State<Admin>,
    Params(options): Params<Options>,
    body: Body,
) -> Reply<Preview> {
    let trigger = trigger_from_json(&options.key.unwrap_or_else(|| "preview".into()), &body.0)?;
    let calendar = match &trigger.options.calendar {
        Some(name) => {
            let found = calendars::find(&admin, name).await?;
            Some(found.ok_or_else(|| not_found("calendar", name).with_field("calendar"))?.calendar)
        }
        None => None,
    };
    let (wiring, now) = (admin.scheduler.engine().wiring(), admin.scheduler.now().await?);
    let zone = trigger.zone.map_or_else(|| wiring.env.default_zone.clone(), Ok)?;
    let timetable = Timetable::new(&trigger, zone, calendar.as_deref())?;
    let fires = timetable.fires(timetable.begin(now, wiring.env.misfire_threshold)).take(FIRES).collect();
    let notes = if let Schedule::Cron(cron) = &trigger.schedule { cron.notes() } else { Vec::new() };
    Ok(Json(Preview { schedule: describe(&trigger), zone: zone.to_string(), fires, notes }))
}
