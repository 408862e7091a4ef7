//! What becomes of a row that is due: it runs, waits, is skipped, or has misfired.

use std::sync::Arc;

use hashbrown::HashMap;
use smol_str::SmolStr;

use super::effects::one_slot;
use super::timetable::{Slots, Timetable};
use super::{Effects, Env};
use crate::model::stored::{
    Fence, Fire, Gate, Incarnation, Interrupt, JobRecord, Limits, Progress, Role, Run, TriggerRecord, TriggerWrite,
};
use crate::model::{Calendar, Concurrency, Event, Moment, Outcome, Reason, Schedule, Sparse, WhenBusy};

/// One node's claim of some due rows, at one instant.
pub(crate) struct Claim<'a> {
    pub(crate) env: &'a Env,
    pub(crate) now: Moment,
    pub(crate) node: Incarnation,
    pub(crate) calendars: &'a HashMap<SmolStr, Arc<Calendar>>,
    pub(crate) effects: Effects,
}

/// A slot that asks to run. Nothing about its row is written until the store has answered.
pub(crate) struct Bid {
    row: TriggerRecord,
    slot: Moment,
    /// The row's progress once the slot is taken.
    advanced: Progress,
    missed: Option<Slots>,
}

impl Bid {
    /// Whether its row has been refused before.
    pub(crate) fn has_waited(&self) -> bool {
        self.row.state.waited.is_some()
    }
}

