//! Pausing and resuming: one trigger, one job, a group of either, or everything.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{not_found, rows};
use crate::Result;
use crate::model::stored::{Document, JobRecord, JobSelect, Pause, Role, TriggerRecord, TriggerSelect};
use crate::model::{HistoryEntry, Key, Outcome, Trigger};
use crate::rules::Draft;

/// What to pause or resume.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// One trigger.
    Trigger(Key),
    /// All triggers of one job, and those that it gets while it is paused.
    Job(Key),
    /// All triggers in a group, and those that join it while it is paused.
    TriggerGroup(SmolStr),
    /// All jobs in a group, and those that join it while it is paused.
    JobGroup(SmolStr),
    /// Everything, and whatever is added meanwhile.
    All,
}

impl Selection {
    /// One trigger.
    pub fn trigger(key: impl Into<Key>) -> Self {
        Self::Trigger(key.into())
    }

    /// All triggers of one job.
    pub fn job(key: impl Into<Key>) -> Self {
        Self::Job(key.into())
    }
}

/// The pause that a new trigger begins in, if any.
pub(super) fn inherited(draft: &mut Draft<'_>, trigger: &Trigger, job: &JobRecord) -> Option<Pause> {
    let groups = draft.paused_groups();
    let of_groups = groups.as_deref().and_then(|groups| {
        groups.all.as_ref().or(groups.jobs.get(trigger.job.group())).or(groups.triggers.get(trigger.key.group()))
    });
    job.state.paused.as_ref().or(of_groups).cloned()
}

/// Pauses or resumes. `by` says from where, for history.
pub(super) fn set(draft: &mut Draft<'_>, selection: &Selection, paused: bool, by: &SmolStr) -> Result<()> {
    let pause = paused.then(|| Pause { at: draft.now, by: by.clone() });
    remember_group(draft, selection, pause.as_ref());
    let (jobs, mut rows) = match selection {
        Selection::Trigger(key) => (Vec::new(), draft.rows(TriggerSelect::Key(key.clone()))),
        Selection::TriggerGroup(group) => (Vec::new(), draft.rows(TriggerSelect::Group(group.clone()))),
        Selection::Job(key) => (draft.job(key).into_iter().collect(), draft.rows(TriggerSelect::Job(key.clone()))),
        Selection::JobGroup(group) => (draft.jobs(JobSelect::Group(group.clone())), Vec::new()),
        Selection::All => (draft.jobs(JobSelect::All), draft.rows(TriggerSelect::All)),
    };
    match selection {
        Selection::Trigger(key) if rows.is_empty() => return Err(not_found("trigger", key)),
        Selection::Job(key) if jobs.is_empty() => return Err(not_found("job", key)),
        Selection::JobGroup(_) => {
            rows.extend(jobs.iter().flat_map(|job| draft.rows(TriggerSelect::Job(job.key().clone()))))
        }
        _ => {}
    }
    for mut job in jobs.into_iter().filter(|job| job.state.paused.is_some() != paused) {
        job.state.paused = pause.clone();
        draft.put_job(job);
    }
    for old in rows.iter().filter(|row| row.state.paused.is_some() != paused && row.state.role != Role::Watch) {
        let Some(row) = rows::change_holds(draft, old, |row| row.state.paused = pause.clone())? else { continue };
        if row.is_main() {
            record(draft, &row, if paused { Outcome::Paused } else { Outcome::Resumed }, by);
        }
        if row.is_finished() { rows::put_or_drop(draft, row) } else { draft.advance_row(row) }
    }
    Ok(())
}

fn remember_group(draft: &mut Draft<'_>, selection: &Selection, pause: Option<&Pause>) {
    if matches!(selection, Selection::Trigger(_) | Selection::Job(_)) {
        return;
    }
    let mut groups = Arc::unwrap_or_clone(draft.paused_groups().unwrap_or_default());
    match (selection, pause.cloned()) {
        (Selection::TriggerGroup(group), Some(pause)) => drop(groups.triggers.insert(group.clone(), pause)),
        (Selection::TriggerGroup(group), None) => drop(groups.triggers.remove(group)),
        (Selection::JobGroup(group), Some(pause)) => drop(groups.jobs.insert(group.clone(), pause)),
        (Selection::JobGroup(group), None) => drop(groups.jobs.remove(group)),
        (_, Some(pause)) => groups.all = Some(pause),
        (_, None) => groups = Default::default(),
    }
    draft.put_document(Document::PausedGroups(Arc::new(groups)));
}

fn record(draft: &mut Draft<'_>, row: &TriggerRecord, outcome: Outcome, by: &SmolStr) {
    let (job, trigger) = (row.trigger.job.clone(), row.trigger.key.clone());
    let mut entry = HistoryEntry::new(job, trigger, draft.now, outcome, draft.env.instance_id.clone(), draft.now);
    entry.detail.message = Some(by.to_string());
    draft.effects.changes.history.push(entry);
}
