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
use crate::store::sql::statement::{Batch, Kind, Lock, Query, Row, Rows, any};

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
            let bare = Query::select("b.job_key", "").filter(format!("NOT ({})", has_rows("b.job_key")));
            let bare = self.run(bare.each(sorted("job_key", unsure.iter().copied()))).await?;
            let bare: HashSet<_> = bare.iter().map(|row| row.text(0)).collect();
            sure.extend(unsure.iter().filter(|job| bare.contains(job.as_str())));
        }
        sure.sort_unstable();
        sure.dedup();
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
        let (locked, deleted) = self.delete_unused(jobs).await?;
        if deleted == jobs.len() || !self.store.names.dialect.locks_rows() {
            return Ok(Tally { deleted, ..Tally::default() });
        }
        let columns = format!("t.job_key, CASE WHEN {} THEN 1 ELSE 0 END", has_rows("t.job_key"));
        let left = self.run(jobs_by_key(jobs.iter().copied()).filter("t.transient = 1").columns(columns)).await?;
        let locked = keys(&locked);
        let is_held = |row: &Row<'_>| !locked.contains(&Key::from(row.text(0)));
        let doubtful = left.iter().filter(|row| !row.flag(1) || is_held(row));
        let batch = Batch::of("job_key", Kind::Text, doubtful.map(|row| row.text(0)));
        let tally = Tally { deleted, listed: batch.len(), held: left.iter().filter(is_held).count() };
        self.run(Query::insert("leftovers", batch)).await.map(|_| tally)
    }

    /// Returns the handles and keys of the transient jobs that it could lock, and how many of them it deleted.
    async fn delete_unused(&mut self, jobs: &[&Key]) -> Result<(Rows, usize)> {
        let has_runs = any("{runs r job}", "r.job_key = t.job_key AND r.{ours}");
        let unused = format!("t.transient = 1 AND NOT ({}) AND NOT ({has_runs})", has_rows("t.job_key"));
        if !self.store.names.dialect.locks_rows() {
            let delete = Query::delete("{jobs t key}").filter("t.job_key = b.job_key AND t.{ours}").filter(unused);
            let deleted = self.run(delete.each(sorted("job_key", jobs.iter().copied()))).await?.affected;
            return Ok((Rows::default(), deleted as usize));
        }
        let transient = jobs_by_key(jobs.iter().copied()).filter("t.transient = 1");
        let locked = self.session()?.lock("jobs", "t.job_key", transient, Lock::Skip).await?;
        let handles = |rows: &Rows| rows.iter().map(|row| row.handle(0)).collect::<Vec<_>>();
        let delete = Query::delete("{jobs t handle}");
        let delete = if self.store.names.dialect == Dialect::MySql {
            // Inside a DELETE, InnoDB would wait for the rows that it looks at.
            let select = Query::select("t.{handle}", "{jobs t handle}").filter(unused).at(handles(&locked));
            delete.at(handles(&self.run(select).await?))
        } else {
            delete.filter(unused).at(handles(&locked))
        };
        let deleted = self.run(delete).await?.affected;
        Ok((locked, deleted as usize))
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
