//! Where a trigger stands after an edit.

use std::time::Duration;

use super::wall::{Millis, NEVER};
use super::{Timetable, jitter_of, search, series};
use crate::model::stored::{CatchUp, Progress};
use crate::model::{At, Moment, Schedule, Trigger, Zone};

/// Whether an edit from `a` to `b` leaves the next fire where it is.
///
/// The caller compares the zones that the two resolve to, and what their calendars hold.
pub fn same_timing(a: &Trigger, b: &Trigger) -> bool {
    let (ours, theirs) = (&*a.options, &*b.options);
    same_phase(a, b)
        && ours.end_time == theirs.end_time
        && ours.repeat_count == theirs.repeat_count
        && ours.calendar == theirs.calendar
        && ours.jitter.unwrap_or_default() == theirs.jitter.unwrap_or_default()
}

fn same_phase(a: &Trigger, b: &Trigger) -> bool {
    a.schedule == b.schedule
        && a.start_time == b.start_time
        && a.options.initial_delay.unwrap_or_default() == b.options.initial_delay.unwrap_or_default()
}

impl Timetable<'_> {
    /// The progress once the trigger has changed from `old`: its first fire strictly after `now` and after `previous`.
    ///
    /// Phase and count are kept if the schedule, the start and the initial delay are. A fire that is already due is
    /// the caller's to keep. One that only waits for its jitter or for the calendar is kept here.
    pub fn rescheduled(&self, old: &Trigger, old_zone: Zone, progress: &Progress, now: Moment) -> Progress {
        let after_previous = progress.previous.map_or(Millis::MIN, |previous| previous.as_millis() + 1);
        let from = after_previous.max(now.as_millis() + 1);
        let pending = progress.next.filter(|slot| *slot <= now);
        let waiting = pending.filter(|_| progress.due > Some(now));
        // The slots since this instant have come, but their jitter has not run out.
        let not_yet_due = pending
            .map_or(from, |slot| (now.as_millis() + 1 - jitter_of(old)).max(slot.as_millis()).max(after_previous));

        let keeps_phase = same_phase(old, self.trigger);
        let moved = if keeps_phase {
            self.seek(Progress { anchor: self.anchor_in_new_zone(progress, old_zone), ..*progress }, not_yet_due)
        } else {
            let fresh = Progress { previous: progress.previous, ..Progress::idle(self.new_origin(now, from)) };
            self.join_anew(fresh, from, waiting.filter(|_| progress.catch_up.is_none()))
        };
        if waiting.is_some()
            && progress.catch_up.is_some()
            && (keeps_phase || !self.is_one_shot())
            && let Some(at) = search::first_included(&self.filter, not_yet_due.max(from - self.jitter), NEVER - 1)
        {
            let due = Some(Moment::from_millis(at + self.jitter));
            return Progress { next: waiting, due, catch_up: Some(CatchUp::Deferred), ..moved };
        }
        // A jitter that shrank must not put a fire into the past.
        Progress { due: moved.due.map(|due| due.max(Moment::from_millis(now.as_millis() + 1))), ..moved }
    }

    /// A start without an offset moves with the zone, and takes the phase along.
    fn anchor_in_new_zone(&self, progress: &Progress, old_zone: Zone) -> Moment {
        match self.stated_start() {
            Some(start) if !(self.is_fixed_delay() && progress.previous.is_some()) => {
                let shift = start.resolve(self.zone).as_millis() - start.resolve(old_zone).as_millis();
                Moment::from_millis(progress.anchor.as_millis() + shift)
            }
            _ => progress.anchor,
        }
    }

    /// Where a changed schedule begins. Left at `now`, an interval would spend its first slot on the change itself.
    fn new_origin(&self, now: Moment, from: Millis) -> Moment {
        if self.has_own_origin() {
            return self.origin(now);
        }
        match self.trigger.schedule {
            Schedule::FixedRate(step) | Schedule::FixedDelay(step) => now + step,
            Schedule::At(At::Now) => Moment::from_millis(from),
            Schedule::CalendarInterval(every) => {
                now + Duration::from_millis(series::elapsed(every.interval, every.unit).unwrap_or(0).unsigned_abs())
            }
            _ => now,
        }
    }

    fn has_own_origin(&self) -> bool {
        self.stated_start().is_some() || self.options.initial_delay.is_some_and(|delay| !delay.is_zero())
    }

    /// Enters a changed schedule at `from`, or at the slot that is `waiting` for its jitter if that is still a slot.
    fn join_anew(&self, fresh: Progress, from: Millis, waiting: Option<Moment>) -> Progress {
        let join = |fresh, from| if self.has_own_origin() { self.join_at(fresh, from) } else { self.seek(fresh, from) };
        let has_phase =
            !matches!(self.trigger.schedule, Schedule::Cron(_) | Schedule::DailyTimeInterval(_) | Schedule::Custom(_));
        let kept = waiting.map(|slot| {
            let anchor = if has_phase || self.has_own_origin() { fresh.anchor } else { slot };
            join(Progress { anchor, ..fresh }, slot.as_millis())
        });
        kept.filter(|kept| kept.next == waiting).unwrap_or_else(|| join(fresh, from))
    }
}
