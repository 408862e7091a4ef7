//! Adding, changing, retiring and deleting jobs.

use std::sync::Arc;

use super::{ownership, rows, triggers};
use crate::Result;
use crate::model::stored::{JobRecord, Need, Role, TriggerSelect};
use crate::model::{Event, JobDetail, Key, Origin, Reason, Sparse};
use crate::rules::{Draft, overdue, placeholders};

/// Stores a job, new or not. What has happened to it (a pause, its stored data, its history) carries over.
pub(in crate::rules) fn put(draft: &mut Draft<'_>, detail: &Arc<JobDetail>, origin: &Origin) -> Result<()> {
    let mut job = JobRecord { detail: detail.clone(), origin: origin.clone(), state: Sparse::default() };
    let Some(old) = draft.job(&detail.key) else {
        draft.effects.announce(|| Event::JobAdded { job: detail.key.clone() });
        draft.put_job(job.clone());
        if detail.options.expect_success_within.is_some() {
            overdue::keep_watch(draft, &job);
        }
        return Ok(());
    };
    ownership::check("job", &detail.key, &old.origin, old.state.retired.is_some(), origin)?;
    job.state = old.state.clone();
    job.state.retired = None;
    // Editing a value is how a person overrules what runs have stored under its name.
    let unedited = |name: &String| old.detail.options.job_data.get(name) == detail.options.job_data.get(name);
    job.state.data.retain(|name, _| detail.options.persist_job_data && unedited(name));
    if job == old {
        return Ok(());
    }
    draft.effects.announce(|| Event::JobAdded { job: detail.key.clone() });
    replace(draft, &old, job)
}

/// Keeps a job that is no longer declared, so that declaring it again restores it.
pub(in crate::rules) fn retire(draft: &mut Draft<'_>, key: &Key) -> Result<()> {
    let Some(old) = draft.job(key).filter(|job| job.state.retired.is_none()) else { return Ok(()) };
    let mut job = old.clone();
    job.state.retired = Some(draft.now);
    draft.effects.announce(|| Event::JobRemoved { job: key.clone() });
    replace(draft, &old, job)
}

fn replace(draft: &mut Draft<'_>, old: &JobRecord, job: JobRecord) -> Result<()> {
    draft.put_job(job.clone());
    if job.is_transient() {
        draft.effects.changes.collect.push(job.key().clone());
    }
    if [old, &job].iter().any(|job| job.detail.options.expect_success_within.is_some()) {
        overdue::keep_watch(draft, &job);
    }
    let what_rows_depend_on = |job: &JobRecord| {
        let options = &*job.detail.options;
        let claiming = (options.scope, options.concurrent, options.when_busy);
        (
            Need::from(&job.detail.target),
            placeholders::required(job, None),
            job.origin.application().cloned(),
            job.suspension(),
            claiming,
        )
    };
    if what_rows_depend_on(old) == what_rows_depend_on(&job) {
        return Ok(());
    }
    let mut own_rows = Vec::new();
    for row in draft.rows(TriggerSelect::Job(job.key().clone())) {
        if row.state.role == Role::Watch {
            continue;
        }
        let Some(row) = rows::change_holds(draft, &row, |row| row.state.suspended = job.suspension())? else {
            continue;
        };
        own_rows.extend(row.is_main().then(|| row.id()));
        rows::put_or_drop(draft, row);
    }
    if old.detail.options.scope != job.detail.options.scope {
        for id in own_rows {
            draft.row(id).map_or(Ok(()), |row| triggers::fit_scope(draft, row, &job))?;
        }
    }
    Ok(())
}

/// Deletes a job with all of its rows. Runs in flight finish.
pub(in crate::rules) fn delete(draft: &mut Draft<'_>, key: &Key) -> Result<()> {
    for row in draft.rows(TriggerSelect::Job(key.clone())) {
        triggers::announce_removed(draft, &row);
        rows::remove(draft, &row, Reason::Removed)?;
    }
    draft.effects.announce(|| Event::JobRemoved { job: key.clone() });
    draft.delete_job(key);
    Ok(())
}
