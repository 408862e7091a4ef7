//! What follows from the end of a run: its history, another attempt, stored data, and the triggers that waited for it.

use std::sync::Arc;
use std::time::Duration;

use super::edit::rows;
use super::timetable::Timetable;
use super::{Draft, dependencies, overdue, retry};
use crate::Result;
use crate::model::stored::{Progress, Reads, RowId, Run, Tag, TriggerRecord, TriggerSelect};
use crate::model::{HistoryEntry, JobData, JobDetail, Moment, Outcome, Reason, Schedule, Sparse, blank_by_default};

/// How a run ended.
#[derive(Clone, Debug)]
pub(crate) struct Ending {
    /// [`Outcome::Abandoned`] stands for any run that was given up; whether it is lost is decided here.
    pub(crate) outcome: Outcome,
    pub(crate) report: Sparse<Report>,
}

/// What a run left behind and asked for. Most leave nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Report {
    pub(crate) reason: Option<Reason>,
    pub(crate) message: Option<String>,
    pub(crate) output: Option<String>,
    pub(crate) result: Option<serde_json::Value>,
    pub(crate) changed_data: JobData,
    pub(crate) permanent: bool,
    pub(crate) again_in: Option<Duration>,
    pub(crate) unschedule: Option<Unschedule>,
}
blank_by_default!(Report);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unschedule {
    ThisTrigger,
    AllTriggers,
}

impl Ending {
    pub(crate) fn abandoned(reason: Reason) -> Self {
        Self { outcome: Outcome::Abandoned, report: Report { reason: Some(reason), ..Report::default() }.into() }
    }
}

/// What every completion reads, so that the usual one needs a single pass.
pub(crate) fn first_reads(run: &Run, reads: &mut Reads) {
    reads.triggers.push(TriggerSelect::Tag(Tag::Follows(run.job().clone())));
}

/// Applies the end of `run`, which the transaction has released. `job` is the definition that it ran under.
pub(crate) fn complete(draft: &mut Draft<'_>, run: &Run, job: &Arc<JobDetail>, ending: &Ending, ended: Moment) {
    let mut entry = entry_for(run, ending, ended);
    let steps = [
        retry::queue_next_attempt(draft, run, ending, &mut entry),
        store_data(draft, job, &ending.report.changed_data),
        unschedule(draft, run, ending.report.unschedule),
        if entry.detail.next_attempt.is_none() { resume_fixed_delay(draft, run, ended) } else { Ok(()) },
    ];
    // What cannot be worked out on this node must not keep the result out of the store.
    for error in steps.into_iter().filter_map(Result::err) {
        tracing::error!(job = %run.job(), %error, "could not follow up a run");
    }
    if entry.detail.next_attempt.is_none() {
        dependencies::mark(draft, &entry);
    }
    if entry.outcome == Outcome::Succeeded && job.options.expect_success_within.is_some() {
        overdue::note_success(draft, run.job(), ended);
    }
    if !run.origin.is_declared() {
        draft.effects.changes.collect.push(run.job().clone());
    }
    draft.effects.changes.history.push(entry);
}

fn entry_for(run: &Run, Ending { outcome, report }: &Ending, ended: Moment) -> HistoryEntry {
    let (job, trigger) = (run.job().clone(), run.trigger.key.clone());
    let mut entry = HistoryEntry::new(job, trigger, run.fire.slot, *outcome, run.instance_id.clone(), ended);
    entry.attempt = run.fire.attempt;
    entry.fire_id = Some(run.fire.id);
    entry.started = Some(run.started);
    entry.recovering = run.fire.detail.recovering;
    entry.remember(&run.trigger, &run.origin);
    if *report != Sparse::default() || !run.fire.detail.data.is_empty() || run.fire.detail.rerun {
        let detail = &mut *entry.detail;
        detail.reason = report.reason;
        detail.message = report.message.clone();
        detail.output = report.output.clone();
        detail.result = report.result.clone();
        detail.job_data = run.fire.detail.data.clone();
        detail.rerun = run.fire.detail.rerun;
    }
    entry
}

/// Stores the values that the run changed, apart from any that somebody has edited since the claim.
fn store_data(draft: &mut Draft<'_>, claimed: &JobDetail, changed: &JobData) -> Result<()> {
    if changed.is_empty() || !claimed.options.persist_job_data {
        return Ok(());
    }
    let Some(mut job) = draft.job(&claimed.key).filter(|job| job.detail.options.persist_job_data) else {
        return Ok(());
    };
    let unedited = |name: &String| job.detail.options.job_data.get(name) == claimed.options.job_data.get(name);
    let kept: Vec<_> =
        changed.iter().filter(|(name, _)| unedited(name)).map(|(name, value)| (name.clone(), value.clone())).collect();
    job.state.data.extend(kept);
    draft.put_job(job);
    Ok(())
}

/// The row that fired `run`: the trigger's own, or this node's copy.
pub(super) fn source_row(draft: &mut Draft<'_>, run: &Run) -> Option<TriggerRecord> {
    draft.row(source_id(run)).filter(|row| row.trigger.job == *run.job())
}

fn source_id(run: &Run) -> RowId {
    RowId { key: run.trigger.key.clone(), part: run.pinned_to().map_or(0, |node| node.0) }
}

fn unschedule(draft: &mut Draft<'_>, run: &Run, wish: Option<Unschedule>) -> Result<()> {
    let ending = match wish {
        None => return Ok(()),
        Some(Unschedule::ThisTrigger) => {
            source_row(draft, run).filter(|row| row.trigger == run.trigger).into_iter().collect()
        }
        Some(Unschedule::AllTriggers) => {
            let rows = draft.rows(TriggerSelect::Job(run.job().clone())).into_iter();
            let unedited = |row: &TriggerRecord| row.trigger.key != run.trigger.key || row.trigger == run.trigger;
            rows.filter(|row| rows::follows_schedule(row) && row.state.node == run.pinned_to() && unedited(row))
                .collect::<Vec<_>>()
        }
    };
    for mut row in ending {
        rows::skip_owed(draft, &mut row, Reason::Removed)?;
        row.progress = Progress::idle(row.progress.anchor);
        row.progress.previous = Some(run.fire.slot);
        row.state.ended = true;
        row.state.awaiting = None;
        rows::advance_or_drop(draft, row);
    }
    Ok(())
}

fn resume_fixed_delay(draft: &mut Draft<'_>, run: &Run, ended: Moment) -> Result<()> {
    if !matches!(run.trigger.schedule, Schedule::FixedDelay(_)) {
        return Ok(());
    }
    let Some(mut row) = draft.row(source_id(run)).filter(|row| row.state.awaiting == Some(run.fire.id)) else {
        return Ok(());
    };
    let resume = |timetable: &Timetable<'_>| timetable.after_run(&row.progress, ended);
    // Nobody else will resume it. If this node lacks its calendar's class, the node that claims the slot applies that.
    row.progress =
        draft.ask(&row, resume).or_else(|_| Timetable::new(&row.trigger, row.zone, None).map(|it| resume(&it)))?;
    row.state.awaiting = None;
    rows::advance_or_drop(draft, row);
    Ok(())
}
