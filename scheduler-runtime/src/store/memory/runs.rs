//! The runs in flight, and how many each gate holds.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use slab::Slab;
use smallvec::SmallVec;

use super::catalog::Slot;
use super::index::Index;
use crate::model::Key;
use crate::model::stored::{Fence, Gate, Incarnation, Limits, Run};

#[derive(Default)]
pub(super) struct Runs {
    runs: Slab<Run>,
    by_fence: HashMap<Fence, Slot>,
    /// No list is empty.
    by_job: Index<SmallVec<[Slot; 2]>>,
    /// How many are at the gates of triggers and of groups. It is kept only once a claim has had a limit at one.
    counts: Option<HashMap<Gate, u32>>,
    last_fence: u64,
}

fn job_of<'a>(runs: &'a Slab<Run>, siblings: &[Slot]) -> &'a Key {
    runs[siblings[0] as usize].job()
}

fn count_in(counts: &mut HashMap<Gate, u32>, run: &Run) {
    run.gates().into_iter().skip(1).for_each(|gate| *counts.entry(gate).or_default() += 1);
}

impl Runs {
    pub(super) fn len(&self) -> usize {
        self.runs.len()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().map(|(_, run)| run)
    }

    pub(super) fn get_mut(&mut self, fence: Fence) -> Option<&mut Run> {
        self.runs.get_mut(*self.by_fence.get(&fence)? as usize)
    }

    pub(super) fn of_job(&self, job: &Key) -> impl Iterator<Item = &Run> {
        let siblings = self.by_job.get(job, |siblings| job_of(&self.runs, siblings));
        siblings.into_iter().flatten().map(|&slot| &self.runs[slot as usize])
    }

    pub(super) fn inherit(&mut self, from: Incarnation, to: Incarnation) {
        self.runs.iter_mut().filter(|(_, run)| run.node == from).for_each(|(_, run)| run.node = to);
        self.counts = None;
    }

    /// The first of the run's gates that has no room for it.
    pub(super) fn full_gate(&mut self, run: &Run, limits: Limits) -> Option<Gate> {
        let of_job = self.of_job(run.job()).filter(|other| other.pinned_to() == run.pinned_to());
        if limits.job.is_some_and(|limit| of_job.take(limit as usize).count() == limit as usize) {
            return run.gates().into_iter().next();
        }
        limits.trigger.or(limits.group)?;
        let counts = self.counts.get_or_insert_with(|| {
            let mut counts = HashMap::new();
            self.runs.iter().for_each(|(_, run)| count_in(&mut counts, run));
            counts
        });
        let is_full = |gate: &Gate, limit| counts.get(gate).copied().unwrap_or(0) >= limit;
        let mut gates = run.gates().into_iter().zip(limits.in_order()).skip(1);
        gates.find(|(gate, limit)| limit.is_some_and(|limit| is_full(gate, limit))).map(|(gate, _)| gate)
    }

    pub(super) fn next_fence(&mut self) -> Fence {
        self.last_fence += 1;
        Fence(self.last_fence)
    }

    pub(super) fn insert(&mut self, run: Run) {
        let slot = self.runs.vacant_key() as Slot;
        match self.by_job.entry(run.job(), |siblings| job_of(&self.runs, siblings)) {
            Some(mut siblings) => siblings.value().push(slot),
            None => self.by_job.insert(run.job(), SmallVec::from_elem(slot, 1)),
        }
        self.counts.iter_mut().for_each(|counts| count_in(counts, &run));
        self.by_fence.insert(run.fence, slot);
        self.runs.insert(run);
    }

    pub(super) fn remove(&mut self, fence: Fence) -> Option<Run> {
        let slot = self.by_fence.remove(&fence)?;
        let run = &self.runs[slot as usize];
        if let Some(mut found) = self.by_job.entry(run.job(), |siblings| job_of(&self.runs, siblings)) {
            let siblings = found.value();
            match siblings.iter().position(|other| *other == slot) {
                Some(position) if siblings.len() > 1 => _ = siblings.swap_remove(position),
                _ => _ = found.remove(),
            }
        }
        if let Some(counts) = &mut self.counts {
            for gate in run.gates().into_iter().skip(1) {
                if let Entry::Occupied(mut count) = counts.entry(gate) {
                    *count.get_mut() -= 1;
                    if *count.get() == 0 {
                        count.remove();
                    }
                }
            }
        }
        Some(self.runs.remove(slot as usize))
    }
}
