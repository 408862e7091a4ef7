//! `/api/runs`, which is history, and `/api/running`.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Params, Segments, words};
use super::page::{self, Page};
use super::views::{RunView, RunningView};
use super::{Queued, Reply};
use crate::admin::Admin;
use crate::admin::problem::Problem;
use crate::model::{Key, Moment, Outcome};
use crate::rules::edit::not_found;
use crate::store::{HistoryQuery, HistoryRow};

pub(super) fn routes() -> OpenApiRouter<Admin> {
    OpenApiRouter::new()
        .routes(routes!(list_runs))
        .routes(routes!(show_run))
        .routes(routes!(rerun))
        .routes(routes!(list_running))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct Filter {
    /// Only this job's.
    job: Option<Key>,
    /// Only this trigger's.
    trigger: Option<Key>,
    /// Only these outcomes, separated by commas.
    outcome: Option<String>,
    /// Only slots no later than this.
    scheduled_until: Option<Moment>,
    /// The `next` of the previous page.
    after: Option<u64>,
    /// From 1 to 200. The default is 50.
    limit: Option<usize>,
}

/// List history, latest first.
#[utoipa::path(get, path = "/api/runs", params(Filter), responses((status = OK, body = Page<RunView>)))]
async fn list_runs(State(admin): State<Admin>, Params(filter): Params<Filter>) -> Reply<Page<RunView>> {
    let query = HistoryQuery {
        job: filter.job,
        trigger: filter.trigger,
        outcomes: words("outcome", filter.outcome.as_deref())?,
        scheduled_until: filter.scheduled_until,
        before: filter.after.map(|id| id.min(LAST_ID)),
        limit: page::to_fetch(filter.limit)?,
    };
    let page = Page::of(admin.scheduler.history(&query).await?, query.limit, |row| row.id.to_string());
    Ok(Json(page.map(|row| RunView::brief(&row, &admin))))
}

/// Databases count with a sign.
const LAST_ID: u64 = i64::MAX as u64;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct RunPath {
    /// The `id` of an entry of history.
    id: u64,
}

async fn find(admin: &Admin, id: u64) -> crate::Result<HistoryRow> {
    let query = HistoryQuery { before: Some(id.saturating_add(1).min(LAST_ID)), limit: 1, ..HistoryQuery::default() };
    admin.scheduler.history(&query).await?.pop().filter(|row| row.id == id).ok_or_else(|| not_found("run", &id))
}

/// Show one entry of history, with its output.
#[utoipa::path(get, path = "/api/runs/{id}", params(RunPath), responses((status = OK, body = RunView)))]
async fn show_run(State(admin): State<Admin>, Segments(path): Segments<RunPath>) -> Reply<RunView> {
    Ok(Json(RunView::whole(&find(&admin, path.id).await?, &admin)))
}

/// Queue another attempt at an entry's slot, with the same scheduled time and fire id.
#[utoipa::path(post, path = "/api/runs/{id}/rerun", params(RunPath), responses((status = ACCEPTED, body = Queued)))]
async fn rerun(
    State(admin): State<Admin>,
    Segments(path): Segments<RunPath>,
) -> Result<(StatusCode, Json<Queued>), Problem> {
    let row = find(&admin, path.id).await?;
    if matches!(row.outcome, Outcome::Paused | Outcome::Resumed) {
        return Err(Problem::invalid("id", "this entry records a pause or its end, not a slot"));
    }
    admin.queue(admin.batch().rerun(&row)).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct RunningFilter {
    /// Only this job's.
    job: Option<Key>,
    /// The `next` of the previous page.
    after: Option<u64>,
    /// From 1 to 200. The default is 50.
    limit: Option<usize>,
}

/// List the runs in flight across the cluster, oldest first.
#[utoipa::path(get, path = "/api/running", params(RunningFilter), responses((status = OK, body = Page<RunningView>)))]
async fn list_running(State(admin): State<Admin>, Params(filter): Params<RunningFilter>) -> Reply<Page<RunningView>> {
    let (limit, all) = (page::to_fetch(filter.limit)?, admin.running().await?);
    let runs = all.iter().filter(|run| {
        filter.job.as_ref().is_none_or(|job| run.job() == job) && filter.after.is_none_or(|after| run.fence.0 > after)
    });
    Ok(Json(Page::of(runs.take(limit).cloned().collect(), limit, |run| run.fence.to_string()).map(Into::into)))
}
