//! Records as they rest in the store: whole, in their slab, with no allocation of their own. That takes a quarter less
//! memory than keeping the shared definitions which a claim or a read hands out.

use std::sync::Arc;

use hashbrown::HashSet;

use crate::model::stored::{JobRecord, JobState, Progress, TriggerRecord, TriggerState};
use crate::model::{JobDetail, JobOptions, Key, Origin, Schedule, Sparse, Target, Trigger, TriggerOptions, When, Zone};

/// The distinct targets of the stored jobs. Most jobs share theirs with many.
#[derive(Default)]
pub(super) struct Targets(HashSet<Arc<Target>>);

pub(super) struct PackedJob {
    key: Key,
    target: Arc<Target>,
    options: Sparse<JobOptions>,
    origin: Origin,
    state: Sparse<JobState>,
}

impl PackedJob {
    pub(super) fn new(JobRecord { detail, origin, state }: JobRecord, targets: &mut Targets) -> Self {
        let JobDetail { key, target, options } = Arc::unwrap_or_clone(detail);
        let target = targets.0.get_or_insert_with(&target, |target| target.clone().into()).clone();
        Self { key, target, options, origin, state }
    }

    /// Drops it, and its target too if no other job has that.
    pub(super) fn discard(self, targets: &mut Targets) {
        if Arc::strong_count(&self.target) == 2 {
            targets.0.remove(&self.target);
        }
    }

    pub(super) fn key(&self) -> &Key {
        &self.key
    }

    pub(super) fn is_transient(&self) -> bool {
        self.options.is_transient_from(&self.origin)
    }

    pub(super) fn unpack(&self) -> JobRecord {
        let detail =
            JobDetail { key: self.key.clone(), target: Target::clone(&self.target), options: self.options.clone() };
        JobRecord { detail: detail.into(), origin: self.origin.clone(), state: self.state.clone() }
    }
}

/// A row of triggers, less its job's key.
pub(super) struct PackedRow {
    pub(super) key: Key,
    schedule: Schedule,
    named_zone: Option<Zone>,
    start_time: Option<When>,
    pub(super) options: Sparse<TriggerOptions>,
    origin: Origin,
    zone: Zone,
    pub(super) progress: Progress,
    pub(super) state: Sparse<TriggerState>,
}

impl PackedRow {
    pub(super) fn new(TriggerRecord { trigger, origin, zone, progress, state }: TriggerRecord) -> Self {
        let Trigger { key, job: _, schedule, zone: named_zone, start_time, options } = Arc::unwrap_or_clone(trigger);
        Self { key, schedule, named_zone, start_time, options, origin, zone, progress, state }
    }

    pub(super) fn unpack(&self, job: &Key) -> TriggerRecord {
        let trigger = Trigger {
            key: self.key.clone(),
            job: job.clone(),
            schedule: self.schedule.clone(),
            zone: self.named_zone,
            start_time: self.start_time,
            options: self.options.clone(),
        };
        let Self { zone, progress, .. } = *self;
        TriggerRecord {
            trigger: trigger.into(),
            origin: self.origin.clone(),
            zone,
            progress,
            state: self.state.clone(),
        }
    }
}
