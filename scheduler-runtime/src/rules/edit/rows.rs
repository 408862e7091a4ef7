//! What happens to a row's slots when it is held, released, redefined or removed. Every edit goes through here.

use std::sync::Arc;
use std::time::Duration;

use crate::Result;
use crate::model::stored::{Role, TriggerRecord, TriggerState};
use crate::model::{Reason, Schedule};
use crate::rules::Draft;
use crate::rules::claim::is_spent;
use crate::rules::effects::one_slot;

/// Whether a timetable moves this row and claims take its slots.
pub(in crate::rules) fn follows_schedule(row: &TriggerRecord) -> bool {
    matches!(row.state.role, Role::Schedule | Role::Owed)
}

fn has_slot_by_now(draft: &Draft<'_>, row: &TriggerRecord) -> bool {
    follows_schedule(row) && row.progress.next.is_some_and(|slot| slot <= draft.now)
}

/// Passes over the slots up to now, and records them as skipped.
pub(in crate::rules) fn skip_owed(draft: &mut Draft<'_>, row: &mut TriggerRecord, reason: Reason) -> Result<()> {
    if has_slot_by_now(draft, row) {
        let now = draft.now;
        let (progress, slots) = draft.ask(row, |timetable| timetable.skip_through(&row.progress, now))?;
        slots.into_iter().for_each(|slots| draft.record_skipped(row, slots, reason));
        row.progress = progress;
        row.state.waited = None;
    }
    Ok(())
}

/// Moves the slots that are due to a row of their own, under the old definition, so that the new one can start clean.
pub(super) fn set_owed_aside(draft: &mut Draft<'_>, row: &TriggerRecord) {
    if !has_slot_by_now(draft, row) {
        return;
    }
    let end_is_inclusive = matches!(row.trigger.schedule, Schedule::Cron(_) | Schedule::DailyTimeInterval(_));
    let cut = draft.now + Duration::from_millis(u64::from(!end_is_inclusive));
    let mut trigger = (*row.trigger).clone();
    let end = trigger.options.end_time.map_or(cut, |end| end.resolve(row.zone).min(cut));
    trigger.options.end_time = Some(end.into());
    let (part, node, waited) = (draft.fresh_part(), row.state.node, row.state.waited);
    let state = TriggerState { part, role: Role::Owed, node, waited, ..TriggerState::default() };
    draft.put_row(TriggerRecord { trigger: Arc::new(trigger), state: state.into(), ..row.clone() });
}

/// Applies `change` to what holds a row back, and accounts for its slots. Returns `None` if the row is gone.
///
/// Nothing that came due under a hold is caught up. A pause keeps waiting attempts; any other hold drops them.
pub(super) fn change_holds(
    draft: &mut Draft<'_>,
    old: &TriggerRecord,
    change: impl FnOnce(&mut TriggerRecord),
) -> Result<Option<TriggerRecord>> {
    let mut row = old.clone();
    change(&mut row);
    let (before, after) = (old.hold(), row.hold());
    if before == after || row.state.role == Role::Watch {
        return Ok(Some(row));
    }
    let stopped = after.filter(|&hold| hold != Reason::Paused);
    if let (Role::Fire(_) | Role::Owed, Some(reason)) = (&row.state.role, stopped) {
        remove(draft, old, reason)?;
        return Ok(None);
    }
    if let Some(reason) = before.or(stopped) {
        let mut skipped = old.clone();
        skip_owed(draft, &mut skipped, reason)?;
        (row.progress, row.state.waited) = (skipped.progress, skipped.state.waited);
    }
    if stopped.is_some() {
        row.state.marks.clear();
        // The retry that it may be waiting for is dropped, and would never report back.
        if row.state.awaiting.take().is_some() {
            let now = draft.now;
            row.progress = draft.ask(old, |timetable| timetable.after_run(&old.progress, now))?;
        }
    }
    Ok(Some(row))
}

/// Deletes a row, and records what it still owed.
pub(in crate::rules) fn remove(draft: &mut Draft<'_>, row: &TriggerRecord, reason: Reason) -> Result<()> {
    match &row.state.role {
        Role::Fire(fire) => draft.record_skipped(row, one_slot(fire.slot), reason),
        _ if row.state.retired.is_some() => {}
        // All of its slots have been due, even if the clock has stepped back since.
        Role::Owed => {
            let end = row.trigger.options.end_time.map_or(draft.now, |end| end.resolve(row.zone));
            let (_, slots) = draft.ask(row, |timetable| timetable.skip_through(&row.progress, end))?;
            slots.into_iter().for_each(|slots| draft.record_skipped(row, slots, row.hold().unwrap_or(reason)));
        }
        _ => skip_owed(draft, &mut row.clone(), row.hold().unwrap_or(reason))?,
    }
    draft.delete_row(row);
    Ok(())
}

/// Writes a row's new progress and state, or deletes it if it is spent.
pub(in crate::rules) fn advance_or_drop(draft: &mut Draft<'_>, row: TriggerRecord) {
    if row.is_finished() {
        draft.effects.announce_finalized(&row);
    }
    if is_spent(&row) { draft.delete_row(&row) } else { draft.advance_row(row) }
}

/// Writes a row whose definition, lane or tags may have changed, or deletes it if it is spent.
pub(super) fn put_or_drop(draft: &mut Draft<'_>, row: TriggerRecord) {
    if is_spent(&row) && row.state.suspended.is_none() {
        draft.effects.announce_finalized(&row);
        draft.delete_row(&row);
    } else {
        draft.put_row(row);
    }
}
