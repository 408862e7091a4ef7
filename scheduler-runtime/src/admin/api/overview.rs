//! How things stand at a glance, and how many runs there have been.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Reply;
use super::extract::Params;
use crate::admin::health::HealthReport;
use crate::admin::problem::Problem;
use crate::admin::{Admin, Entrance};
use crate::model::stored::{Document, DocumentId, Reads};
use crate::model::{Moment, Outcome};
use crate::store::{Activity, Census};

const MOST_STEPS: u32 = 72;

/// How things stand. It is answered even while the store is away.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Overview {
    instance_name: String,
    /// The time by the store's clock, or else by this node's.
    now: Moment,
    health: HealthReport,
    /// How many `jobs` and `triggers` there are, how many runs are `running`, and the `backlog` of due fires.
    #[schema(value_type = Option<Object>)]
    census: Option<Census>,
    /// Whether `all` is paused, and which groups of `jobs` and `triggers`.
    #[schema(value_type = Option<Object>)]
    paused: Option<serde_json::Value>,
    allow_commands: bool,
    /// Whether callers sign in with the token, rather than through the application.
    uses_token: bool,
}

/// Show health, counts and what is paused.
#[utoipa::path(get, path = "/api/overview", responses((status = OK, body = Overview)))]
pub(super) async fn show_overview(State(admin): State<Admin>) -> Json<Overview> {
    let (scheduler, health) = (&admin.scheduler, HealthReport::of(&admin).await);
    let from_store = async {
        let reads = Reads { documents: vec![DocumentId::PausedGroups], ..Reads::default() };
        let paused = match scheduler.look(&reads).await.ok()?.documents.pop() {
            Some(Document::PausedGroups(groups)) => groups,
            _ => Default::default(),
        };
        Some((admin.census().await.ok()?, serde_json::json!(paused), scheduler.now().await.ok()?))
    };
    let stored = if scheduler.engine().store_error().is_none() { from_store.await } else { None };
    let (census, paused, now) = match stored {
        Some((census, paused, now)) => (Some(census), Some(paused), now),
        None => (None, None, scheduler.engine().clock.now()),
    };
    Json(Overview {
        instance_name: scheduler.engine().wiring().settings.instance_name.to_string(),
        now,
        health,
        census,
        paused,
        allow_commands: admin.allows_commands(),
        uses_token: admin.entrance != Entrance::Application,
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Window {
    /// How far back to look: from 1 to 1440. The default is 60.
    minutes: Option<u32>,
}

impl Window {
    pub(super) fn minutes(&self) -> Result<u32, Problem> {
        let minutes = Some(self.minutes.unwrap_or(60)).filter(|minutes| (1..=1440).contains(minutes));
        minutes.ok_or_else(|| Problem::invalid("minutes", "counts are kept for 1 to 1440 minutes"))
    }
}

/// The outcomes that were recorded in one stretch of time.
#[derive(Serialize, ToSchema)]
struct Step {
    from: Moment,
    counts: BTreeMap<Outcome, u64>,
}

/// Outcomes across the cluster, in up to 72 equal steps, earliest first.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Chart {
    step_minutes: u32,
    steps: Vec<Step>,
}

/// Count outcomes over time.
#[utoipa::path(get, path = "/api/activity", params(Window), responses((status = OK, body = Chart)))]
pub(super) async fn show_activity(State(admin): State<Admin>, Params(window): Params<Window>) -> Reply<Chart> {
    let (minutes, now) = (window.minutes()?, admin.scheduler.now().await?);
    let step_minutes = minutes.div_ceil(MOST_STEPS);
    let (step, count) = (Duration::from_secs(60) * step_minutes, minutes / step_minutes);
    // Steps begin at round times, so that the bars keep their heights from one look to the next.
    let first =
        now - Duration::from_millis(now.as_millis().unsigned_abs() % step.as_millis() as u64) - step * (count - 1);
    let mut steps: Vec<_> = (0..count).map(|n| Step { from: first + step * n, counts: BTreeMap::new() }).collect();
    for Activity { minute, outcome, count } in admin.scheduler.activity(first).await? {
        if let Some(step) = steps.get_mut((minute.since(first).as_secs() / step.as_secs()) as usize) {
            *step.counts.entry(outcome).or_default() += count;
        }
    }
    Ok(Json(Chart { step_minutes, steps }))
}
