//! Runs that a person asks for, and asks to stop.

use std::sync::Arc;

use super::not_found;
use crate::model::stored::{
    Fence, FireDetail, Interrupt, JobRecord, Progress, Role, RunSelect, TriggerRecord, TriggerSelect,
};
use crate::model::{FireId, HistoryEntry, JobData, Key, Origin, Schedule, Sparse, Trigger, Zone};
use crate::rules::wording::local;
use crate::rules::{Draft, pending};
use crate::{Error, ErrorKind, Result};

/// The group of the triggers that stand for "run now". The name is the job's key.
pub(crate) const MANUAL_GROUP: &str = "MANUAL";

fn runnable(draft: &mut Draft<'_>, key: &Key) -> Result<JobRecord> {
    let job = draft.job(key).ok_or_else(|| not_found("job", key))?;
    match job.suspension() {
        None => Ok(job),
        Some(_) if job.state.retired.is_some() => Err(Error::invalid(format_args!("the job `{key}` is retired"))),
        Some(_) => Err(Error::invalid(format_args!("the job `{key}` is disabled"))),
    }
}

fn stand_in(draft: &Draft<'_>, key: Key, job: &Key) -> TriggerRecord {
    TriggerRecord {
        trigger: Arc::new(Trigger::new(key, Schedule::now()).for_job(job)),
        origin: Origin::Api,
        zone: draft.env.default_zone.clone().unwrap_or(Zone::utc()),
        progress: Progress::idle(draft.now),
        state: Sparse::default(),
    }
}

/// Queues one run, whether or not the job is paused. It takes its turn like any other.
pub(super) fn run_now(draft: &mut Draft<'_>, key: &Key, data: &JobData) -> Result<Vec<FireId>> {
    let job = runnable(draft, key)?;
    let source = stand_in(draft, Key::new(MANUAL_GROUP, key.as_str()), key);
    let places = pending::places_for(draft, &job);
    let queue = |node| {
        let fire = pending::first_attempt(
            draft,
            &source,
            draft.now,
            FireDetail { data: data.clone(), ..FireDetail::default() },
        );
        pending::queue(draft, &source, fire, draft.now, node)
    };
    Ok(places.into_iter().map(queue).collect())
}

/// Queues another attempt at the slot of `entry`, with the same fire id and its trigger's data.
pub(super) fn rerun(draft: &mut Draft<'_>, entry: &HistoryEntry) -> Result<Vec<FireId>> {
    let rows = draft.rows(TriggerSelect::Key(entry.trigger.clone()));
    let runs = draft.runs(RunSelect::Job(entry.job.clone()));
    let job = runnable(draft, &entry.job)?;
    let source = source_of(draft, entry, &rows);
    let id = entry.fire_id.unwrap_or_else(|| draft.env.fire_id(&source.trigger, entry.scheduled_time, 0));
    // Asking twice, or while a retry waits, must not run the slot twice.
    let is_queued = rows.iter().any(|row| matches!(&row.state.role, Role::Fire(fire) if fire.id == id));
    if is_queued || runs.iter().any(|run| run.fire.id == id) {
        let slot = local(entry.scheduled_time, source.zone);
        let message = format_args!("another attempt at the slot of {slot} is already queued or running");
        return Err(Error::new(ErrorKind::Clash, message));
    }
    // An entry with neither an attempt nor a reason for having had none stands for a new slot.
    let rerun = entry.attempt > 0 || entry.detail.reason.is_some();
    let places = pending::places_for(draft, &job);
    let queue = |node| {
        let detail = FireDetail { data: entry.detail.job_data.clone(), rerun, ..FireDetail::default() };
        let mut fire = pending::first_attempt(draft, &source, entry.scheduled_time, detail);
        (fire.id, fire.attempt, fire.previous) = (id, entry.attempt.saturating_add(1), None);
        pending::queue(draft, &source, fire, draft.now, node)
    };
    Ok(places.into_iter().map(queue).collect())
}

/// The trigger to run the slot of `entry` under, with its data and zone even if it is switched off or gone.
fn source_of(draft: &Draft<'_>, entry: &HistoryEntry, rows: &[TriggerRecord]) -> TriggerRecord {
    let mut source = match rows.iter().find(|row| row.is_main() && row.trigger.job == entry.job) {
        Some(row) => TriggerRecord { state: Sparse::default(), ..row.clone() },
        None => stand_in(draft, entry.trigger.clone(), &entry.job),
    };
    let trigger = Arc::make_mut(&mut source.trigger);
    if !trigger.is_enabled() {
        (trigger.schedule, trigger.options.disabled) = (Schedule::now(), false);
    }
    // The key may have been used again since, for somebody else.
    if !source.origin.is_declared() && !entry.detail.trigger_data.is_empty() {
        trigger.options.job_data = entry.detail.trigger_data.clone();
    }
    if let Some(zone) = entry.detail.zone {
        (trigger.zone, source.zone) = (Some(zone), zone);
    }
    source
}

/// Asks the job's runs in flight to stop, or only the one with this fire id.
pub(super) fn interrupt(draft: &mut Draft<'_>, key: &Key, only: Option<FireId>) -> Result<Vec<Fence>> {
    let runs = draft.runs(RunSelect::Job(key.clone()));
    if runs.is_empty() && draft.job(key).is_none() {
        return Err(not_found("job", key));
    }
    let fences: Vec<_> =
        runs.iter().filter(|run| only.is_none_or(|id| run.fire.id == id)).map(|run| run.fence).collect();
    draft.effects.changes.interrupts.extend(fences.iter().map(|&fence| (fence, Interrupt::Requested)));
    Ok(fences)
}
