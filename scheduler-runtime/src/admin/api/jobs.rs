//! `/api/jobs`.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Addressed, Body, Caller, KeyPath, MayReplace, Params};
use super::openapi::JobDefinition;
use super::page::{self, Page};
use super::views::{JobView, definition_of};
use super::{Interrupted, Queued, Reply};
use crate::Selection;
use crate::admin::Admin;
use crate::admin::problem::Problem;
use crate::config::job_from_json;
use crate::model::{FireId, JobData, Key};
use crate::rules::edit::not_found;
use crate::store::JobQuery;

pub(super) fn routes() -> OpenApiRouter<Admin> {
    OpenApiRouter::new()
        .routes(routes!(list_jobs))
        .routes(routes!(show_job, put_job, delete_job))
        .routes(routes!(run_job))
        .routes(routes!(pause_job))
        .routes(routes!(resume_job))
        .routes(routes!(interrupt_job))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Only this group.
    group: Option<String>,
    /// Only keys that contain this text, in any case of ASCII letters.
    search: Option<String>,
    /// Only what this application declares.
    application: Option<String>,
    /// Only retired jobs, or only the others.
    retired: Option<bool>,
    /// The `next` of the previous page.
    after: Option<Key>,
    /// From 1 to 200. The default is 50.
    limit: Option<usize>,
}

/// List jobs, in the order of their keys.
#[utoipa::path(get, path = "/api/jobs", params(Filter), responses((status = OK, body = Page<JobView>)))]
async fn list_jobs(State(admin): State<Admin>, Params(filter): Params<Filter>) -> Reply<Page<JobView>> {
    let query = JobQuery {
        group: filter.group.map(Into::into),
        search: filter.search,
        application: filter.application.map(Into::into),
        retired: filter.retired,
        after: filter.after,
        limit: page::to_fetch(filter.limit)?,
    };
    let page = Page::of(admin.scheduler.jobs(&query).await?, query.limit, |job| job.key().to_string());
    Ok(Json(Page { items: JobView::briefs(&page.items, &admin).await?, next: page.next }))
}

async fn find(admin: &Admin, key: &Key) -> crate::Result<Option<JobView>> {
    let Some(job) = admin.scheduler.job(key).await? else { return Ok(None) };
    JobView::whole(&job, admin).await
}

/// Show a job with its definition.
#[utoipa::path(get, path = "/api/jobs/{group}/{name}", params(KeyPath), responses((status = OK, body = JobView)))]
async fn show_job(State(admin): State<Admin>, Addressed(key): Addressed) -> Reply<JobView> {
    Ok(Json(find(&admin, &key).await?.ok_or_else(|| not_found("job", &key))?))
}

/// Add or replace a job.
///
/// Trigger keys in the body add or replace the trigger with the job's own key. Without any, its triggers stay as they
/// are. With `If-None-Match: *`, a key that is taken is refused. The reply is null if the job has already run and gone.
#[utoipa::path(put, path = "/api/jobs/{group}/{name}", params(KeyPath), request_body = JobDefinition,
    responses((status = OK, body = Option<JobView>), (status = CREATED, body = Option<JobView>)))]
async fn put_job(
    State(admin): State<Admin>,
    Addressed(key): Addressed,
    MayReplace(replace): MayReplace,
    body: Body,
) -> Result<(StatusCode, Json<Option<JobView>>), Problem> {
    let (job, trigger) = job_from_json(&key, &body.0)?;
    let old = admin.scheduler.job(&key).await?;
    body.keep_secrets_of(old.as_ref().map(|old| definition_of(&old.detail, None)), &admin)?;
    let batch = match (trigger, replace) {
        (Some(trigger), true) => admin.batch().upsert(job, trigger),
        (Some(trigger), false) => admin.batch().schedule(job, trigger),
        (None, true) => admin.batch().upsert_job(job),
        (None, false) => admin.batch().add_job(job),
    };
    admin.scheduler.apply(batch).await?;
    Ok((if old.is_some() { StatusCode::OK } else { StatusCode::CREATED }, Json(find(&admin, &key).await?)))
}

/// Delete a job and its triggers. Runs in flight finish, and history stays.
#[utoipa::path(delete, path = "/api/jobs/{group}/{name}", params(KeyPath), responses((status = NO_CONTENT)))]
async fn delete_job(State(admin): State<Admin>, Addressed(key): Addressed) -> Result<StatusCode, Problem> {
    admin.delete(admin.batch().delete_job(&key), not_found("job", &key)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RunRequest {
    /// Values for this run alone.
    #[serde(default)]
    #[schema(value_type = Object)]
    job_data: JobData,
}

/// Queue one run, even of a paused job.
#[utoipa::path(post, path = "/api/jobs/{group}/{name}/run", params(KeyPath), request_body = Option<RunRequest>,
    responses((status = ACCEPTED, body = Queued)))]
async fn run_job(
    State(admin): State<Admin>,
    Addressed(key): Addressed,
    body: Body,
) -> Result<(StatusCode, Json<Queued>), Problem> {
    admin.queue(admin.batch().run_now_with(key, body.read::<RunRequest>()?.job_data)).await
}

/// Pause all of a job's triggers.
#[utoipa::path(post, path = "/api/jobs/{group}/{name}/pause", params(KeyPath), responses((status = NO_CONTENT)))]
async fn pause_job(State(admin): State<Admin>, Addressed(key): Addressed, by: Caller) -> Result<StatusCode, Problem> {
    admin.change(admin.batch().by(&by.0).pause(Selection::Job(key))).await
}

/// Resume all of a job's triggers. Nothing is caught up.
#[utoipa::path(post, path = "/api/jobs/{group}/{name}/resume", params(KeyPath), responses((status = NO_CONTENT)))]
async fn resume_job(State(admin): State<Admin>, Addressed(key): Addressed, by: Caller) -> Result<StatusCode, Problem> {
    admin.change(admin.batch().by(&by.0).resume(Selection::Job(key))).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct InterruptRequest {
    /// Only this run.
    fire_id: Option<FireId>,
}

/// Ask a job's runs to stop.
#[utoipa::path(post, path = "/api/jobs/{group}/{name}/interrupt", params(KeyPath),
    request_body = Option<InterruptRequest>, responses((status = OK, body = Interrupted)))]
async fn interrupt_job(State(admin): State<Admin>, Addressed(key): Addressed, body: Body) -> Reply<Interrupted> {
    let batch = match body.read::<InterruptRequest>()?.fire_id {
        Some(fire_id) => admin.batch().interrupt_fire(key, fire_id),
        None => admin.batch().interrupt(key),
    };
    admin.interrupt(batch).await
}
