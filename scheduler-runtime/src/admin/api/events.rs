//! Server-sent events: each thing that happens, or only that something has.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use utoipa::IntoParams;

use super::extract::{Params, words};
use crate::Phase;
use crate::admin::Admin;
use crate::admin::problem::Problem;
use crate::model::{Event, EventKind, Key};

/// How far a reader may fall behind. An event may hold 64 KiB of output, so a stalled one must not keep many.
const BACKLOG: usize = 1024;
const TICK: Duration = Duration::from_secs(1);
/// What other nodes do is not announced here, so every so many ticks count as a change anyway.
const QUIET_TICKS: u32 = 5;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Filter {
    /// Only events about this job.
    job: Option<Key>,
    /// Only these kinds, as listeners name them, separated by commas.
    kind: Option<String>,
}

/// Follow what happens on this node.
///
/// Each event is named by its kind. A reader that falls 1,024 behind loses some, and is told so by `lagged`.
#[utoipa::path(get, path = "/api/events", params(Filter),
    responses((status = OK, content_type = "text/event-stream", body = String)))]
pub(super) async fn stream_events(
    State(admin): State<Admin>,
    Params(Filter { job, kind }): Params<Filter>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let kinds: Vec<EventKind> = words("kind", kind.as_deref())?;
    let events = admin.scheduler.engine().events.subscribe_within(BACKLOG, move |event| {
        (kinds.is_empty() || kinds.contains(&event.kind())) && job.as_ref().is_none_or(|job| event.job() == Some(job))
    });
    let shown = admin.clone();
    Ok(respond(admin, headers, events.map(move |event| show(&event, &shown))))
}

fn show(event: &Event, admin: &Admin) -> sse::Event {
    let mut data = json!(event);
    admin.mask_what_a_run_wrote(&mut data);
    sse::Event::default().event(data["event"].as_str().unwrap_or_default()).data(data.to_string())
}

/// Hear, at most once a second, that something may have changed. The dashboard looks again when it does.
#[utoipa::path(get, path = "/api/changes",
    responses((status = OK, content_type = "text/event-stream", body = String)))]
pub(super) async fn stream_changes(State(admin): State<Admin>, headers: HeaderMap) -> Response {
    let metrics = admin.metrics.clone();
    let changes = stream::unfold((metrics.events_seen(), metrics), |(seen, metrics)| async move {
        for _ in 0..QUIET_TICKS {
            tokio::time::sleep(TICK).await;
            if metrics.events_seen() != seen {
                break;
            }
        }
        Some((sse::Event::default().event("changed").data("{}"), (metrics.events_seen(), metrics)))
    });
    respond(admin, headers, changes)
}

/// A stream ends with the scheduler, and when the token that opened it has been replaced.
fn respond(admin: Admin, headers: HeaderMap, events: impl Stream<Item = sse::Event> + Send + 'static) -> Response {
    let over = async move {
        while admin.scheduler.phase() != Phase::ShutDown && admin.admits(&headers) {
            tokio::time::sleep(TICK).await;
        }
    };
    let opening = stream::iter([sse::Event::default().comment("open")]);
    let body = Sse::new(opening.chain(events.take_until(over)).map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new());
    ([("x-accel-buffering", "no")], body).into_response()
}
