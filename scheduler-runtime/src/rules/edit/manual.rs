//! Runs that a person asks for, and asks to stop.

use std::sync::Arc;

use super::not_found;
use crate::model::stored::{Fence, FireDetail, Interrupt, JobRecord, Progress, RowId, RunSelect, TriggerRecord};
use crate::model::{FireId, HistoryEntry, JobData, Key, Origin, Schedule, Sparse, Trigger, Zone};
use crate::rules::{Draft, pending};
use crate::{Error, Result};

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
    let own =
        draft.row(RowId::main(&entry.trigger)).filter(|row| row.trigger.job == entry.job && row.trigger.is_enabled());
    let job = runnable(draft, &entry.job)?;
    let source = match own {
        Some(row) => TriggerRecord { state: Sparse::default(), ..row },
        None => stand_in(draft, entry.trigger.clone(), &entry.job),
    };
    let places = pending::places_for(draft, &job);
    let queue = |node| {
        let detail = FireDetail { data: entry.detail.job_data.clone(), ..FireDetail::default() };
        let mut fire = pending::first_attempt(draft, &source, entry.scheduled_time, detail);
        fire.id = entry.fire_id.unwrap_or_else(|| draft.env.fire_id(&source.trigger, entry.scheduled_time, 0));
        (fire.attempt, fire.previous) = (entry.attempt.saturating_add(1), None);
        pending::queue(draft, &source, fire, draft.now, node)
    };
    Ok(places.into_iter().map(queue).collect())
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
