//! Jobs and rows of triggers, with the indexes that find them.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use slab::Slab;

use super::index::{Found, Index};
use super::packed::{PackedJob, PackedRow, Targets};
use super::queues::Queues;
use crate::model::Key;
use crate::model::stored::{Gate, JobRecord, Lane, RowId, Tag, TriggerRecord, TriggerSelect};

/// A place in a slab. The indexes hold these instead of keys, which is most of what makes a trigger small.
pub(super) type Slot = u32;

const NONE: Slot = Slot::MAX;

struct JobSlot {
    record: PackedJob,
    first_row: Slot,
}

struct RowSlot {
    record: PackedRow,
    lane: Slot,
    job: Slot,
    /// The neighbours among the rows of the same job.
    before: Slot,
    after: Slot,
}

#[derive(Default)]
pub(super) struct Catalog {
    jobs: Slab<JobSlot>,
    targets: Targets,
    rows: Slab<RowSlot>,
    job_index: Index<Slot>,
    main_index: Index<Slot>,
    part_index: BTreeMap<RowId, Slot>,
    tagged: HashMap<Tag, BTreeSet<Slot>>,
    pub(super) queues: Queues,
}

impl Catalog {
    pub(super) fn sizes(&self) -> (usize, usize) {
        (self.jobs.len(), self.main_index.len())
    }

    fn find_job(&self, key: &Key) -> Option<Slot> {
        self.job_index.get(key, |&slot| self.jobs[slot as usize].record.key()).copied()
    }

    fn find_row(&self, id: &RowId) -> Option<Slot> {
        if id.part != 0 {
            return self.part_index.get(id).copied();
        }
        self.main_index.get(&id.key, |&slot| &self.packed_row(slot).key).copied()
    }

    pub(super) fn job(&self, key: &Key) -> Option<&PackedJob> {
        self.find_job(key).map(|slot| &self.jobs[slot as usize].record)
    }

    pub(super) fn jobs(&self) -> impl Iterator<Item = &PackedJob> {
        self.jobs.iter().map(|(_, slot)| &slot.record)
    }

    pub(super) fn packed_row(&self, slot: Slot) -> &PackedRow {
        &self.rows[slot as usize].record
    }

    pub(super) fn row(&self, slot: Slot) -> TriggerRecord {
        self.packed_row(slot).unpack(self.job_of(slot).key())
    }

    pub(super) fn job_of(&self, slot: Slot) -> &PackedJob {
        &self.jobs[self.rows[slot as usize].job as usize].record
    }

    fn slots_of(&self, job: &Key) -> impl Iterator<Item = Slot> {
        let first = self.find_job(job).map(|slot| self.jobs[slot as usize].first_row).filter(|&slot| slot != NONE);
        std::iter::successors(first, |&slot| Some(self.rows[slot as usize].after).filter(|&slot| slot != NONE))
    }

    pub(super) fn select(&self, select: &TriggerSelect, found: &mut Vec<Slot>) {
        let all = self.rows.iter().map(|(slot, _)| slot as Slot);
        match select {
            TriggerSelect::Row(id) => found.extend(self.find_row(id)),
            TriggerSelect::Key(key) => {
                let main = RowId::main(key);
                found.extend(self.find_row(&main));
                found.extend(self.part_index.range(main..).take_while(|(id, _)| id.key == *key).map(|(_, slot)| slot));
            }
            TriggerSelect::Job(job) => found.extend(self.slots_of(job)),
            TriggerSelect::Tag(tag) => found.extend(self.tagged.get(tag).into_iter().flatten()),
            TriggerSelect::Group(group) => found.extend(all.filter(|&slot| self.packed_row(slot).key.group() == group)),
            TriggerSelect::All => found.extend(all),
        }
    }

    pub(super) fn has_tag(&self, tag: &Tag) -> bool {
        self.tagged.contains_key(tag)
    }

