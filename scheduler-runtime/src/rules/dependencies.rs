//! `after` triggers: one mark for each listed job, and one fire for each full set.

use super::edit::rows;
use super::effects::one_slot;
use super::{Draft, pending, validate};
use crate::model::stored::{FireDetail, Tag, TriggerRecord, TriggerSelect, Upstream};
use crate::model::{Condition, HistoryEntry, Key, Outcome, Reason, Schedule};
use crate::{Error, Result};

/// Tells the triggers that list a job how the final attempt at one of its slots ended.
pub(super) fn mark(draft: &mut Draft<'_>, entry: &HistoryEntry) {
    let succeeded = entry.outcome == Outcome::Succeeded;
    if !(succeeded || entry.outcome.is_failure()) || !draft.anybody_follows() {
        return;
    }
    for mut row in draft.rows(TriggerSelect::Tag(Tag::Follows(entry.job.clone()))) {
        let Schedule::After(after) = row.trigger.schedule.clone() else { continue };
        if row.state.ended || row.hold().is_some_and(|hold| hold != Reason::Paused) {
            continue;
        }
        // The latest end speaks for a job: a success does not outlive the failure that follows it.
        if after.when == Condition::Completion || succeeded == (after.when == Condition::Success) {
            let upstream = Upstream {
                outcome: entry.outcome,
                scheduled_time: entry.scheduled_time,
                result: entry.detail.result.clone(),
                error: entry.detail.message.clone(),
            };
            row.state.marks.insert(entry.job.clone(), upstream);
        } else if row.state.marks.remove(&entry.job).is_none() {
            continue;
        }
        if row.state.marks.len() == after.jobs.len() {
            let upstream = std::mem::take(&mut row.state.marks);
            fire(draft, &mut row, FireDetail { upstream, ..FireDetail::default() });
        }
        rows::advance_or_drop(draft, row);
    }
}

fn fire(draft: &mut Draft<'_>, row: &mut TriggerRecord, detail: FireDetail) {
    let slot = draft.now + row.trigger.options.initial_delay.unwrap_or_default();
    // A node that lacks a custom calendar cannot tell, and a run too many is the lesser surprise than a silent gap.
    let admitted = draft.ask(row, |timetable| timetable.admits(slot)).unwrap_or(true);
    if let Some(reason) = row.hold().or((!admitted).then_some(Reason::Excluded)) {
        draft.record_skipped(row, one_slot(slot), reason);
        return;
    }
    let Some(job) = draft.job(&row.trigger.job) else { return };
    for node in pending::places_for(draft, &job) {
        let fire = pending::first_attempt(draft, row, slot, detail.clone());
        pending::queue(draft, row, fire, slot, node);
    }
    row.progress.previous = Some(slot);
    row.progress.used = row.progress.used.saturating_add(1);
    if row.trigger.options.repeat_count.is_some_and(|repeats| row.progress.used > repeats) {
        row.state.ended = true;
    }
}

/// Refuses a cycle. Only one through a job in `followers`, which have just been given `after` triggers, can be new.
pub(super) fn refuse_cycles<'k>(draft: &mut Draft<'_>, followers: impl Iterator<Item = &'k Key>) -> Result<()> {
    let followed = followers.filter(|&job| !draft.rows(TriggerSelect::Tag(Tag::Follows(job.clone()))).is_empty());
    if followed.count() == 0 {
        return Ok(());
    }
    let rows = draft.rows(TriggerSelect::Tag(Tag::Follower));
    let live = rows.iter().filter(|row| row.state.retired.is_none()).map(|row| &*row.trigger);
    let Some(cycle) = validate::cycle(live) else { return Ok(()) };
    let path = cycle.iter().map(Key::as_str).collect::<Vec<_>>().join(" → ");
    Err(Error::invalid(format_args!("these jobs would wait for each other for ever: {path}")).with_field("after"))
}
