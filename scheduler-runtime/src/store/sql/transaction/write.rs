//! Writing jobs, rows of triggers and documents.

use hashbrown::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::SqlTransaction;
use crate::Result;
use crate::model::Key;
use crate::model::stored::{
    Changes, Document, DocumentId, JobRecord, JobWrite, Lane, RowId, Tag, TriggerRecord, TriggerSelect, TriggerWrite,
};
use crate::store::sql::codec;
use crate::store::sql::statement::Kind::{self, Handle, Int, Text};
use crate::store::sql::statement::{Batch, Lock, Query};

type Columns = [(&'static str, Kind)];

const HANDLE: &Columns = &[("handle", Handle)];
const JOB: &Columns = &[("transient", Int), ("retired", Int), ("application", Text), ("record", Text)];
const ROW_ID: &Columns = &[("trigger_key", Text), ("part", Int)];
/// What changes as a row advances.
const PROGRESS: &Columns = &[("due", Int), ("parked", Text), ("record", Text)];
/// What changes only when it is replaced.
const PLACE: &Columns =
    &[("job_key", Text), ("priority", Int), ("application", Text), ("lane", Int), ("queue", Int), ("needs", Text)];

/// Sets `columns` of the rows at the batch's handles.
fn update(table: &str, columns: &Columns, also: &str, batch: Batch) -> Query {
    let set: Vec<_> = columns.iter().map(|(name, _)| format!("{name} = b.{name}")).collect();
    Query::update(format!("{{{table} t handle}}"), set.join(", ") + also).filter("t.{handle} = b.handle").each(batch)
}

fn add_job(batch: &mut Batch, job: &JobRecord) -> Result<()> {
    let application = job.origin.application().map(|name| name.as_str());
    batch.add(job.is_transient()).add(job.state.retired.is_some()).add(application).record(job).map(drop)
}

/// The batches that write rows of triggers, as they fill.
struct RowWrites<'c> {
    inserts: Batch,
    replacements: Batch,
    advances: Batch,
    deletes: Batch,
    old_tags: Batch,
    new_tags: Batch,
    /// The number and the stored form of each lane.
    lanes: HashMap<&'c Lane, (i64, String)>,
}

impl<'c> RowWrites<'c> {
    fn new() -> Self {
        let tags = Batch::new(&[&[("tag", Text)], ROW_ID].concat());
        Self {
            inserts: Batch::new(&[ROW_ID, PLACE, PROGRESS].concat()),
            replacements: Batch::new(&[HANDLE, PLACE, PROGRESS].concat()),
            advances: Batch::new(&[HANDLE, &[("queued", Int)], PROGRESS].concat()),
            deletes: Batch::new(HANDLE),
            old_tags: tags.clone(),
            new_tags: tags,
            lanes: HashMap::new(),
        }
    }

    /// Inserts `row`, or replaces the one at `handle`.
    fn put(&mut self, handle: Option<super::Handle>, row: &Placed<'_>, lane: &'c Lane) -> Result<()> {
        if !self.lanes.contains_key(lane) {
            let mut text = Vec::new();
            codec::encode(lane, &mut text)?;
            self.lanes.insert(lane, ((xxh3_64(&text) >> 1).max(1) as i64, String::from_utf8_lossy(&text).into()));
        }
        let ((lane, needs), record) = (&self.lanes[lane], row.record);
        let batch = match handle {
            Some(handle) => self.replacements.add(handle),
            None => self.inserts.add(record.key()).add(record.state.part),
        };
        batch.add(&record.trigger.job).add(i64::from(record.trigger.options.priority));
        batch.add(record.origin.application().map(|name| name.as_str()));
        row.add_progress(batch.add(*lane).add(row.is_queued().then_some(*lane)).add(needs))
    }

    fn retag(&mut self, id: &RowId, old: &[Tag], new: &[Tag]) {
        if old == new {
            return;
        }
        let (old, new): (HashSet<_>, HashSet<_>) = (old.iter().collect(), new.iter().collect());
        for (batch, these, those) in [(&mut self.old_tags, &old, &new), (&mut self.new_tags, &new, &old)] {
            for tag in these.difference(those) {
                batch.add(&tag.to_string()).add(&id.key).add(id.part);
            }
        }
    }

    fn into_queries(self) -> [Query; 6] {
        let same_tag = "t.tag = b.tag AND t.trigger_key = b.trigger_key AND t.part = b.part AND t.{ours}";
        [
            Query::delete("{triggers t handle}").among("t.{handle}", self.deletes),
            update("triggers", PROGRESS, ", queue = CASE WHEN b.queued = 1 THEN t.lane END", self.advances),
            update("triggers", &[PLACE, PROGRESS].concat(), "", self.replacements),
            Query::insert("triggers", self.inserts),
            Query::delete("{tags t key}").filter(same_tag).each(self.old_tags),
            Query::insert("tags", self.new_tags),
        ]
    }
}

/// A row, and the gate at which it is really to wait.
struct Placed<'r> {
    record: &'r TriggerRecord,
    parked: Option<String>,
}

impl Placed<'_> {
    fn is_queued(&self) -> bool {
        self.parked.is_none() && self.record.due().is_some()
    }

    fn add_progress(&self, batch: &mut Batch) -> Result<()> {
        batch.add(self.record.due()).add(self.parked.as_ref()).record(self.record).map(drop)
    }
}

