//! Finding the instants that a pattern matches: `time_of_day` and `days` work on wall-clock readings, and this file
//! carries their answers across a zone's clock changes.

mod days;
mod time_of_day;

use jiff::civil::Date;

use crate::Zone;
use crate::civil::{self, DAY, FIRST_SECOND, LAST_SECOND};
use crate::pattern::{ALL_HOURS, Pattern};

/// Which days a trigger's calendar includes.
type Calendar<'a> = &'a dyn Fn(Date) -> bool;

/// More than any two UTC offsets differ by.
const WIDEST_CLOCK_CHANGE: i64 = 3 * DAY;

impl Pattern<'_> {
    #[inline]
    pub fn next_fire(self, after: i64, zone: Zone, calendar: Option<Calendar<'_>>) -> Option<i64> {
        let once_per_reading = self.sets.hours != ALL_HOURS;
        let mut from = after.saturating_add(1).max(FIRST_SECOND);
        while from <= LAST_SECOND {
            let period = zone.period_at(from);
            let offset = i64::from(period.offset);
            let mut reading = from + offset;
            if once_per_reading {
                // Going on from where the clock stood before it changed takes in a gap and leaves out a repeat.
                let first_unseen = period.start.saturating_add(period.previous_offset.into());
                if from == period.start || reading < first_unseen {
                    reading = first_unseen;
                }
            }
            let fire = self.next_reading(reading, calendar).map(|reading| (reading - offset).max(period.start));
            if fire.is_some_and(|fire| fire < period.end) {
                return fire.filter(|&fire| fire <= LAST_SECOND);
            }
            from = resume_at(from, period.end, fire)?;
        }
        None
    }

    pub fn matches(self, second: i64, zone: Zone) -> bool {
        if !(FIRST_SECOND..=LAST_SECOND).contains(&second) {
            return false;
        }
        let (day, time) = civil::split(second + i64::from(zone.offset_at(second)));
        self.sets.matches_time(time) && self.matches_day(day)
    }

    pub fn next_mismatch(self, mut from: i64, zone: Zone) -> Option<i64> {
        while (FIRST_SECOND..=LAST_SECOND).contains(&from) {
            let period = zone.period_at(from);
            let offset = i64::from(period.offset);
            let mismatch = self.next_mismatched_reading(from + offset).map(|reading| reading - offset);
            if mismatch.is_some_and(|mismatch| mismatch < period.end) {
                return mismatch;
            }
            from = resume_at(from, period.end, mismatch)?;
        }
        Some(from)
    }

    /// The first matching reading at or after `from`.
    #[inline]
    fn next_reading(self, from: i64, calendar: Option<Calendar<'_>>) -> Option<i64> {
        let (today, time) = civil::split(from);
        let later_today = self.sets.next_time(time);
        let earliest = today + i64::from(later_today.is_none());
        let day = match calendar {
            None => self.next_day(earliest)?,
            Some(calendar) => self.next_day_with(earliest, calendar)?,
        };
        let time = later_today.filter(|_| day == today).or_else(|| self.sets.first_time())?;
        Some(day * DAY + i64::from(time))
    }

    /// The first reading at or after `from` that does not match.
    fn next_mismatched_reading(self, from: i64) -> Option<i64> {
        let (today, time) = civil::split(from);
        if !self.matches_day(today) {
            return Some(from);
        }
        if let Some(time) = self.sets.next_mismatched_time(time) {
            return Some(today * DAY + i64::from(time));
        }
        let tomorrow = today + 1;
        match self.sets.next_mismatched_time(0) {
            Some(time) if self.matches_day(tomorrow) => Some(tomorrow * DAY + i64::from(time)),
            _ => Some(self.next_mismatched_day(tomorrow)? * DAY),
        }
    }
}

/// Where to search on when nothing lies between `from` and the clock change at `change`. `beyond` is the answer that
/// would have held had the clock not changed.
fn resume_at(from: i64, change: i64, beyond: Option<i64>) -> Option<i64> {
    let may_rewind_past_from = change.saturating_sub(from) <= WIDEST_CLOCK_CHANGE;
    if may_rewind_past_from { Some(change) } else { Some(change.max(beyond? - WIDEST_CLOCK_CHANGE)) }
}
