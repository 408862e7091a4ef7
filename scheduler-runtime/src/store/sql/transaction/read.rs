//! Reading jobs, rows of triggers, runs and documents.

use hashbrown::HashSet;

use super::{HeldRow, Link, SqlTransaction};
use crate::Result;
use crate::model::Key;
use crate::model::stored::{
    Document, DocumentId, JobRecord, JobSelect, Reads, RowId, Run, RunSelect, Tag, TriggerRecord, TriggerSelect,
};
use crate::store::Purpose;
use crate::store::sql::codec::decode;
use crate::store::sql::records;
use crate::store::sql::runs::{Occupant, RunRow, Scope};
use crate::store::sql::statement::Kind::{Int, Text};
use crate::store::sql::statement::{Batch, Lock, Query, Row, Rows};

/// The keys as the column `name`, in the one order in which everybody locks them.
pub(super) fn sorted<'k>(name: &'static str, keys: impl IntoIterator<Item = &'k Key>) -> Batch {
    let mut keys: Vec<_> = keys.into_iter().collect();
    keys.sort_unstable();
    keys.dedup();
    Batch::of(name, Text, keys)
}

pub(super) fn jobs_by_key<'k>(keys: impl IntoIterator<Item = &'k Key>) -> Query {
    Query::select("", "{jobs t key}").filter("t.{ours}").among("t.job_key", sorted("job_key", keys))
}

pub(super) fn rows_by_id(mut ids: Vec<RowId>) -> Query {
    ids.sort_unstable();
    ids.dedup();
    let mut batch = Batch::new(&[("trigger_key", Text), ("part", Int)]);
    for id in &ids {
        batch.add(&id.key).add(id.part);
    }
    Query::select("", "{triggers t key}")
        .filter("t.trigger_key = b.trigger_key AND t.part = b.part AND t.{ours}")
        .each(batch)
}

impl SqlTransaction<'_> {
    pub(super) async fn read_jobs(&mut self, selects: &[JobSelect]) -> Result<Vec<JobRecord>> {
        let (mut keys, mut finds) = (Vec::new(), Vec::new());
        let all = || Query::select("", "{jobs t key}").filter("t.{ours}").tail("ORDER BY t.job_key");
        for select in selects {
            match select {
                JobSelect::Key(key) => keys.push(key),
                JobSelect::Group(group) => finds.push(records::in_group(all(), "t.job_key", group)),
                JobSelect::All => finds.push(all()),
            }
        }
        finds.push(jobs_by_key(keys));
        let lock = self.job_lock;
        let rows = self.lock_each("jobs", records::JOB, finds, lock).await?;
        let mut jobs = Vec::with_capacity(rows.len());
        for row in distinct(&rows) {
            let (key, job) = (Key::from(row.text(1)), records::job(row));
            self.unreadable_jobs.extend(job.is_none().then(|| key.clone()));
            self.jobs.insert(key, row.handle(0));
            jobs.extend(job);
        }
        Ok(jobs)
    }

    pub(super) async fn read_triggers(&mut self, selects: &[TriggerSelect]) -> Result<Vec<TriggerRecord>> {
        let (mut ids, mut keys, mut jobs, mut tags, mut finds) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let from = |index: &str| Query::select("", format!("{{triggers t {index}}}")).filter("t.{ours}");
        let all = || from("key").tail("ORDER BY t.trigger_key, t.part");
        for select in selects {
            match select {
                TriggerSelect::Row(id) => ids.push(id.clone()),
                TriggerSelect::Key(key) => keys.push(key),
                TriggerSelect::Job(job) => jobs.push(job),
                TriggerSelect::Tag(tag) => tags.push(tag),
                TriggerSelect::Group(group) => finds.push(records::in_group(all(), "t.trigger_key", group)),
                TriggerSelect::All => finds.push(all()),
            }
        }
        ids.append(&mut self.tagged(&tags).await?);
        finds.push(from("job").among("t.job_key", sorted("job_key", jobs)));
        finds.push(from("key").among("t.trigger_key", sorted("trigger_key", keys)));
        finds.push(rows_by_id(ids));
        let lock = if self.purpose == Purpose::Look { Lock::None } else { Lock::Update };
        let rows = self.lock_each("triggers", records::TRIGGER, finds, lock).await?;
        Ok(distinct(&rows).filter_map(|row| self.hold_row(row)).collect())
    }

    /// Notes a row that has been locked, and reads it.
    fn hold_row(&mut self, row: Row<'_>) -> Option<TriggerRecord> {
        let record = records::trigger(row);
        self.rows.insert(records::row_id(row), HeldRow::new(row.handle(0), record.as_ref()));
        record
    }

    async fn lock_each(&mut self, table: &str, columns: &str, finds: Vec<Query>, lock: Lock) -> Result<Rows> {
        let mut rows = Rows::default();
        for find in finds {
            rows.append(self.session()?.lock(table, columns, find, lock).await?);
        }
        Ok(rows)
    }

    async fn tagged(&mut self, tags: &[&Tag]) -> Result<Vec<RowId>> {
        let select = Query::select("0, t.trigger_key, t.part", "{tags t key}").filter("t.{ours}");
        let tags: Vec<_> = tags.iter().map(ToString::to_string).collect();
        let rows = self.run(select.among("t.tag", Batch::of("tag", Text, &tags))).await?;
        Ok(rows.iter().map(records::row_id).collect())
    }

    pub(super) async fn read_runs(&mut self, selects: &[RunSelect]) -> Result<Vec<Run>> {
        fn job(select: &RunSelect) -> Option<&Key> {
            if let RunSelect::Job(job) = select { Some(job) } else { None }
        }
        if selects.is_empty() {
            return Ok(Vec::new());
        }
        // Only jobs have an index, since each one slows every fire and the table holds just what is in flight.
        let jobs = selects.iter().map(job).collect::<Option<_>>();
        let scope = jobs.map_or(Scope::All, |jobs| Scope::Of { jobs, groups: Vec::new() });
        let wanted: HashSet<_> = selects.iter().collect();
        let is_wanted = |Occupant { node, member, .. }: &Occupant<'_>| {
            RunSelect::covering(&member.job, &member.trigger, *node).iter().any(|select| wanted.contains(select))
        };
        let rows = self.runs()?.in_scope(&scope).await?;
        let fences: Vec<_> = rows.iter().flat_map(RunRow::occupants).filter(is_wanted).map(|run| run.fence).collect();
        self.runs()?.read(&fences).await
    }

    pub(super) async fn read_documents(&mut self, reads: &Reads) -> Result<Vec<Document>> {
        // An application's transaction may have an old snapshot, which a locking read sees past.
        let lock = if matches!(self.link, Link::Guest(_)) { Lock::Share } else { Lock::None };
        let select = || Query::select("t.name, t.record", "{documents t key}").filter("t.{ours}").lock(lock);
        let single = reads.documents.iter().filter(|id| !(reads.calendars && matches!(id, DocumentId::Calendar(_))));
        let names: HashSet<_> = single.map(ToString::to_string).collect();
        let mut rows = self.run(select().filter("t.name = b.name").each(Batch::of("name", Text, &names))).await?;
        if reads.calendars {
            rows.append(self.run(select().filter("t.name LIKE 'calendar:%'")).await?);
        }
        Ok(rows.iter().filter_map(|row| decode(row.text(1), "documents", row.text(0))).collect())
    }
}

/// Each row once, by the integer in its first column.
fn distinct(rows: &Rows) -> impl Iterator<Item = Row<'_>> {
    let mut seen = HashSet::with_capacity(rows.len());
    rows.iter().filter(move |row| seen.insert(row.int(0)))
}
