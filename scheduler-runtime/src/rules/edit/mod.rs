//! What the API may ask of the store.

pub(super) mod calendars;
mod commands;
pub(super) mod jobs;
mod manual;
mod ownership;
mod pausing;
pub(super) mod rows;
pub(super) mod triggers;

use std::fmt::Display;
use std::sync::Arc;

use smol_str::SmolStr;

pub(crate) use self::manual::MANUAL_GROUP;
pub use self::pausing::Selection;
use self::triggers::Timing;
use super::{Draft, dependencies};
use crate::model::stored::{DocumentId, JobSelect, Reads, RowId, RunSelect, Tag, TriggerSelect};
use crate::model::{Calendar, FireId, HistoryEntry, JobData, JobDetail, Key, Origin, Trigger};
use crate::{Error, ErrorKind, Result};

/// One step of a batch.
#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// With `alone`, no trigger comes with it.
    PutJob {
        job: Arc<JobDetail>,
        replace: bool,
        alone: bool,
    },
    PutTrigger {
        trigger: Arc<Trigger>,
        replace: bool,
    },
    Reschedule {
        key: Key,
        trigger: Arc<Trigger>,
    },
    Unschedule(Key),
    DeleteJob(Key),
    PutCalendar {
        name: SmolStr,
        calendar: Arc<Calendar>,
    },
    DeleteCalendar(SmolStr),
    SetPaused {
        selection: Selection,
        paused: bool,
    },
    RunNow {
        job: Key,
        data: JobData,
    },
    Rerun(Box<HistoryEntry>),
    Interrupt {
        job: Key,
        only: Option<FireId>,
    },
    /// Refuses the batch if any of its steps would define a process or a request, or hand one data.
    ForbidCommands,
}

/// What a batch did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Applied {
    /// How many jobs, triggers and calendars that it was asked to delete were there.
    pub deleted: usize,
    /// The runs that it queued.
    pub fires: Vec<FireId>,
    /// How many runs it asked to stop.
    pub interrupted: usize,
}

pub(crate) fn not_found(what: &str, key: &impl Display) -> Error {
    Error::new(ErrorKind::NotFound, format_args!("there is no {what} `{key}`"))
}

fn taken(what: &str, key: &Key) -> Error {
    Error::new(ErrorKind::Clash, format_args!("there is already a {what} `{key}`"))
        .with_help("use `upsert` to replace it")
}

impl Edit {
    /// Whether other edits rely on what this one changes, so that it must not run beside them.
    pub(crate) fn reshapes(&self) -> bool {
        match self {
            Self::PutTrigger { trigger, .. } | Self::Reschedule { trigger, .. } => {
                !trigger.schedule.upstream().is_empty()
            }
            Self::PutCalendar { .. } | Self::DeleteCalendar(_) => true,
            Self::SetPaused { selection, .. } => !matches!(selection, Selection::Trigger(_) | Selection::Job(_)),
            _ => false,
        }
    }

    /// What the commonest edits are sure to read, so that they need a single pass.
    pub(crate) fn first_reads(&self, reads: &mut Reads) {
        match self {
            Self::PutJob { job, .. } => reads.jobs.push(JobSelect::Key(job.key.clone())),
            Self::RunNow { job, .. } => reads.jobs.push(JobSelect::Key(job.clone())),
            Self::PutTrigger { trigger, .. } => {
                reads.jobs.push(JobSelect::Key(trigger.job.clone()));
                reads.triggers.push(TriggerSelect::Row(RowId::main(&trigger.key)));
                reads.documents.push(DocumentId::PausedGroups);
            }
            _ => {}
        }
    }

    fn apply(&self, draft: &mut Draft<'_>, by: &SmolStr, applied: &mut Applied) -> Result<()> {
        match self {
            Self::PutJob { job, replace, alone } => put_job(draft, job, *replace, *alone)?,
            Self::PutTrigger { trigger, replace } => put_trigger(draft, trigger, *replace)?,
            Self::Reschedule { key, trigger } => reschedule(draft, key, trigger)?,
            Self::Unschedule(key) => applied.deleted += usize::from(unschedule(draft, key)?),
            Self::DeleteJob(key) => applied.deleted += usize::from(delete_job(draft, key)?),
            Self::PutCalendar { name, calendar } => calendars::put(draft, name, calendar, &Origin::Api)?,
            Self::DeleteCalendar(name) => applied.deleted += usize::from(calendars::delete(draft, name, &Origin::Api)?),
            Self::SetPaused { selection, paused } => pausing::set(draft, selection, *paused, by)?,
            Self::RunNow { job, data } => applied.fires.extend(manual::run_now(draft, job, data)?),
            Self::Rerun(entry) => applied.fires.extend(manual::rerun(draft, entry)?),
            Self::Interrupt { job, only } => applied.interrupted += manual::interrupt(draft, job, *only)?.len(),
            Self::ForbidCommands => {}
        }
        Ok(())
    }
}

