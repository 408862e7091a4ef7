//! `/api/triggers`.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Addressed, Body, Caller, KeyPath, MayReplace, Params};
use super::openapi::TriggerDefinition;
use super::page::{self, Page};
use super::views::TriggerView;
use super::{Interrupted, Queued, Reply};
use crate::admin::Admin;
use crate::admin::problem::Problem;
use crate::config::{trigger_from_json, trigger_to_json};
use crate::model::stored::{Reads, RowId, RunSelect, TriggerRecord};
use crate::model::{FireId, HistoryEntry, Key, Outcome};
use crate::rules::edit::not_found;
use crate::store::TriggerQuery;
use crate::{Error, Selection};

pub(super) fn routes() -> OpenApiRouter<Admin> {
    OpenApiRouter::new()
        .routes(routes!(list_triggers))
        .routes(routes!(show_trigger, put_trigger, delete_trigger))
        .routes(routes!(run_trigger))
        .routes(routes!(pause_trigger))
        .routes(routes!(resume_trigger))
        .routes(routes!(interrupt_trigger))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Only this job's.
    job: Option<Key>,
    /// Only this group.
    group: Option<String>,
    /// Only keys that contain this text, in any case of ASCII letters.
    search: Option<String>,
    /// Only what this application declares.
    application: Option<String>,
    /// The `next` of the previous page.
    after: Option<Key>,
    /// From 1 to 200. The default is 50.
    limit: Option<usize>,
}

/// List triggers, in the order of their keys.
#[utoipa::path(get, path = "/api/triggers", params(Filter), responses((status = OK, body = Page<TriggerView>)))]
async fn list_triggers(State(admin): State<Admin>, Params(filter): Params<Filter>) -> Reply<Page<TriggerView>> {
    let query = TriggerQuery {
        job: filter.job,
        group: filter.group.map(Into::into),
        search: filter.search,
        application: filter.application.map(Into::into),
        after: filter.after.as_ref().map(RowId::main),
        limit: page::to_fetch(filter.limit)?,
        ..TriggerQuery::default()
    };
    let page = Page::of(admin.scheduler.triggers(&query).await?, query.limit, |row| row.key().to_string());
    Ok(Json(page.map(|row| TriggerView::brief(&row))))
}

pub(super) async fn find(admin: &Admin, key: &Key) -> crate::Result<TriggerRecord> {
    admin.scheduler.trigger(key).await?.ok_or_else(|| not_found("trigger", key))
}

/// Show a trigger with its definition.
#[utoipa::path(get, path = "/api/triggers/{group}/{name}", params(KeyPath),
    responses((status = OK, body = TriggerView)))]
async fn show_trigger(State(admin): State<Admin>, Addressed(key): Addressed) -> Reply<TriggerView> {
    Ok(Json(TriggerView::whole(&find(&admin, &key).await?, &admin)))
}

/// Add or replace a trigger, for a job that exists.
///
/// With `If-None-Match: *`, a key that is taken is refused. The reply is null if it has already fired and gone.
#[utoipa::path(put, path = "/api/triggers/{group}/{name}", params(KeyPath), request_body = TriggerDefinition,
    responses((status = OK, body = Option<TriggerView>), (status = CREATED, body = Option<TriggerView>)))]
async fn put_trigger(
    State(admin): State<Admin>,
    Addressed(key): Addressed,
    MayReplace(replace): MayReplace,
    body: Body,
) -> Result<(StatusCode, Json<Option<TriggerView>>), Problem> {
    let (trigger, batch) = (trigger_from_json(&key, &body.0)?, admin.batch());
    let old = admin.scheduler.trigger(&key).await?;
    body.keep_secrets_of(old.as_ref().map(|old| trigger_to_json(&old.trigger)), &admin)?;
    admin.scheduler.apply(if replace { batch.upsert_trigger(trigger) } else { batch.add_trigger(trigger) }).await?;
    let view = admin.scheduler.trigger(&key).await?.map(|row| TriggerView::whole(&row, &admin));
    Ok((if old.is_some() { StatusCode::OK } else { StatusCode::CREATED }, Json(view)))
}

/// Delete a trigger. A job that is not durable goes with its last one.
#[utoipa::path(delete, path = "/api/triggers/{group}/{name}", params(KeyPath), responses((status = NO_CONTENT)))]
async fn delete_trigger(State(admin): State<Admin>, Addressed(key): Addressed) -> Result<StatusCode, Problem> {
    admin.delete(admin.batch().unschedule(&key), not_found("trigger", &key)).await
}

/// Queue one run of the trigger's job, with the trigger's data. Its schedule does not move.
#[utoipa::path(post, path = "/api/triggers/{group}/{name}/run", params(KeyPath),
    responses((status = ACCEPTED, body = Queued)))]
async fn run_trigger(
    State(admin): State<Admin>,
    Addressed(key): Addressed,
) -> Result<(StatusCode, Json<Queued>), Problem> {
    let (row, now) = (find(&admin, &key).await?, admin.scheduler.now().await?);
    if !row.trigger.is_enabled() || row.state.retired.is_some() {
        return Err(Error::invalid(format_args!("the trigger `{key}` is disabled or retired")).into());
    }
    // This is a first attempt at a slot of its own, so it must not share an idempotency key with a scheduled one.
    let id = std::array::from_fn(|_| crate::engine::fresh_seed() as u8);
    let mut slot = HistoryEntry::new(row.trigger.job.clone(), key, now, Outcome::Skipped, "".into(), now);
    slot.fire_id = Some(FireId(uuid::Builder::from_random_bytes(id).into_uuid()));
    admin.queue(admin.batch().rerun(&slot)).await
}

/// Pause a trigger.
#[utoipa::path(post, path = "/api/triggers/{group}/{name}/pause", params(KeyPath), responses((status = NO_CONTENT)))]
async fn pause_trigger(
    State(admin): State<Admin>,
    Addressed(key): Addressed,
    by: Caller,
) -> Result<StatusCode, Problem> {
    admin.change(admin.batch().by(&by.0).pause(Selection::Trigger(key))).await
}

/// Resume a trigger. Nothing is caught up.
#[utoipa::path(post, path = "/api/triggers/{group}/{name}/resume", params(KeyPath), responses((status = NO_CONTENT)))]
async fn resume_trigger(
    State(admin): State<Admin>,
    Addressed(key): Addressed,
    by: Caller,
) -> Result<StatusCode, Problem> {
    admin.change(admin.batch().by(&by.0).resume(Selection::Trigger(key))).await
}

/// Ask the runs that a trigger started to stop.
#[utoipa::path(post, path = "/api/triggers/{group}/{name}/interrupt", params(KeyPath),
    responses((status = OK, body = Interrupted)))]
async fn interrupt_trigger(State(admin): State<Admin>, Addressed(key): Addressed) -> Reply<Interrupted> {
    let reads = Reads { runs: vec![RunSelect::Trigger(key.clone())], ..Reads::default() };
    let runs = admin.scheduler.look(&reads).await?.runs;
    if runs.is_empty() {
        find(&admin, &key).await?;
    }
    admin.interrupt(runs.iter().fold(admin.batch(), |batch, run| batch.interrupt_fire(run.job(), run.fire.id))).await
}
