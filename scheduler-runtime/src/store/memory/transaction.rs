//! A transaction holds the store's one lock, so nothing that it has read can change.

use async_trait::async_trait;
use hashbrown::HashSet;
use jiff::Timestamp;
use tokio::sync::MutexGuard;

use super::State;
use super::packed::PackedJob;
use crate::model::Moment;
use crate::model::stored::{
    Changes, Document, Fence, JobRecord, JobSelect, JobWrite, NodeRecord, NodeWrite, Reads, Run, RunSelect, Snapshot,
    Tag, TriggerWrite, Wake,
};
use crate::store::{Admission, Candidate, Due, Hints, LaneHead, LaneId, Transaction};
use crate::{Error, ErrorKind, Result};

pub(super) struct MemoryTransaction<'a> {
    state: MutexGuard<'a, State>,
    hints: &'a Hints,
    now: Timestamp,
    /// What to undo if there is no commit.
    admitted: Vec<Fence>,
    released: Vec<Run>,
}

impl<'a> MemoryTransaction<'a> {
    pub(super) fn new(state: MutexGuard<'a, State>, hints: &'a Hints, now: Timestamp) -> Self {
        Self { state, hints, now, admitted: Vec::new(), released: Vec::new() }
    }

    fn read_jobs(&self, selects: &[JobSelect]) -> Vec<JobRecord> {
        let catalog = &self.state.catalog;
        let mut found: Vec<&PackedJob> = Vec::new();
        for select in selects {
            match select {
                JobSelect::Key(key) => found.extend(catalog.job(key)),
                JobSelect::Group(group) => found.extend(catalog.jobs().filter(|job| job.key().group() == group)),
                JobSelect::All => found.extend(catalog.jobs()),
            }
        }
        once_each(found).map(PackedJob::unpack).collect()
    }

    fn read_runs(&self, selects: &[RunSelect]) -> Vec<Run> {
        if selects.is_empty() {
            return Vec::new();
        }
        let wanted: HashSet<_> = selects.iter().collect();
        let runs =
            self.state.runs.all().filter(|run| RunSelect::holding(run).iter().any(|select| wanted.contains(select)));
        runs.cloned().collect()
    }

    fn read_documents(&self, reads: &Reads) -> Vec<Document> {
        let documents = &self.state.documents;
        let mut found: Vec<_> = reads.documents.iter().filter_map(|id| documents.get(id)).collect();
        if reads.calendars {
            found.extend(documents.values().filter(|document| matches!(document, Document::Calendar(_))));
        }
        once_each(found).cloned().collect()
    }

    /// Finds what would fail the commit, before anything is written.
    fn check(&self, changes: &Changes) -> Result<()> {
        let State { catalog, nodes, .. } = &*self.state;
        let job_taken = |write: &JobWrite| matches!(write, JobWrite::Insert(job) if catalog.job(job.key()).is_some());
        let row_taken =
            |write: &TriggerWrite| matches!(write, TriggerWrite::Insert(row, _) if catalog.has_row(&row.id()));
        let buried_wrongly = |write: &NodeWrite| match write {
            NodeWrite::Bury { node, last_seen } => {
                nodes.get(node).is_none_or(|it| it.dead || it.last_seen != *last_seen)
            }
            _ => false,
        };
        if changes.jobs.iter().any(job_taken)
            || changes.triggers.iter().any(row_taken)
            || changes.nodes.iter().any(buried_wrongly)
        {
            return Err(Error::new(ErrorKind::Contended, "another transaction got there first"));
        }
        Ok(())
    }
}

fn once_each<T>(mut found: Vec<&T>) -> impl Iterator<Item = &T> {
    found.sort_unstable_by_key(|item| std::ptr::from_ref(*item));
    found.dedup_by_key(|item| std::ptr::from_ref(*item));
    found.into_iter()
}

impl State {
    fn write_catalog(&mut self, jobs: Vec<JobWrite>, rows: Vec<TriggerWrite>) {
        let mut deleted = Vec::new();
        for write in jobs {
            match write {
                JobWrite::Insert(job) | JobWrite::Update(job) => self.catalog.put_job(job),
                JobWrite::Delete(key) => deleted.push(key),
            }
        }
        for write in rows {
            match write {
                TriggerWrite::Insert(row, lane) => self.catalog.insert_row(row, lane),
                TriggerWrite::Replace(row, lane) => {
                    self.catalog.delete_row(&row.id());
                    self.catalog.insert_row(row, lane);
                }
                TriggerWrite::Advance(row) => self.catalog.advance_row(row),
                TriggerWrite::Delete(id) => self.catalog.delete_row(&id),
            }
        }
        for key in deleted {
            self.catalog.delete_job_if(&key, |_| true);
        }
    }

