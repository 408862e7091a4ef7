//! `expectSuccessWithin`: a row that each success pushes ahead, so that it comes due only when there has been none.

use std::sync::Arc;

use super::{Draft, pending};
use crate::model::stored::{JobRecord, Progress, Role, RowId, TriggerRecord, TriggerState};
use crate::model::{Key, Moment, Schedule, Trigger, Zone};

fn watch_id(job: &Key) -> RowId {
    RowId { key: Key::new("OVERDUE", job.as_str()), part: 1 }
}

/// Makes, changes or removes the watch on `job`, as its definition asks.
pub(super) fn keep_watch(draft: &mut Draft<'_>, job: &JobRecord) {
    let id = watch_id(job.key());
    let old = draft.row(id.clone());
    let Some(window) = job.detail.options.expect_success_within.filter(|_| job.suspension().is_none()) else {
        old.iter().for_each(|old| draft.delete_row(old));
        return;
    };
    let trigger = Trigger::new(id.key, Schedule::FixedRate(window)).for_job(job.key());
    let mut progress = old.as_ref().map_or(Progress::idle(draft.now), |old| old.progress);
    if old.is_none_or(|old| *old.trigger != trigger) {
        let due = Some(progress.previous.unwrap_or(progress.anchor) + window);
        (progress.next, progress.due, progress.used) = (due, due, 0);
    }
    let state = TriggerState { part: id.part, role: Role::Watch, ..TriggerState::default() }.into();
    draft.put_row(TriggerRecord {
        trigger: Arc::new(trigger),
        origin: job.origin.clone(),
        zone: Zone::utc(),
        progress,
        state,
    });
}

pub(super) fn note_success(draft: &mut Draft<'_>, job: &Key, ended: Moment) {
    let Some(mut row) = draft.row(watch_id(job)) else { return };
    let Schedule::FixedRate(window) = row.trigger.schedule else { return };
    let due = Some(ended + window);
    row.progress = pending::unscheduled_progress(row.progress.anchor, due, due);
    row.progress.previous = Some(ended);
    draft.advance_row(row);
}

/// Whether the job that this watch is on has gone without success for too long.
pub(crate) fn is_overdue(watch: &TriggerRecord, now: Moment) -> bool {
    watch.progress.used > 0 || watch.progress.due.is_some_and(|due| due <= now)
}
