//! Everything under `/api`. A handler reads its request, calls the `Scheduler`, and shows the result.

mod calendars;
mod cluster;
mod events;
mod extract;
mod jobs;
mod openapi;
mod overview;
mod page;
mod preview;
mod runs;
mod timeline;
mod triggers;
mod views;
mod why;

use axum::http::StatusCode;
use axum::routing::any;
use axum::{Json, Router};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub(super) use self::extract::{Params, Segments};
pub(super) use self::timeline::Timeline;
use super::Admin;
use super::problem::Problem;
use crate::Batch;
use crate::model::FireId;

type Reply<T> = Result<Json<T>, Problem>;

/// The routes and the OpenAPI document come from one list, so that they cannot disagree.
fn routes() -> OpenApiRouter<Admin> {
    OpenApiRouter::new()
        .merge(jobs::routes())
        .merge(triggers::routes())
        .merge(runs::routes())
        .merge(calendars::routes())
        .merge(cluster::routes())
        .routes(routes!(why::explain_job))
        .routes(routes!(why::explain_trigger))
        .routes(routes!(overview::show_overview))
        .routes(routes!(overview::show_activity))
        .routes(routes!(timeline::show_timeline))
        .routes(routes!(preview::preview_schedule))
        .routes(routes!(events::stream_events))
        .routes(routes!(events::stream_changes))
        .routes(routes!(openapi::show_document))
}

pub(super) fn router() -> Router<Admin> {
    let nothing = || async {
        Problem::new(StatusCode::NOT_FOUND, "there is nothing at this address")
            .with_help("a key is two segments, such as `DEFAULT/backup`, with any `/` in the name written as `%2F`")
    };
    Router::from(routes()).route("/api/{*rest}", any(nothing))
}

/// The runs that were queued: one, or one for each node with `scope: node`.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Queued {
    fire_ids: Vec<FireId>,
}

/// How many runs were asked to stop.
#[derive(Serialize, ToSchema)]
struct Interrupted {
    interrupted: usize,
}

impl Admin {
    async fn change(&self, batch: Batch) -> Result<StatusCode, Problem> {
        self.scheduler.apply(batch).await?;
        Ok(StatusCode::NO_CONTENT)
    }

    async fn delete(&self, batch: Batch, absent: crate::Error) -> Result<StatusCode, Problem> {
        if self.scheduler.apply(batch).await?.deleted > 0 { Ok(StatusCode::NO_CONTENT) } else { Err(absent.into()) }
    }

    async fn queue(&self, batch: Batch) -> Result<(StatusCode, Json<Queued>), Problem> {
        Ok((StatusCode::ACCEPTED, Json(Queued { fire_ids: self.scheduler.apply(batch).await?.fires })))
    }

    async fn interrupt(&self, batch: Batch) -> Reply<Interrupted> {
        Ok(Json(Interrupted { interrupted: self.scheduler.apply(batch).await?.interrupted }))
    }
}