/// Applies the edits in order. `by` says where they come from.
pub(crate) fn apply(draft: &mut Draft<'_>, edits: &[Edit], by: &SmolStr) -> Result<Applied> {
    let mut applied = Applied::default();
    let guarded = edits.iter().any(|edit| matches!(edit, Edit::ForbidCommands));
    let step = |edit| {
        let allowed = if guarded { commands::refuse(draft, edit) } else { Ok(()) };
        allowed.and(edit.apply(draft, by, &mut applied))
    };
    // Every edit has its turn even after an error, so that one pass notes all that the batch needs to read.
    let result = edits.iter().map(step).fold(Ok(()), Result::and);
    let followers = edits.iter().filter_map(|edit| match edit {
        Edit::PutTrigger { trigger, .. } if edit.reshapes() => Some(trigger.job.clone()),
        Edit::Reschedule { trigger, .. } if edit.reshapes() => {
            Some(draft.row(RowId::main(&trigger.key))?.trigger.job.clone())
        }
        _ => None,
    });
    let followers: Vec<_> = followers.collect();
    result.and(dependencies::refuse_cycles(draft, followers.iter())).map(|()| applied)
}

fn put_job(draft: &mut Draft<'_>, job: &Arc<JobDetail>, replace: bool, alone: bool) -> Result<()> {
    let exists = draft.job(&job.key).is_some();
    if exists && !replace {
        return Err(taken("job", &job.key));
    }
    jobs::put(draft, job, &Origin::Api)?;
    let unreferenced = |draft: &mut Draft<'_>| !exists || draft.rows(TriggerSelect::Job(job.key.clone())).is_empty();
    if alone && draft.job(&job.key).is_some_and(|job| job.is_transient()) && unreferenced(draft) {
        let error =
            Error::invalid(format_args!("the job `{}` has no trigger, so it would be deleted at once", job.key));
        return Err(error.with_field("durable").with_help("make it durable, or schedule it with a trigger"));
    }
    Ok(())
}

fn put_trigger(draft: &mut Draft<'_>, trigger: &Arc<Trigger>, replace: bool) -> Result<()> {
    if !replace && draft.row(RowId::main(&trigger.key)).is_some() {
        return Err(taken("trigger", &trigger.key));
    }
    triggers::put(draft, trigger, &Origin::Api, Timing::Keep)
}

fn reschedule(draft: &mut Draft<'_>, key: &Key, trigger: &Trigger) -> Result<()> {
    let old = draft.row(RowId::main(key));
    // A trigger is gone once its last fire is claimed, but that run may still reschedule it.
    let job = match &old {
        Some(old) => &old.trigger.job,
        None => draft.runs(RunSelect::Trigger(key.clone())).first().ok_or_else(|| not_found("trigger", key))?.job(),
    };
    let trigger = Arc::new(trigger.clone().for_job(job));
    super::validate::trigger(&trigger)?;
    if trigger.key != *key {
        if draft.row(RowId::main(&trigger.key)).is_some() {
            return Err(taken("trigger", &trigger.key));
        }
        unschedule(draft, key)?;
    }
    triggers::put(draft, &trigger, &Origin::Api, Timing::Restart)
}

fn unschedule(draft: &mut Draft<'_>, key: &Key) -> Result<bool> {
    let rows = draft.rows(TriggerSelect::Key(key.clone()));
    for row in rows.iter().filter(|row| row.state.retired.is_none()) {
        ownership::check("trigger", key, &row.origin, false, &Origin::Api)?;
    }
    triggers::delete(draft, key)?;
    Ok(!rows.is_empty())
}

fn delete_job(draft: &mut Draft<'_>, key: &Key) -> Result<bool> {
    let followers = draft.rows(TriggerSelect::Tag(Tag::Follows(key.clone())));
    draft.rows(TriggerSelect::Job(key.clone()));
    let Some(job) = draft.job(key) else { return Ok(false) };
    if job.state.retired.is_none() {
        ownership::check("job", key, &job.origin, false, &Origin::Api)?;
    }
    if let Some(follower) = followers.iter().find(|row| row.state.retired.is_none()) {
        let message = format_args!("the trigger `{}` waits for the job `{key}`", follower.trigger.key);
        return Err(Error::new(ErrorKind::Clash, message).with_help("unschedule that trigger first"));
    }
    jobs::delete(draft, key)?;
    Ok(true)
}
