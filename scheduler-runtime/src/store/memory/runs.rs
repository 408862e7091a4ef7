//! The runs in flight, and how many each gate holds.

use std::hash::BuildHasher;

use hashbrown::hash_map::EntryRef;
use hashbrown::{DefaultHashBuilder, HashMap};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::model::Key;
use crate::model::stored::{Fence, Gate, Incarnation, Limits, Run};

#[derive(Default)]
pub(super) struct Runs {
    by_fence: HashMap<Fence, Run>,
    /// Each run with a hash of its trigger's key, so that counting a trigger's runs among thousands is a plain scan.
    by_job: HashMap<Key, SmallVec<[(Fence, u64); 1]>>,
    by_group: HashMap<SmolStr, u32>,
    hasher: DefaultHashBuilder,
    last_fence: u64,
}

impl Runs {
    pub(super) fn len(&self) -> usize {
        self.by_fence.len()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Run> {
        self.by_fence.values()
    }

    pub(super) fn get_mut(&mut self, fence: Fence) -> Option<&mut Run> {
        self.by_fence.get_mut(&fence)
    }

    pub(super) fn of_job(&self, job: &Key) -> impl Iterator<Item = &Run> {
        self.by_job.get(job).into_iter().flatten().filter_map(|(fence, _)| self.by_fence.get(fence))
    }

    pub(super) fn inherit(&mut self, from: Incarnation, to: Incarnation) {
        self.by_fence.values_mut().filter(|run| run.node == from).for_each(|run| run.node = to);
    }

    /// The first of the run's gates that has no room for it.
    pub(super) fn full_gate(&self, run: &Run, limits: Limits) -> Option<Gate> {
        let siblings = self.by_job.get(run.job()).map_or(&[][..], |runs| runs);
        let alongside = |fence: &Fence| self.by_fence.get(fence).filter(|other| other.pinned_to() == run.pinned_to());
        let of_job =
            |limit: u32| siblings.iter().filter_map(|(fence, _)| alongside(fence)).take(limit as usize).count();
        let of_trigger = || {
            let hash = self.hasher.hash_one(&run.trigger.key);
            let likely = siblings.iter().filter(|(_, other)| *other == hash);
            likely
                .filter_map(|(fence, _)| alongside(fence))
                .filter(|other| other.trigger.key == run.trigger.key)
                .count()
        };
        let full = [
            limits.job.is_some_and(|limit| siblings.len() >= limit as usize && of_job(limit) >= limit as usize),
            limits.trigger.is_some_and(|limit| of_trigger() >= limit as usize),
            limits.group.is_some_and(|limit| self.by_group.get(run.job().group()).copied().unwrap_or(0) >= limit),
        ];
        let position = full.iter().position(|&full| full)?;
        run.gates().into_iter().nth(position)
    }

    pub(super) fn next_fence(&mut self) -> Fence {
        self.last_fence += 1;
        Fence(self.last_fence)
    }

    pub(super) fn insert(&mut self, run: Run) {
        self.by_job.entry(run.job().clone()).or_default().push((run.fence, self.hasher.hash_one(&run.trigger.key)));
        match self.by_group.get_mut(run.job().group()) {
            Some(count) => *count += 1,
            None => drop(self.by_group.insert(run.job().group().into(), 1)),
        }
        self.by_fence.insert(run.fence, run);
    }

    pub(super) fn remove(&mut self, fence: Fence) -> Option<Run> {
        let run = self.by_fence.remove(&fence)?;
        if let EntryRef::Occupied(mut siblings) = self.by_job.entry_ref(run.job()) {
            if let Some(position) = siblings.get().iter().position(|(other, _)| *other == fence) {
                siblings.get_mut().swap_remove(position);
            }
            if siblings.get().is_empty() {
                siblings.remove();
            }
        }
        if let EntryRef::Occupied(mut count) = self.by_group.entry_ref(run.job().group()) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
        Some(run)
    }
}
