//! Cron expressions as schedules and as calendars.
//!
//! Asking an expression about UTC asks it about bare wall-clock readings, with no clock changes in the way.

use jiff::civil;

use super::filter::Filter;
use super::series::Run;
use super::wall::{self, DAY, Millis, SECOND};
use crate::model::{Cron, Zone};

/// More turns than a day has minutes. A day that is still undecided then counts as included.
const TURNS_FOR_A_DAY: usize = 1500;

/// The last second before `time`: an expression answers with what comes strictly after a second.
fn second_before(time: Millis) -> i64 {
    (time - 1).div_euclid(SECOND)
}

fn first_reading_from(cron: &Cron, reading: Millis) -> Option<Millis> {
    Some(cron.next_after_second(second_before(reading), Zone::utc())? * SECOND)
}

fn midnight_reading(date: civil::Date) -> Millis {
    wall::instant(Zone::utc(), date.into())
}

/// The first slot at or after `time`.
#[inline]
pub(super) fn first_from(cron: &Cron, zone: Zone, time: Millis, filter: &Filter<'_>) -> Option<Millis> {
    let includes = |date| includes_day(cron, zone, date, filter);
    Some(cron.next_after_second_with(second_before(time), zone, &includes)? * SECOND)
}

/// Whether a day marked `C` can settle on `date`: the calendar includes one of the expression's times on it.
fn includes_day(cron: &Cron, zone: Zone, date: civil::Date, filter: &Filter<'_>) -> bool {
    // Every matching day has the same times, so any one of them lists them.
    let Some(sample) = first_reading_from(cron, 0).map(|first| first - first.rem_euclid(DAY)) else { return false };
    let mut from = 0;
    for _ in 0..TURNS_FOR_A_DAY {
        let next = first_reading_from(cron, sample + from).map(|reading| reading - sample);
        let Some(time) = next.filter(|time| *time < DAY) else { return false };
        let slot = wall::instant(zone, wall::reading(Zone::utc(), midnight_reading(date) + time));
        let verdict = filter.verdict(slot);
        if !verdict.excluded {
            return true;
        }
        from = time + wall::steady_until(zone, slot, verdict.until.min(slot + DAY)) - slot;
    }
    true
}

/// Whether the expression, as a schedule, has slots on `date`.
pub(super) fn fires_on(cron: &Cron, zone: Zone, date: civil::Date, filter: &Filter<'_>) -> bool {
    let (midnight, includes) = (midnight_reading(date), |date| includes_day(cron, zone, date, filter));
    cron.next_after_second_with(second_before(midnight), Zone::utc(), &includes)
        .is_some_and(|second| second * SECOND < midnight + DAY)
}

/// The slot at `first`, with those that follow it second by second.
pub(super) fn run_at(cron: &Cron, zone: Zone, first: Millis) -> Run {
    if cron.uses_calendar() || !cron.matches_second(first / SECOND + 1, zone) {
        return Run::single(first);
    }
    let mismatch =
        cron.next_non_matching_second(first / SECOND + 1, zone).map_or(Millis::MAX, |second| second * SECOND);
    // What a repeated hour holds is the expression's to say.
    Run { first, step: SECOND, limit: wall::steady_until(zone, first, mismatch.min(first + DAY)) - 1 }
}

/// Whether the expression, as a calendar, excludes anything on `date`.
pub(super) fn lists(cron: &Cron, date: civil::Date) -> bool {
    let midnight = midnight_reading(date);
    first_reading_from(cron, midnight).is_some_and(|reading| reading < midnight + DAY)
}

/// Whether the expression matches `reading`, and the reading at which that changes, if it ever does.
pub(super) fn stretch(cron: &Cron, reading: Millis) -> (bool, Option<Millis>) {
    let second = reading.div_euclid(SECOND);
    let matches = cron.matches_second(second, Zone::utc());
    let change = if matches {
        cron.next_non_matching_second(second, Zone::utc())
    } else {
        cron.next_after_second(second, Zone::utc())
    };
    (matches, change.map(|second| second * SECOND))
}