impl Claim<'_> {
    fn timetable<'r>(&'r self, row: &'r TriggerRecord) -> crate::Result<Timetable<'r>> {
        let calendar = row.trigger.options.calendar.as_ref().and_then(|name| self.calendars.get(name));
        Timetable::new(&row.trigger, row.zone, calendar.map(|calendar| &**calendar))
    }

    /// Judges a due row. If it has a slot to run now, the result is what to ask the store to admit.
    pub(crate) fn bid(&mut self, mut row: TriggerRecord, job: &JobRecord) -> Option<(Bid, Run, Limits)> {
        let (fire, advanced, missed) = match &row.state.role {
            Role::Fire(fire) => (fire.clone(), Progress { next: None, due: None, ..row.progress }, None),
            Role::Watch => {
                self.report_overdue(row, job);
                return None;
            }
            Role::Schedule | Role::Owed | Role::Template => {
                let judged = self.timetable(&row).map(|timetable| {
                    let is_owed = matches!(row.state.role, Role::Owed);
                    let progress = if is_owed { row.progress } else { timetable.under_calendar(row.progress) };
                    let (progress, missed) = timetable.misfire(&progress, self.now, self.env.misfire_threshold);
                    let slot = progress.next.filter(|_| progress.due.is_some_and(|due| due <= self.now));
                    (progress, missed, slot.map(|slot| (slot, timetable.advance(&progress))))
                });
                match judged {
                    Ok((_, missed, Some((slot, advanced)))) => {
                        let id = self.env.fire_id(&row.trigger, slot, row.state.node.map_or(0, |node| node.0));
                        let (previous, next) = (row.progress.previous, advanced.next);
                        (Fire { id, slot, attempt: 1, previous, next, detail: Sparse::default() }, advanced, missed)
                    }
                    Ok((progress, missed, None)) => {
                        self.effects.wake_behind(&row, None);
                        self.move_on(row, progress, missed);
                        return None;
                    }
                    Err(error) => {
                        tracing::error!(trigger = %row.trigger.key, %error, "this node cannot work out the schedule");
                        // Out of the way until the next sweep, with its progress untouched.
                        row.state.parked = Some(Gate::Trigger(row.trigger.key.clone(), row.state.node));
                        self.effects.changes.triggers.push(TriggerWrite::Advance(row));
                        return None;
                    }
                }
            }
        };
        let slot = fire.slot;
        let run = Run {
            fence: Fence::default(),
            node: self.node,
            instance_id: self.env.instance_id.clone(),
            started: self.now,
            trigger: row.trigger.clone(),
            origin: row.origin.clone(),
            zone: row.zone,
            fire,
            pinned: row.state.node.is_some(),
            interrupt: None,
        };
        Some((Bid { row, slot, advanced, missed }, run, self.limits(job)))
    }

    fn limits(&self, job: &JobRecord) -> Limits {
        let group = self.env.group_limits.get(job.key().group()).copied();
        match job.detail.options.concurrent {
            Concurrency::Forbidden => Limits { job: Some(1), trigger: None, group },
            Concurrency::Limit(limit) => Limits { job: Some(limit.get()), trigger: None, group },
            Concurrency::PerTrigger => Limits { job: None, trigger: Some(1), group },
            Concurrency::Unlimited => Limits { job: None, trigger: None, group },
        }
    }

    /// The store has admitted the bid's run.
    pub(crate) fn admitted(&mut self, Bid { mut row, advanced, missed, .. }: Bid, run: &Run) {
        if matches!((&row.trigger.schedule, &row.state.role), (Schedule::FixedDelay(_), Role::Schedule)) {
            row.state.awaiting = Some(run.fire.id);
        }
        // The job has a run now, and its completion collects it.
        self.write(row, advanced, missed);
    }

    /// The store has refused the bid's run at `gate`. Returns whether the oldest run there should make way.
    pub(crate) fn refused(
        &mut self,
        Bid { mut row, slot, advanced, missed }: Bid,
        job: &JobRecord,
        gate: &Gate,
    ) -> bool {
        self.effects.wake_behind(&row, Some(gate));
        // A slot that has already been claimed once is never dropped, and pushes nobody out.
        let is_repeat = matches!(&row.state.role, Role::Fire(fire) if fire.attempt > 1);
        let (when_busy, reason) = match gate {
            Gate::Group(_) => (WhenBusy::Wait, Reason::GroupFull),
            _ if is_repeat => (WhenBusy::Wait, Reason::Busy),
            _ => (job.detail.options.when_busy, Reason::Busy),
        };
        if when_busy == WhenBusy::Skip {
            self.effects.record_unrun(&row, one_slot(slot), Outcome::Skipped, reason, self.env, self.now);
            let progress = match (&row.trigger.schedule, &row.state.role) {
                (Schedule::FixedDelay(_), Role::Schedule) => {
                    self.timetable(&row).map_or(advanced, |timetable| timetable.after_run(&advanced, self.now))
                }
                _ => advanced,
            };
            self.move_on(row, progress, missed);
        } else {
            row.state.parked = Some(gate.clone());
            row.state.waited = Some(reason);
            self.effects.changes.triggers.push(TriggerWrite::Advance(row));
        }
        when_busy == WhenBusy::Replace
    }

    /// Asks the oldest run at `gate` that has not been asked yet to stop. `runs` is in the order of fences.
    ///
    /// A fire that `has_waited` has asked before, and asks no second run while the first is winding down.
    pub(crate) fn make_way(&mut self, gate: &Gate, has_waited: bool, runs: &mut [Run]) {
        if has_waited && runs.iter().any(|run| run.interrupt.is_some() && run.gates().contains(gate)) {
            return;
        }
        if let Some(run) = runs.iter_mut().find(|run| run.gates().contains(gate) && run.interrupt.is_none()) {
            run.interrupt = Some(Interrupt::Replaced);
            self.effects.changes.interrupts.push((run.fence, Interrupt::Replaced));
        }
    }

    /// Moves a row on without a run.
    fn move_on(&mut self, row: TriggerRecord, progress: Progress, missed: Option<Slots>) {
        let job = row.trigger.job.clone();
        if self.write(row, progress, missed) {
            self.effects.changes.collect.push(job);
        }
    }

    /// Returns whether the row was spent, and so is deleted.
    fn write(&mut self, mut row: TriggerRecord, progress: Progress, missed: Option<Slots>) -> bool {
        if let Some(slots) = missed {
            let reason = row.state.waited.unwrap_or(Reason::Misfired);
            self.effects.record_unrun(&row, slots, Outcome::Missed, reason, self.env, self.now);
        }
        row.progress = progress;
        // A row that is still behind is so because it waited.
        if row.state.waited.is_some() && progress.due.is_none_or(|due| due > self.now) {
            row.state.waited = None;
        }
        row.state.shrink();
        if row.is_finished() {
            self.effects.announce_finalized(&row);
        }
        let spent = is_spent(&row);
        let write = if spent { TriggerWrite::Delete(row.id()) } else { TriggerWrite::Advance(row) };
        self.effects.changes.triggers.push(write);
        spent
    }

    fn report_overdue(&mut self, mut row: TriggerRecord, job: &JobRecord) {
        let last_success = row.progress.previous;
        self.effects.events.push(Event::JobOverdue { job: job.key().clone(), last_success });
        let next = job.detail.options.expect_success_within.map(|window| self.now + window);
        row.progress = Progress { next, due: next, used: row.progress.used.saturating_add(1), ..row.progress };
        self.effects.changes.triggers.push(TriggerWrite::Advance(row));
    }
}

/// Whether a row has nothing more to do and need not be remembered. A declared trigger stays, to stay finished.
pub(super) fn is_spent(row: &TriggerRecord) -> bool {
    match row.state.role {
        Role::Fire(_) | Role::Owed => row.progress.next.is_none(),
        Role::Schedule | Role::Template => row.is_main() && !row.origin.is_declared() && row.is_finished(),
        Role::Watch => false,
    }
}