impl SqlTransaction<'_> {
    /// Writes jobs and rows, and returns the jobs from which it took a row, apart from those with a run just admitted.
    pub(super) async fn write_catalog(&mut self, changes: &Changes) -> Result<HashSet<Key>> {
        self.write_jobs(&changes.jobs).await?;
        self.write_rows(&changes.triggers).await
    }

    async fn write_jobs(&mut self, writes: &[JobWrite]) -> Result<()> {
        let held = |key: &&Key| self.jobs.contains_key(*key) && self.job_lock != Lock::Share;
        let changed = writes.iter().filter_map(|write| match write {
            JobWrite::Insert(_) => None,
            JobWrite::Update(job) => Some(job.key()),
            JobWrite::Delete(key) => Some(key),
        });
        let unheld = changed.filter(|key| !held(key)).collect();
        self.hold_jobs(unheld).await?;

        let mut inserts = Batch::new(&[&[("job_key", Text)], JOB].concat());
        let (mut updates, mut deletes) = (Batch::new(&[HANDLE, JOB].concat()), Vec::new());
        let mut writes: Vec<_> = writes.iter().collect();
        // Two transactions that add the same keys in the same order cannot deadlock.
        writes.sort_by_key(|write| if let JobWrite::Insert(job) = write { Some(job.key()) } else { None });
        for write in writes {
            match write {
                JobWrite::Insert(job) if !self.unreadable_jobs.contains(job.key()) => {
                    add_job(inserts.add(job.key()), job)?
                }
                JobWrite::Insert(job) | JobWrite::Update(job) => {
                    if let Some(&handle) = self.jobs.get(job.key()) {
                        add_job(updates.add(handle), job)?;
                    }
                }
                JobWrite::Delete(key) => deletes.extend(self.jobs.get(key).copied()),
            }
        }
        self.run(Query::insert("jobs", inserts)).await?;
        self.run(update("jobs", JOB, "", updates)).await?;
        self.run(Query::delete("{jobs t handle}").at(deletes)).await.map(drop)
    }

    async fn write_rows(&mut self, writes: &[TriggerWrite]) -> Result<HashSet<Key>> {
        let id_of = |write: &TriggerWrite| match write {
            TriggerWrite::Insert(row, _) | TriggerWrite::Replace(row, _) | TriggerWrite::Advance(row) => row.id(),
            TriggerWrite::Delete(id) => id.clone(),
        };
        let changed = writes.iter().filter(|write| !matches!(write, TriggerWrite::Insert(..))).map(id_of);
        let unheld: Vec<_> = changed.filter(|id| !self.rows.contains_key(id)).map(TriggerSelect::Row).collect();
        self.read_triggers(&unheld).await?;

        let (mut batches, mut emptied, mut unreadable) = (RowWrites::new(), HashSet::new(), Vec::new());
        let place = |record| {
            let record: &TriggerRecord = record;
            let gate =
                record.state.parked.as_ref().filter(|gate| record.due().is_some() && !self.opening.contains(*gate));
            Placed { record, parked: gate.map(ToString::to_string) }
        };
        let mut writes: Vec<_> = writes.iter().collect();
        writes.sort_by_key(|write| if let TriggerWrite::Insert(row, _) = write { Some(row.key()) } else { None });
        for write in writes {
            let id = id_of(write);
            let held = self.rows.get(&id);
            let (old_job, old_tags) =
                held.and_then(|held| held.stored.as_ref()).map(|(job, tags)| (job, &**tags)).unzip();
            match (write, held) {
                (TriggerWrite::Insert(row, lane), _) => {
                    let replaced = held.filter(|held| held.stored.is_none()).map(|held| held.handle);
                    unreadable.extend(replaced.map(|_| id.clone()));
                    batches.put(replaced, &place(row), lane)?;
                    batches.retag(&id, &[], &row.tags());
                    continue;
                }
                (_, None) => continue,
                (TriggerWrite::Replace(row, lane), Some(held)) => {
                    batches.put(Some(held.handle), &place(row), lane)?;
                    batches.retag(&id, old_tags.unwrap_or_default(), &row.tags());
                }
                (TriggerWrite::Advance(row), Some(held)) => {
                    let row = place(row);
                    row.add_progress(batches.advances.add(held.handle).add(row.is_queued()))?;
                }
                (TriggerWrite::Delete(_), Some(held)) => {
                    batches.deletes.add(held.handle);
                    batches.retag(&id, old_tags.unwrap_or_default(), &[]);
                }
            }
            let is_left = |job: &&Key| write.record().is_none_or(|row| row.trigger.job != **job);
            emptied.extend(old_job.filter(|job| is_left(job) && !self.admitted.contains(*job)).cloned());
        }
        // Nobody knows which tags a row had that could not be read.
        for RowId { key, part } in unreadable {
            let tags = Query::delete("{tags t}").filter("t.trigger_key = :key AND t.part = :part AND t.{ours}");
            self.run(tags.bind("key", &key).bind("part", part)).await?;
        }
        for query in batches.into_queries() {
            self.run(query).await?;
        }
        Ok(emptied)
    }

    pub(super) async fn write_documents(&mut self, documents: &[(DocumentId, Option<Document>)]) -> Result<()> {
        let (mut old, mut new) = (Batch::new(&[("name", Text)]), Batch::new(&[("name", Text), ("record", Text)]));
        for (id, document) in documents {
            old.add(&id.to_string());
            if let Some(document) = document {
                new.add(&id.to_string()).record(document)?;
            }
        }
        self.run(Query::delete("{documents t key}").filter("t.name = b.name AND t.{ours}").each(old)).await?;
        self.run(Query::insert("documents", new)).await.map(drop)
    }
}
