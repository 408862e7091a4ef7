//! Deleting transient jobs that are left with no row and no run.
//!
//! Whoever adds a row holds its job, so a job is deleted only under its lock, after a fresh look. Nobody waits for that
//! lock, since an application's transaction may hold it for long. And two transactions may each see the other's last row
//! or run. So a job that is in doubt goes on the list of leftovers, which is worked off after the commit.

use std::sync::atomic::Ordering;
use std::time::Duration;

use hashbrown::HashSet;

use super::read::{jobs_by_key, sorted};
use super::{Link, SqlTransaction};
use crate::Result;
use crate::model::Key;
use crate::model::stored::{Changes, TriggerWrite};
use crate::store::Purpose;
use crate::store::sql::SqlStore;
use crate::store::sql::dialect::Dialect;
use crate::store::sql::runs::{RunRow, Scope};
use crate::store::sql::statement::{Batch, Handle, Kind, Lock, Query, Row, Rows, any};

/// How many jobs it takes to judge the next batch by.
const MANY: usize = 64;
const MOST_LEFTOVERS_AT_ONCE: usize = 2000;

/// What became of some jobs.
#[derive(Default)]
struct Tally {
    deleted: usize,
    listed: usize,
    /// Those of the listed that another transaction holds.
    held: usize,
}

fn has_rows(job: &str) -> String {
    any("{triggers r job}", &format!("r.job_key = {job} AND r.{{ours}}"))
}

fn leftovers(limit: usize) -> Query {
    Query::select("t.{handle}, t.job_key", "{leftovers t handle}")
        .filter("t.{ours}")
        .tail(format!("ORDER BY t.id LIMIT {limit}"))
}

/// The keys that follow the handles.
fn keys(rows: &Rows) -> HashSet<Key> {
    rows.iter().map(|row| row.text(1).into()).collect()
}

