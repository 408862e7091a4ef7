//! Adding, changing, retiring and deleting triggers, and the copies that nodes keep of some.

use std::sync::Arc;

use super::{not_found, ownership, pausing, rows};
use crate::model::stored::{Incarnation, JobRecord, Progress, Role, RowId, TriggerRecord, TriggerSelect};
use crate::model::{At, Event, Key, Origin, Reason, Schedule, Scope, Sparse, Trigger, Zone};
use crate::rules::timetable::{Timetable, same_timing};
use crate::rules::{Draft, pending};
use crate::{Error, Result};

/// What becomes of the schedule when a trigger that exists is stored again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::rules) enum Timing {
    /// Only a change moves the next fire. Nothing fires because of it, and what is due stays owed.
    Keep,
    /// The new trigger begins as if there had been none.
    Restart,
}

/// Stores a trigger, new or not. A pause carries over.
pub(in crate::rules) fn put(
    draft: &mut Draft<'_>,
    trigger: &Arc<Trigger>,
    origin: &Origin,
    timing: Timing,
) -> Result<()> {
    let old = draft.row(RowId::main(&trigger.key));
    let job = draft.job(&trigger.job).ok_or_else(|| not_found("job", &trigger.job).with_field("jobDetail"))?;
    check_references(draft, trigger, origin)?;
    let scheduled = || Event::TriggerScheduled { job: trigger.job.clone(), trigger: trigger.key.clone() };
    let zone = match (trigger.zone, &old) {
        (Some(zone), _) => zone,
        (None, Some(old)) if old.trigger.zone.is_none() => old.zone,
        (None, _) => draft.env.default_zone.clone()?,
    };
    let Some(old) = old else {
        draft.effects.announce(scheduled);
        return add(draft, trigger, origin, zone, &job);
    };
    ownership::check("trigger", &trigger.key, &old.origin, old.state.retired.is_some(), origin)?;
    if timing == Timing::Keep && old.trigger == *trigger && old.origin == *origin && old.state.retired.is_none() {
        return Ok(());
    }
    draft.effects.announce(scheduled);
    if old.trigger.job != trigger.job {
        draft.effects.changes.collect.push(old.trigger.job.clone());
    }
    let definition = Definition { trigger, origin, zone, job: &job, timing };
    for row in draft.rows(TriggerSelect::Key(trigger.key.clone())) {
        match row.state.role {
            Role::Schedule | Role::Template => redefine(draft, &row, &definition)?,
            Role::Fire(_) | Role::Owed if !trigger.is_enabled() => rows::remove(draft, &row, Reason::Disabled)?,
            _ => {}
        }
    }
    draft.row(old.id()).map_or(Ok(()), |row| fit_scope(draft, row, &job))
}

fn check_references(draft: &mut Draft<'_>, trigger: &Trigger, origin: &Origin) -> Result<()> {
    let unknown: Vec<_> = trigger.schedule.upstream().iter().filter(|job| draft.job(job).is_none()).collect();
    if let Some(name) = &trigger.options.calendar
        && draft.calendar(name).is_none()
    {
        return Err(not_found("calendar", name).with_field("calendar"));
    }
    if let Some(job) = unknown.first() {
        return Err(not_found("job", job).with_field("after"));
    }
    if !origin.is_declared() && trigger.schedule == Schedule::At(At::Startup) {
        return Err(Error::invalid("only a declared trigger can fire at `startup`")
            .with_field("at")
            .with_help("use `now`"));
    }
    Ok(())
}

fn add(draft: &mut Draft<'_>, trigger: &Arc<Trigger>, origin: &Origin, zone: Zone, job: &JobRecord) -> Result<()> {
    let progress = Progress::idle(draft.now);
    let mut row =
        TriggerRecord { trigger: trigger.clone(), origin: origin.clone(), zone, progress, state: Sparse::default() };
    row.progress = begin(draft, &row)?;
    let (paused, suspended) = (pausing::inherited(draft, trigger, job), job.suspension());
    if paused.is_some() || suspended.is_some() {
        (row.state.paused, row.state.suspended) = (paused, suspended);
    }
    refuse_if_it_never_fires(&row)?;
    if job.detail.options.scope == Scope::Node {
        row.state.role = Role::Template;
        for node in pending::nodes_for(draft, job) {
            draft.put_row(copy_for(&row, node, row.progress));
        }
    }
    draft.put_row(row);
    Ok(())
}