    /// Has the processor fetch what it takes to find these jobs and rows, all at once rather than each in its turn.
    pub(super) fn prefetch<'k>(&self, jobs: &[Key], rows: impl ExactSizeIterator<Item = &'k Key>) {
        self.job_index.prefetch(jobs.iter());
        self.main_index.prefetch(rows);
    }

    pub(super) fn has_row(&self, id: &RowId) -> bool {
        self.find_row(id).is_some()
    }

    pub(super) fn put_job(&mut self, record: JobRecord) {
        let record = PackedJob::new(record, &mut self.targets);
        if let Some(slot) = self.find_job(record.key()) {
            std::mem::replace(&mut self.jobs[slot as usize].record, record).discard(&mut self.targets);
            return;
        }
        self.job_index.insert(record.key(), self.jobs.vacant_key() as Slot);
        self.jobs.insert(JobSlot { record, first_row: NONE });
    }

    /// Deletes a job that has no rows, if `unwanted` agrees.
    pub(super) fn delete_job_if(&mut self, key: &Key, unwanted: impl FnOnce(&PackedJob) -> bool) {
        let Some(mut found) = self.job_index.entry(key, |&slot| self.jobs[slot as usize].record.key()) else { return };
        let job = &self.jobs[*found.value() as usize];
        if job.first_row == NONE && unwanted(&job.record) {
            self.jobs.remove(found.remove() as usize).record.discard(&mut self.targets);
        }
    }

    /// Adds a row that is not there. One whose job is missing is dropped with it.
    pub(super) fn insert_row(&mut self, record: TriggerRecord, lane: Lane) {
        let Some(job) = self.find_job(&record.trigger.job) else { return };
        let slot = self.rows.vacant_key() as Slot;
        let lane = self.queues.join(lane);
        for tag in record.tags() {
            self.tagged.entry(tag).or_default().insert(slot);
        }
        if record.is_main() {
            self.main_index.insert(record.key(), slot);
        } else {
            self.part_index.insert(record.id(), slot);
        }
        let after = std::mem::replace(&mut self.jobs[job as usize].first_row, slot);
        if after != NONE {
            self.rows[after as usize].before = slot;
        }
        let (due, record) = (record.due(), PackedRow::new(record));
        due.into_iter().for_each(|due| self.queues.enqueue(lane, slot, due, &record));
        self.rows.insert(RowSlot { record, lane, job, before: NONE, after });
    }

    pub(super) fn delete_row(&mut self, id: &RowId) {
        let slot = if id.part == 0 {
            self.main_index.entry(&id.key, |&slot| &self.rows[slot as usize].record.key).map(Found::remove)
        } else {
            self.part_index.remove(id)
        };
        let Some(slot) = slot else { return };
        let tags = if self.tagged.is_empty() { Vec::new() } else { self.row(slot).tags() };
        let RowSlot { record, lane, job, before, after } = self.rows.remove(slot as usize);
        self.queues.dequeue(lane, slot, &record);
        self.queues.leave(lane);
        for tag in tags {
            if self.tagged.get_mut(&tag).is_some_and(|slots| slots.remove(&slot) && slots.is_empty()) {
                self.tagged.remove(&tag);
            }
        }
        match before {
            NONE => self.jobs[job as usize].first_row = after,
            _ => self.rows[before as usize].after = after,
        }
        if after != NONE {
            self.rows[after as usize].before = before;
        }
    }

    pub(super) fn advance_row(&mut self, record: TriggerRecord) {
        if let Some(slot) = self.find_row(&record.id()) {
            self.advance(slot, record);
        }
    }

    fn advance(&mut self, slot: Slot, record: TriggerRecord) {
        let (row, due) = (&mut self.rows[slot as usize], record.due());
        self.queues.dequeue(row.lane, slot, &row.record);
        (row.record.progress, row.record.state) = (record.progress, record.state);
        due.into_iter().for_each(|due| self.queues.enqueue(row.lane, slot, due, &row.record));
    }

    /// Puts the first row that waits at `gate` back in its lane, and says whether there was one.
    pub(super) fn wake_first(&mut self, gate: &Gate) -> bool {
        let Some(slot) = self.queues.first_at(gate) else { return false };
        let mut record = self.row(slot);
        record.state.parked = None;
        record.state.shrink();
        self.advance(slot, record);
        true
    }
}
