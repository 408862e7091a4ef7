//! `/health`, which anybody may read.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::Admin;
use super::api::Params;
use crate::model::Key;
use crate::{Outranked, Phase};

const MOST_NAMED: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    #[serde(default)]
    strict: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
enum Verdict {
    Ok,
    Degraded,
}

/// The state of one node, as far as somebody may have to act on it.
#[derive(Serialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct HealthReport {
    status: Verdict,
    instance_id: String,
    phase: Phase,
    /// Why the store is not working.
    store_error: Option<String>,
    revision: u32,
    /// Why the last reload was refused, without its source lines.
    reload_error: Option<String>,
    /// The node whose newer revision the store follows.
    #[schema(value_type = Option<Object>)]
    outranked: Option<Outranked>,
    /// The first hundred jobs that have not succeeded within their `expectSuccessWithin`.
    overdue: Vec<Key>,
    overdue_count: usize,
}

impl HealthReport {
    pub(super) async fn of(admin: &Admin) -> Self {
        let mut health = admin.health().await;
        // These cost nothing, so they are never old.
        (health.phase, health.config) = (admin.scheduler.phase(), admin.scheduler.config_status());
        Self {
            status: if health.is_ok() { Verdict::Ok } else { Verdict::Degraded },
            instance_id: health.instance_id.into(),
            phase: health.phase,
            store_error: health.store_error,
            revision: health.config.revision,
            reload_error: health.config.error.map(|error| admin.mask(&headline(&error))),
            outranked: health.config.outranked,
            overdue_count: health.overdue.len(),
            overdue: health.overdue.into_iter().take(MOST_NAMED).collect(),
        }
    }
}

/// The first message and its place. Source lines are left out, since a password may be written in one.
fn headline(error: &str) -> String {
    let message = error.lines().next().unwrap_or_default();
    let place = error.lines().find_map(|line| line.trim_start().strip_prefix("--> "));
    place.map_or_else(|| message.to_owned(), |place| format!("{message} ({place})"))
}

/// A refused reload or an overdue job fails only a strict check, since neither is a reason to take the node away.
pub(super) async fn show(
    State(admin): State<Admin>,
    Params(options): Params<Options>,
) -> (StatusCode, Json<HealthReport>) {
    let report = HealthReport::of(&admin).await;
    let failing = report.store_error.is_some()
        || matches!(report.phase, Phase::ShuttingDown | Phase::ShutDown)
        || (options.strict && report.status != Verdict::Ok);
    (if failing { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK }, Json(report))
}