fn begin(draft: &mut Draft<'_>, row: &TriggerRecord) -> Result<Progress> {
    let (now, threshold) = (draft.now, draft.env.misfire_threshold);
    draft.ask(row, |timetable| timetable.begin(now, threshold))
}

fn refuse_if_it_never_fires(row: &TriggerRecord) -> Result<()> {
    if !row.origin.is_declared() && row.is_finished() {
        let error = Error::invalid(format_args!("the trigger `{}` would never fire", row.trigger.key));
        return Err(error.with_help("look at its schedule, its end time and its calendar"));
    }
    Ok(())
}

struct Definition<'a> {
    trigger: &'a Arc<Trigger>,
    origin: &'a Origin,
    zone: Zone,
    job: &'a JobRecord,
    timing: Timing,
}

fn redefine(draft: &mut Draft<'_>, old: &TriggerRecord, new: &Definition<'_>) -> Result<()> {
    let with_new_holds = |row: &mut TriggerRecord| {
        (row.trigger, row.origin) = (new.trigger.clone(), new.origin.clone());
        (row.state.retired, row.state.suspended) = (None, new.job.suspension());
    };
    let Some(mut row) = rows::change_holds(draft, old, with_new_holds)? else { return Ok(()) };
    // A retry that it waits for may go with the old job and never report back, so the delay counts from now.
    if old.trigger.job != new.trigger.job && row.state.awaiting.take().is_some() {
        let now = draft.now;
        row.progress = draft.ask(old, |timetable| timetable.after_run(&old.progress, now))?;
    }
    row.zone = new.zone;
    let moved = !same_timing(&old.trigger, new.trigger)
        || old.zone != new.zone
        || old.trigger.options.calendar != new.trigger.options.calendar;
    // Whoever moves a single fire through the API means that fire, not a second one.
    let moves_single_fire = moved && !new.origin.is_declared() && matches!(new.trigger.schedule, Schedule::At(_));
    let mut before = TriggerRecord { progress: row.progress, ..old.clone() };
    if new.timing == Timing::Restart || moves_single_fire {
        rows::skip_owed(draft, &mut before, old.hold().unwrap_or(Reason::Removed))?;
        restart(draft, &mut row)?;
    } else if moved {
        reschedule(draft, &mut row, before)?;
        refuse_if_it_never_fires(&row)?;
    }
    rows::put_or_drop(draft, row);
    Ok(())
}

fn restart(draft: &mut Draft<'_>, row: &mut TriggerRecord) -> Result<()> {
    let previous = row.progress.previous;
    row.progress = begin(draft, row)?;
    // A repeating schedule does not take a slot that the old one has already run.
    if let Some(taken) = previous.filter(|&taken| row.progress.next.is_some_and(|next| next <= taken))
        && !matches!(row.trigger.schedule, Schedule::At(_))
    {
        row.progress = draft.ask(row, |timetable| timetable.skip_through(&row.progress, taken).0)?;
    }
    row.progress.previous = previous;
    let state = &mut *row.state;
    (state.ended, state.awaiting, state.waited) = (false, None, None);
    state.marks.clear();
    refuse_if_it_never_fires(row)
}

/// Moves `row` to its first fire from now. `before` is the same row under its old definition.
pub(super) fn reschedule(draft: &mut Draft<'_>, row: &mut TriggerRecord, mut before: TriggerRecord) -> Result<()> {
    match before.hold() {
        Some(hold) => rows::skip_owed(draft, &mut before, hold)?,
        None => rows::set_owed_aside(draft, &before),
    }
    if row.state.ended && before.trigger.schedule == row.trigger.schedule {
        return Ok(());
    }
    let now = draft.now;
    let moved = |timetable: &Timetable<'_>| timetable.rescheduled(&before.trigger, before.zone, &before.progress, now);
    row.progress = draft.ask(row, moved)?;
    let (schedule, state) = (&row.trigger.schedule, &mut *row.state);
    (state.ended, state.waited) = (false, None);
    let same_condition =
        matches!((&before.trigger.schedule, schedule), (Schedule::After(a), Schedule::After(b)) if a.when == b.when);
    state.marks.retain(|job, _| same_condition && schedule.upstream().contains(job));
    if state.awaiting.is_some() && matches!(schedule, Schedule::FixedDelay(_)) {
        (row.progress.next, row.progress.due) = (None, None);
    } else {
        state.awaiting = None;
    }
    Ok(())
}