    fn write_node(&mut self, write: NodeWrite, now: Moment) {
        match write {
            NodeWrite::Join(node) => {
                self.nodes
                    .insert(node.incarnation, NodeRecord { last_seen: now, disconnected: false, dead: false, ..node });
            }
            NodeWrite::Describe(node) => {
                if let Some(old) = self.nodes.get_mut(&node.incarnation) {
                    *old =
                        NodeRecord { last_seen: old.last_seen, disconnected: old.disconnected, dead: old.dead, ..node };
                }
            }
            NodeWrite::Bury { node, .. } => self.nodes.get_mut(&node).into_iter().for_each(|node| node.dead = true),
            NodeWrite::Inherit { from, to } => self.runs.inherit(from, to),
            NodeWrite::Remove(node) => drop(self.nodes.remove(&node)),
        }
    }

    /// Returns whether any row woke.
    fn wake(&mut self, wakes: impl Iterator<Item = Wake>) -> bool {
        let mut woke = false;
        for wake in wakes {
            if !self.catalog.queues.has_parked() {
                break;
            }
            if let Wake::First(gate) = &wake {
                woke |= self.catalog.wake_first(gate);
                continue;
            }
            for gate in self.catalog.queues.gates() {
                while self.catalog.wake_first(&gate) && wake == Wake::All {}
            }
            woke = true;
        }
        woke
    }
}

#[async_trait]
impl Transaction for MemoryTransaction<'_> {
    fn now(&self) -> Timestamp {
        self.now
    }

    async fn read(&mut self, reads: &Reads) -> Result<Snapshot> {
        let catalog = &self.state.catalog;
        let mut slots = Vec::new();
        reads.triggers.iter().for_each(|select| catalog.select(select, &mut slots));
        slots.sort_unstable();
        slots.dedup();
        Ok(Snapshot {
            jobs: self.read_jobs(&reads.jobs),
            triggers: slots.into_iter().map(|slot| catalog.row(slot)).collect(),
            runs: self.read_runs(&reads.runs),
            documents: self.read_documents(reads),
            nodes: if reads.nodes { self.state.nodes.values().cloned().collect() } else { Vec::new() },
        })
    }

    async fn has_tag(&mut self, tag: &Tag) -> Result<bool> {
        Ok(self.state.catalog.has_tag(tag))
    }

    async fn lanes(&mut self) -> Result<Vec<LaneHead>> {
        Ok(self.state.catalog.queues.heads())
    }

    async fn due(&mut self, lanes: &[LaneId], limit: usize) -> Result<Vec<Due>> {
        let catalog = &self.state.catalog;
        let found = catalog.queues.due(lanes, Moment::floor(self.now), limit).into_iter();
        Ok(found
            .map(|(_, slot, lane)| Due { lane, row: catalog.row(slot), job: catalog.job_of(slot).unpack() })
            .collect())
    }

    async fn admit(&mut self, candidates: Vec<Candidate>) -> Result<Vec<Admission>> {
        let runs = &mut self.state.runs;
        self.admitted.reserve(candidates.len());
        let admit = |Candidate { mut run, limits }| {
            if let Some(gate) = runs.full_gate(&run, limits) {
                return Admission::Refused(gate);
            }
            run.fence = runs.next_fence();
            self.admitted.push(run.fence);
            runs.insert(run.clone());
            Admission::Admitted(run)
        };
        Ok(candidates.into_iter().map(admit).collect())
    }

    async fn release(&mut self, fences: &[Fence]) -> Result<Vec<bool>> {
        self.released.reserve(fences.len());
        Ok(fences
            .iter()
            .map(|&fence| self.state.runs.remove(fence).map(|run| self.released.push(run)).is_some())
            .collect())
    }

    async fn commit(mut self: Box<Self>, changes: Changes) -> Result<()> {
        self.check(&changes)?;
        self.admitted.clear();
        let released = std::mem::take(&mut self.released);
        let earliest = changes.earliest_due();
        let now = Moment::floor(self.now);
        let state = &mut *self.state;

        state.catalog.prefetch(&changes.collect, changes.triggers.iter().map(TriggerWrite::key));
        state.write_catalog(changes.jobs, changes.triggers);
        for key in &changes.collect {
            state.catalog.delete_job_if(key, |job| job.is_transient() && state.runs.of_job(key).next().is_none());
        }
        for (fence, interrupt) in changes.interrupts {
            state.runs.get_mut(fence).into_iter().for_each(|run| run.interrupt = Some(interrupt));
        }
        for (id, document) in changes.documents {
            match document {
                Some(document) => state.documents.insert(id, document),
                None => state.documents.remove(&id),
            };
        }
        changes.nodes.into_iter().for_each(|write| state.write_node(write, now));
        state.history.append_all(changes.history);
        changes.counts.into_iter().for_each(|(outcome, count)| state.history.count(now, outcome, count));
        let woke = state.wake(released.iter().flat_map(Run::gates).map(Wake::First).chain(changes.wake));

        if let Some(due) = if woke { Some(Moment::MIN) } else { earliest } {
            self.hints.announce(due);
        }
        Ok(())
    }
}

impl Drop for MemoryTransaction<'_> {
    fn drop(&mut self) {
        for fence in self.admitted.drain(..) {
            self.state.runs.remove(fence);
        }
        for run in self.released.drain(..) {
            self.state.runs.insert(run);
        }
    }
}
