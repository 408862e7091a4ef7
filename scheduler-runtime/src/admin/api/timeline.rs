//! What ran and what is coming, for the jobs that are nearest to now.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use indexmap::IndexSet;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::Params;
use super::overview::Window;
use super::{Reply, calendars};
use crate::Result;
use crate::admin::Admin;
use crate::model::stored::{Role, TriggerRecord};
use crate::model::{Key, Moment, Outcome};
use crate::rules::timetable::Timetable;
use crate::store::{HistoryQuery, HistoryRow, TriggerOrder, TriggerQuery};

const MOST_LANES: usize = 12;
/// The most marks on each side of now in one lane.
const MOST_MARKS: usize = 60;
/// How many of the soonest rows and of the latest entries the lanes are chosen from.
const SAMPLE: usize = 100;

/// Up to twelve jobs: those that are running, then by turns those that come next and those that ran last.
#[derive(Serialize, ToSchema)]
pub(in crate::admin) struct Timeline {
    from: Moment,
    now: Moment,
    until: Moment,
    lanes: Vec<Lane>,
}

/// One job's stretch of the timeline.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Lane {
    job: Key,
    /// Latest first.
    ran: Vec<Mark>,
    /// When its runs in flight started.
    running: Vec<Moment>,
    coming: Vec<Moment>,
    /// Whether earlier runs were left out.
    more_ran: bool,
    /// Whether later fires were left out.
    more_coming: bool,
}

#[derive(Serialize, ToSchema)]
struct Mark {
    id: u64,
    outcome: Outcome,
    started: Moment,
    ended: Moment,
}

/// Show the last `minutes`, and half as long ahead.
#[utoipa::path(get, path = "/api/timeline", params(Window), responses((status = OK, body = Timeline)))]
pub(super) async fn show_timeline(State(admin): State<Admin>, Params(window): Params<Window>) -> Reply<Arc<Timeline>> {
    let minutes = window.minutes()?;
    Ok(Json(admin.scheduler.admin().timeline.get(minutes, draw(&admin, Duration::from_secs(60) * minutes)).await?))
}

async fn draw(admin: &Admin, span: Duration) -> Result<Arc<Timeline>> {
    let (scheduler, now) = (&admin.scheduler, admin.scheduler.now().await?);
    let (from, until) = (now - span, now + span / 2);
    let soonest = TriggerQuery { all_parts: true, order: TriggerOrder::Due, limit: SAMPLE, ..TriggerQuery::default() };
    let mut due = scheduler.triggers(&soonest).await?;
    due.retain(|row| row.state.role != Role::Watch && row.due().is_some_and(|due| due <= until));
    let latest = scheduler.history(&HistoryQuery { limit: SAMPLE, ..HistoryQuery::default() }).await?;
    let running = admin.running().await?;

    let next: IndexSet<_> = due.iter().map(|row| &row.trigger.job).collect();
    let last: IndexSet<_> = latest.iter().filter(|row| row.ended >= from).map(|row| &row.job).collect();
    let by_turns = (0..MOST_LANES).flat_map(|n| [next.get_index(n), last.get_index(n)]).flatten().copied();
    let jobs: IndexSet<_> = running.iter().take(MOST_LANES / 2).map(|run| run.job()).chain(by_turns).collect();
    let mut jobs: Vec<_> = jobs.into_iter().take(MOST_LANES).cloned().collect();
    jobs.sort();

    let mut lanes = Vec::new();
    for (history, job) in scheduler.latest_history(&jobs, MOST_MARKS + 1).await?.into_iter().zip(jobs) {
        let mut coming = Vec::new();
        for row in due.iter().filter(|row| row.trigger.job == job) {
            coming.extend(fires(admin, row, until).await?);
        }
        coming.sort();
        coming.dedup();
        let mut ran: Vec<_> = history.iter().filter(|row| row.ended >= from).map(mark).collect();
        let (more_ran, more_coming) = (ran.len() > MOST_MARKS, coming.len() > MOST_MARKS);
        ran.truncate(MOST_MARKS);
        coming.truncate(MOST_MARKS);
        let running = running.iter().filter(|run| *run.job() == job).take(MOST_MARKS).map(|run| run.started).collect();
        lanes.push(Lane { job, ran, running, coming, more_ran, more_coming });
    }
    Ok(Arc::new(Timeline { from, now, until, lanes }))
}

fn mark(row: &HistoryRow) -> Mark {
    Mark { id: row.id, outcome: row.outcome, started: row.started.unwrap_or(row.scheduled_time), ended: row.ended }
}

async fn fires(admin: &Admin, row: &TriggerRecord, until: Moment) -> Result<Vec<Moment>> {
    let calendar = match &row.trigger.options.calendar {
        Some(name) => calendars::find(admin, name).await?.map(|record| record.calendar),
        None => None,
    };
    Ok(match Timetable::new(&row.trigger, row.zone, calendar.as_deref()) {
        Ok(timetable) if row.state.role == Role::Schedule => {
            timetable.fires(row.progress).take_while(|&fire| fire <= until).take(MOST_MARKS + 1).collect()
        }
        // A single attempt, or a custom schedule that only other nodes know.
        _ => row.due().into_iter().collect(),
    })
}