/// Turns a trigger's own row into a template with a copy for each node, or back, as the job's scope asks.
pub(super) fn fit_scope(draft: &mut Draft<'_>, mut row: TriggerRecord, job: &JobRecord) -> Result<()> {
    match (job.detail.options.scope, &row.state.role) {
        (Scope::Node, Role::Schedule) => {
            rows::skip_owed(draft, &mut row, Reason::Removed)?;
            row.progress = from_now(draft, &row)?;
            (row.state.role, row.state.awaiting) = (Role::Template, None);
            for node in pending::nodes_for(draft, job) {
                draft.put_row(copy_for(&row, node, row.progress));
            }
        }
        (Scope::Cluster, Role::Template) => {
            for copy in draft.rows(TriggerSelect::Key(row.trigger.key.clone())) {
                if copy.state.node.is_some() {
                    rows::remove(draft, &copy, Reason::Removed)?;
                }
            }
            row.progress = from_now(draft, &row)?;
            row.state.role = Role::Schedule;
        }
        _ => return Ok(()),
    }
    rows::put_or_drop(draft, row);
    Ok(())
}

fn from_now(draft: &mut Draft<'_>, row: &TriggerRecord) -> Result<Progress> {
    let now = draft.now;
    draft.ask(row, |timetable| match row.state.awaiting {
        Some(_) => timetable.after_run(&row.progress, now),
        None => timetable.skip_through(&row.progress, now).0,
    })
}

fn copy_for(template: &TriggerRecord, node: Incarnation, progress: Progress) -> TriggerRecord {
    let mut copy = TriggerRecord { progress, ..template.clone() };
    let state = &mut *copy.state;
    (state.part, state.node, state.role) = (node.0, Some(node), Role::Schedule);
    copy
}

/// Gives a node that has just joined its own copy of `template`. It owes nothing from before it was there.
pub(in crate::rules) fn copy_to_newcomer(
    draft: &mut Draft<'_>,
    template: &TriggerRecord,
    node: Incarnation,
) -> Result<()> {
    let counts_from_start = template.trigger.start_time.is_none()
        && matches!(template.trigger.schedule, Schedule::FixedRate(_) | Schedule::FixedDelay(_));
    let progress = if counts_from_start { begin(draft, template)? } else { from_now(draft, template)? };
    draft.put_row(copy_for(template, node, progress));
    Ok(())
}

/// Keeps a trigger that is no longer declared, so that declaring it again restores it.
pub(in crate::rules) fn retire(draft: &mut Draft<'_>, key: &Key) -> Result<()> {
    let now = draft.now;
    for old in draft.rows(TriggerSelect::Key(key.clone())) {
        announce_removed(draft, &old);
        if let Some(row) = rows::change_holds(draft, &old, |row| row.state.retired = row.state.retired.or(Some(now)))? {
            draft.put_row(row);
        }
    }
    Ok(())
}

/// Deletes a trigger, and the attempts that wait in its name.
pub(in crate::rules) fn delete(draft: &mut Draft<'_>, key: &Key) -> Result<()> {
    for row in draft.rows(TriggerSelect::Key(key.clone())) {
        announce_removed(draft, &row);
        rows::remove(draft, &row, Reason::Removed)?;
    }
    Ok(())
}

pub(super) fn announce_removed(draft: &mut Draft<'_>, row: &TriggerRecord) {
    if row.is_main() && row.state.retired.is_none() {
        draft
            .effects
            .announce(|| Event::TriggerUnscheduled { job: row.trigger.job.clone(), trigger: row.trigger.key.clone() });
    }
}