impl SqlTransaction<'_> {
    /// `emptied` holds the jobs from which this transaction took a row. Returns whether it listed any leftovers.
    pub(super) async fn collect(&mut self, jobs: &[Key], emptied: &HashSet<Key>) -> Result<bool> {
        // The end of a run that has just been admitted will ask again.
        let (mut sure, unsure): (Vec<_>, Vec<_>) =
            jobs.iter().filter(|job| !self.admitted.contains(*job)).partition(|job| emptied.contains(*job));
        let (guess, are_many) = (&self.store.jobs_go_with_runs, unsure.len() >= MANY);
        // Whoever takes the last row from a job will see to it, so one that still has rows need not even be locked.
        // Looking for those first is wasted where there have been none.
        if are_many && guess.load(Ordering::Relaxed) {
            sure.extend(&unsure);
        } else {
            let in_use = self.with_rows(&unsure).await?;
            sure.extend(unsure.iter().filter(|job| !in_use.contains(**job)));
        }
        let mut seen = HashSet::with_capacity(sure.len());
        sure.retain(|job| seen.insert(*job));
        let Tally { deleted, listed, .. } = self.delete_or_list(&sure).await?;
        if are_many {
            guess.store(deleted >= unsure.len(), Ordering::Relaxed);
        }
        Ok(listed > 0)
    }

    /// Whether others may have had to leave a job alone because this edit holds it.
    pub(super) async fn holds_leftovers(&mut self, changes: &Changes) -> Result<bool> {
        let is_edit = matches!(self.purpose, Purpose::Edit | Purpose::Reshape) && matches!(self.link, Link::Own(_));
        if !is_edit || !self.store.names.dialect.locks_rows() {
            return Ok(false);
        }
        let in_use: HashSet<_> =
            changes.triggers.iter().filter_map(TriggerWrite::record).map(|row| &row.trigger.job).collect();
        if self.jobs.keys().all(|job| in_use.contains(job)) {
            return Ok(false);
        }
        Ok(!self.run(leftovers(1)).await?.is_empty())
    }

    /// Deletes those of `jobs` that are unused, and lists those in doubt as leftovers.
    async fn delete_or_list(&mut self, jobs: &[&Key]) -> Result<Tally> {
        if !self.store.names.dialect.locks_rows() {
            // The only writer has no doubts.
            let idle = sorted("job_key", self.without_runs(jobs.to_vec()).await?);
            let unused = format!("t.transient = 1 AND t.{{ours}} AND NOT ({})", has_rows("t.job_key"));
            let delete = Query::delete("{jobs t key}").filter(unused).among("t.job_key", idle);
            return Ok(Tally { deleted: self.run(delete).await?.affected as usize, ..Tally::default() });
        }
        let locked = self.lock_transient(jobs).await?;
        let deleted = self.delete_unused(&locked).await?;
        if deleted == jobs.len() {
            return Ok(Tally { deleted, ..Tally::default() });
        }
        let columns = format!("t.job_key, CASE WHEN {} THEN 1 ELSE 0 END", has_rows("t.job_key"));
        let left = self.run(jobs_by_key(jobs.iter().copied()).filter("t.transient = 1").columns(columns)).await?;
        let locked: HashSet<_> = locked.into_iter().map(|(job, _)| job).collect();
        let is_held = |row: &Row<'_>| !locked.contains(&Key::from(row.text(0)));
        let doubtful = left.iter().filter(|row| !row.flag(1) || is_held(row));
        let batch = Batch::of("job_key", Kind::Text, doubtful.map(|row| row.text(0)));
        let tally = Tally { deleted, listed: batch.len(), held: left.iter().filter(is_held).count() };
        self.run(Query::insert("leftovers", batch)).await.map(|_| tally)
    }

    /// Deletes those of the `locked` jobs that have no row and no run, and says how many.
    async fn delete_unused(&mut self, locked: &[(Key, Handle)]) -> Result<usize> {
        let mut unused: Vec<_> = locked.iter().map(|(job, _)| job).collect();
        // While a job is locked, none of its rows becomes a run and none of its runs a row.
        if !self.plainly_have_no_rows(&unused).await? {
            let in_use = self.with_rows(&unused).await?;
            unused.retain(|job| !in_use.contains(*job));
        }
        let unused = self.without_runs(unused).await?;
        let mut handles: Vec<_> = locked.iter().filter(|(job, _)| unused.contains(job)).map(|(_, at)| *at).collect();
        handles.sort_unstable();
        Ok(self.run(Query::delete("{jobs t handle}").at(handles)).await?.affected as usize)
    }

    /// Locks those of `jobs` that are transient and that nobody else holds.
    async fn lock_transient(&mut self, jobs: &[&Key]) -> Result<Vec<(Key, Handle)>> {
        let mut wanted: HashSet<_> = jobs.iter().copied().collect();
        let members = self.released.iter().flat_map(RunRow::occupants).map(|run| run.member);
        let mut hints: Vec<_> = members.filter(|it| wanted.contains(&it.job)).filter_map(|it| it.job_handle).collect();
        hints.sort_unstable();
        hints.dedup();
        let hinted = Query::select("t.{handle}, t.job_key", "{jobs t handle}").filter("t.transient = 1 AND t.{ours}");
        let read = |row: Row<'_>| (Key::from(row.text(1)), row.handle(0));
        let mut locked: Vec<_> = self.run(hinted.at(hints).lock(Lock::Skip)).await?.iter().map(read).collect();
        // Another job may have taken the place of one that has moved.
        locked.retain(|(job, _)| wanted.remove(job));
        let others = jobs_by_key(wanted).filter("t.transient = 1");
        locked.extend(self.session()?.lock("jobs", "t.job_key", others, Lock::Skip).await?.iter().map(read));
        Ok(locked)
    }

    async fn without_runs<'k>(&mut self, jobs: Vec<&'k Key>) -> Result<HashSet<&'k Key>> {
        let mut idle: HashSet<_> = jobs.iter().copied().collect();
        if !idle.is_empty() {
            let runs = self.runs()?.in_scope(&Scope::Of { jobs, groups: Vec::new() }).await?;
            runs.iter().flat_map(RunRow::occupants).for_each(|run| _ = idle.remove(&run.member.job));
        }
        Ok(idle)
    }

    /// Those of `jobs` that have a row.
    async fn with_rows(&mut self, jobs: &[&Key]) -> Result<HashSet<Key>> {
        let select = Query::select("0, b.job_key", "").filter(has_rows("b.job_key"));
        Ok(keys(&self.run(select.each(sorted("job_key", jobs.iter().copied()))).await?))
    }

    /// Whether one scan shows that none of `jobs` has a row. Only PostgreSQL does that faster than a probe for each.
    async fn plainly_have_no_rows(&mut self, jobs: &[&Key]) -> Result<bool> {
        if jobs.len() < MANY || self.store.names.dialect != Dialect::Postgres {
            return Ok(false);
        }
        let first = Query::select("1", "{triggers t job}").filter("t.{ours}").tail("LIMIT 1");
        Ok(self.run(first.among("t.job_key", sorted("job_key", jobs.iter().copied()))).await?.is_empty())
    }
}

impl SqlStore {
    /// Looks at some of the leftovers again, and says whether it is worth looking at more.
    pub(in crate::store::sql) async fn collect_leftovers(&self) -> Result<bool> {
        if !self.names.dialect.locks_rows() {
            return Ok(false);
        }
        let Tally { deleted, .. } = self.work_off_leftovers().await?;
        Ok(deleted > MOST_LEFTOVERS_AT_ONCE / 2)
    }

    /// After a commit that stands whatever comes of this. Whoever holds a job now most often lets go in a moment.
    pub(super) async fn collect_leftovers_promptly(&self) {
        for pause in [2, 8, 30, 0] {
            if !self.work_off_leftovers().await.is_ok_and(|tally| tally.held > 0) {
                break;
            }
            tokio::time::sleep(Duration::from_millis(pause)).await;
        }
    }

    async fn work_off_leftovers(&self) -> Result<Tally> {
        let mut transaction = SqlTransaction::begin(self, Purpose::Complete).await?;
        let list = transaction.run(leftovers(MOST_LEFTOVERS_AT_ONCE).lock(Lock::Skip)).await?;
        transaction.run(Query::delete("{leftovers t handle}").at(list.iter().map(|row| row.handle(0)))).await?;
        // Those still in doubt go to the back of the list, once each.
        let tally = transaction.delete_or_list(&keys(&list).iter().collect::<Vec<_>>()).await?;
        transaction.finish().await.map(|()| tally)
    }
}
