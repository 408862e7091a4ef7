//! Jobs and rows of triggers, with the indexes that find them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use slab::Slab;

use super::queues::Queues;
use crate::model::Key;
use crate::model::stored::{Gate, JobRecord, Lane, RowId, Tag, TriggerRecord, TriggerSelect};

/// A place in a slab. The indexes hold these instead of keys, which is most of what makes a trigger small.
pub(super) type Slot = u32;

const NONE: Slot = Slot::MAX;

struct JobSlot {
    record: JobRecord,
    first_row: Slot,
}

struct RowSlot {
    record: TriggerRecord,
    lane: Slot,
    job: Slot,
    /// The neighbours among the rows of the same job.
    before: Slot,
    after: Slot,
}

#[derive(Default)]
pub(super) struct Catalog {
    jobs: Slab<JobSlot>,
    rows: Slab<RowSlot>,
    hasher: DefaultHashBuilder,
    job_index: HashTable<Slot>,
    main_index: HashTable<Slot>,
    part_index: BTreeMap<RowId, Slot>,
    tagged: HashMap<Tag, BTreeSet<Slot>>,
    pub(super) queues: Queues,
}

impl Catalog {
    pub(super) fn sizes(&self) -> (usize, usize) {
        (self.jobs.len(), self.main_index.len())
    }

    fn find_job(&self, key: &Key) -> Option<Slot> {
        self.job_index.find(self.hasher.hash_one(key), |&slot| self.jobs[slot as usize].record.key() == key).copied()
    }

    fn find_row(&self, id: &RowId) -> Option<Slot> {
        if id.part != 0 {
            return self.part_index.get(id).copied();
        }
        self.main_index.find(self.hasher.hash_one(&id.key), |&slot| self.row(slot).trigger.key == id.key).copied()
    }

    pub(super) fn job(&self, key: &Key) -> Option<&JobRecord> {
        self.find_job(key).map(|slot| &self.jobs[slot as usize].record)
    }

    pub(super) fn jobs(&self) -> impl Iterator<Item = &JobRecord> {
        self.jobs.iter().map(|(_, slot)| &slot.record)
    }

    pub(super) fn row(&self, slot: Slot) -> &TriggerRecord {
        &self.rows[slot as usize].record
    }

    pub(super) fn job_of(&self, slot: Slot) -> &JobRecord {
        &self.jobs[self.rows[slot as usize].job as usize].record
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &TriggerRecord> {
        self.rows.iter().map(|(_, slot)| &slot.record)
    }

    pub(super) fn rows_of(&self, job: &Key) -> impl Iterator<Item = &TriggerRecord> {
        self.slots_of(job).map(|slot| self.row(slot))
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
            TriggerSelect::Group(group) => {
                found.extend(all.filter(|&slot| self.row(slot).trigger.key.group() == group))
            }
            TriggerSelect::All => found.extend(all),
        }
    }

    pub(super) fn has_row(&self, id: &RowId) -> bool {
        self.find_row(id).is_some()
    }

    pub(super) fn put_job(&mut self, record: JobRecord) {
        if let Some(slot) = self.find_job(record.key()) {
            self.jobs[slot as usize].record = record;
            return;
        }
        let hash = self.hasher.hash_one(record.key());
        let slot = self.jobs.insert(JobSlot { record, first_row: NONE }) as Slot;
        self.job_index.insert_unique(hash, slot, |&slot| self.hasher.hash_one(self.jobs[slot as usize].record.key()));
    }

    /// Deletes a job that has no rows, if `unwanted` agrees.
    pub(super) fn delete_job_if(&mut self, key: &Key, unwanted: impl FnOnce(&JobRecord) -> bool) {
        let is_it = |&slot: &Slot| self.jobs[slot as usize].record.key() == key;
        let Ok(entry) = self.job_index.find_entry(self.hasher.hash_one(key), is_it) else { return };
        let job = &self.jobs[*entry.get() as usize];
        if job.first_row == NONE && unwanted(&job.record) {
            self.jobs.remove(entry.remove().0 as usize);
        }
    }

    /// Adds a row that is not there. One whose job is missing is dropped with it.
    pub(super) fn insert_row(&mut self, record: TriggerRecord, lane: Lane) {
        let Some(job) = self.find_job(&record.trigger.job) else { return };
        let slot = self.rows.vacant_key() as Slot;
        let lane = self.queues.join(lane);
        self.queues.enqueue(lane, slot, &record);
        for tag in record.tags() {
            self.tagged.entry(tag).or_default().insert(slot);
        }
        if record.is_main() {
            let hash_of = |record: &TriggerRecord| self.hasher.hash_one(&record.trigger.key);
            self.main_index.insert_unique(hash_of(&record), slot, |&slot| hash_of(&self.rows[slot as usize].record));
        } else {
            self.part_index.insert(record.id(), slot);
        }
        let after = std::mem::replace(&mut self.jobs[job as usize].first_row, slot);
        if after != NONE {
            self.rows[after as usize].before = slot;
        }
        self.rows.insert(RowSlot { record, lane, job, before: NONE, after });
    }

    pub(super) fn delete_row(&mut self, id: &RowId) {
        let slot = if id.part == 0 {
            let is_it = |&slot: &Slot| self.rows[slot as usize].record.trigger.key == id.key;
            self.main_index.find_entry(self.hasher.hash_one(&id.key), is_it).ok().map(|entry| entry.remove().0)
        } else {
            self.part_index.remove(id)
        };
        let Some(slot) = slot else { return };
        let RowSlot { record, lane, job, before, after } = self.rows.remove(slot as usize);
        self.queues.dequeue(lane, slot, &record);
        self.queues.leave(lane);
        for tag in record.tags() {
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
        let Some(slot) = self.find_row(&record.id()) else { return };
        let row = &mut self.rows[slot as usize];
        self.queues.dequeue(row.lane, slot, &row.record);
        row.record = record;
        self.queues.enqueue(row.lane, slot, &row.record);
    }

    /// Puts the first row that waits at `gate` back in its lane, and says whether there was one.
    pub(super) fn wake_first(&mut self, gate: &Gate) -> bool {
        let Some(slot) = self.queues.first_at(gate) else { return false };
        let mut record = self.row(slot).clone();
        record.state.parked = None;
        self.advance_row(record);
        true
    }
}
