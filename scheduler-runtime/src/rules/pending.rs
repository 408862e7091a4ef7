//! Single fires that wait in the store: run now, reruns, retries, recoveries, and what `after` and `startup` queue.

use super::Draft;
use crate::model::stored::{Fire, FireDetail, Incarnation, JobRecord, Progress, Role, TriggerRecord, TriggerState};
use crate::model::{FireId, Moment, Scope};

/// The nodes that run `job` each on their own.
pub(super) fn nodes_for(draft: &mut Draft<'_>, job: &JobRecord) -> Vec<Incarnation> {
    let serves = |application| job.origin.application().is_none_or(|owner| owner == application);
    let nodes = draft.nodes().iter().filter(|node| !node.dead && serves(&node.application));
    nodes.map(|node| node.incarnation).collect()
}

/// Where a new slot of `job` runs: anywhere once, or on each node.
pub(super) fn places_for(draft: &mut Draft<'_>, job: &JobRecord) -> Vec<Option<Incarnation>> {
    match job.detail.options.scope {
        Scope::Cluster => vec![None],
        Scope::Node => nodes_for(draft, job).into_iter().map(Some).collect(),
    }
}

/// The first attempt at a slot that no schedule foresaw.
pub(super) fn first_attempt(draft: &mut Draft<'_>, source: &TriggerRecord, slot: Moment, detail: FireDetail) -> Fire {
    let id = draft.env.fire_id(&source.trigger, slot, draft.fresh_part());
    Fire { id, slot, attempt: 1, previous: source.progress.previous, next: None, detail: detail.into() }
}

/// Queues `fire` for `due`, as a row that stems from `source` and is paused if that is.
pub(super) fn queue(
    draft: &mut Draft<'_>,
    source: &TriggerRecord,
    fire: Fire,
    due: Moment,
    node: Option<Incarnation>,
) -> FireId {
    let id = fire.id;
    let progress = unscheduled_progress(draft.now, Some(fire.slot), Some(due));
    let (part, paused) = (draft.fresh_part(), source.state.paused.clone());
    let state = TriggerState { part, role: Role::Fire(fire), node, paused, ..TriggerState::default() };
    draft.put_row(TriggerRecord { progress, state: state.into(), ..source.clone() });
    id
}

/// The progress of a row that no timetable moves.
pub(super) fn unscheduled_progress(now: Moment, next: Option<Moment>, due: Option<Moment>) -> Progress {
    Progress { next, due, ..Progress::idle(now) }
}
