//! Where a trigger stands after an edit.

use super::{Timetable, with_used};
use crate::model::stored::Progress;
use crate::model::{Moment, Schedule, Trigger, Zone};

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
    /// The progress once the trigger has changed from `old`: its first slot strictly after `now` and after `previous`.
    ///
    /// Phase and count are kept if the schedule, the start and the initial delay are. The slots up to `now` are the
    /// caller's to keep, also one that still waits for its jitter or for the calendar.
    pub fn rescheduled(&self, old: &Trigger, old_zone: Zone, progress: &Progress, now: Moment) -> Progress {
        let from = progress.previous.map_or(now, |previous| previous.max(now)).as_millis() + 1;
        if same_phase(old, self.trigger) {
            // What the caller keeps will fire too, so it comes off the count.
            let counts = self.options.repeat_count.is_some() || self.is_one_shot();
            let kept = if counts { self.skip_through(progress, now).1.map_or(0, |slots| slots.count) } else { 0 };
            let anchor = self.anchor_in_new_zone(progress, old_zone);
            return self.seek(Progress { anchor, ..with_used(*progress, kept) }, from);
        }
        let fresh = |anchor| Progress { previous: progress.previous, ..Progress::idle(anchor) };
        if self.stated_start().is_some() || self.options.initial_delay.is_some_and(|delay| !delay.is_zero()) {
            self.join_at(fresh(self.origin(now)), from)
        } else {
            self.seek(fresh(self.origin_after_change(now)), from)
        }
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

    /// Where a changed schedule with no start begins. From `now`, an interval would spend a slot on the change itself.
    fn origin_after_change(&self, now: Moment) -> Moment {
        match self.trigger.schedule {
            Schedule::FixedRate(step) | Schedule::FixedDelay(step) => now + step,
            _ => now,
        }
    }
}
