//! Finds and counts the slots of a series that a calendar lets through.
//!
//! The two take turns: the series jumps to its next slot, the calendar to the end of what it excludes. Where a day
//! takes many turns, it is worked out once for all the days of the same [`Shape`].

use std::collections::HashMap;

use super::Slots;
use super::filter::Filter;
use super::series::{Run, Series};
use super::wall::{DAY, Millis, Shape};
use crate::model::Moment;

/// A search that has met nothing but exclusions gives up once it is past both of these.
const HORIZON: Millis = 36_525 * DAY;
const HORIZON_TURNS: u64 = 10_000;
/// Nothing is known about what a custom class will say next, so the questions put to it are limited.
const CUSTOM_TURNS: u64 = 1_000_000;
/// A day that takes this many turns is looked up by its shape.
const BUSY_DAY_TURNS: u32 = 12;

/// Every millisecond as a series, to search a calendar alone.
fn every_instant() -> Series<'static> {
    Series::Steps(Run::endless(Moment::MIN.as_millis(), 1))
}

/// The first instant from `from` to `to` that the calendar includes.
pub(super) fn first_included(filter: &Filter<'_>, from: Millis, to: Millis) -> Option<Millis> {
    first(every_instant(), filter, from, to)
}

/// The first slot from `from` to `to`, both inclusive.
#[inline]
pub(super) fn first(series: Series<'_>, filter: &Filter<'_>, from: Millis, to: Millis) -> Option<Millis> {
    if filter.is_empty() {
        return series.run_from(from, filter).map(|run| run.first).filter(|slot| *slot <= to);
    }
    Search { series, filter, first_only: true }.by_days(from, to).map(|found| found.first)
}

/// All slots from `from` to `to`, both inclusive.
pub(super) fn all(series: Series<'_>, filter: &Filter<'_>, from: Millis, to: Millis) -> Option<Slots> {
    Search { series, filter, first_only: false }.by_days(from, to).map(|Tally { first, last, count }| Slots {
        first: Moment::from_millis(first),
        last: Moment::from_millis(last),
        count,
    })
}

#[derive(Clone, Copy)]
struct Tally {
    first: Millis,
    last: Millis,
    count: u64,
}

impl Tally {
    fn shifted(self, by: Millis) -> Self {
        Self { first: self.first + by, last: self.last + by, ..self }
    }

    fn join(earlier: Option<Self>, later: Option<Self>) -> Option<Self> {
        match (earlier, later) {
            (Some(earlier), Some(later)) => {
                Some(Self { last: later.last, count: earlier.count + later.count, ..earlier })
            }
            _ => earlier.or(later),
        }
    }
}

/// What is known about the days met so far.
#[derive(Default)]
struct Days {
    wholly_excluded: HashMap<Shape, bool>,
    slots: HashMap<Shape, Option<Tally>>,
}

#[derive(Clone, Copy)]
struct Search<'a> {
    series: Series<'a>,
    filter: &'a Filter<'a>,
    first_only: bool,
}

impl Search<'_> {
    fn next_run(&self, found: Option<Tally>, from: Millis, to: Millis) -> Option<Run> {
        if from > to || (self.first_only && found.is_some()) {
            return None;
        }
        let run = self.series.run_from(from, self.filter).filter(|run| run.first <= to)?;
        Some(if self.first_only { run } else { self.series.lengthen(run) })
    }

    /// Takes as much of `run` as one verdict covers, and says where to go on.
    fn turn(&self, run: Run, to: Millis) -> (Option<Tally>, Millis) {
        let verdict = self.filter.verdict(run.first);
        let until = verdict.until.max(run.first + 1);
        if verdict.excluded {
            return (None, until);
        }
        let more = (run.limit.min(to).min(until - 1) - run.first) / run.step;
        let last = run.first + more * run.step;
        (Some(Tally { first: run.first, last, count: more.unsigned_abs() + 1 }), last + 1)
    }

    fn by_turns(&self, mut from: Millis, to: Millis) -> Option<Tally> {
        let mut found = None;
        while let Some(run) = self.next_run(found, from, to) {
            let (slots, next) = self.turn(run, to);
            (found, from) = (Tally::join(found, slots), next);
        }
        found
    }

    fn by_days(&self, mut from: Millis, to: Millis) -> Option<Tally> {
        let start = from;
        let is_custom = self.filter.has_custom() || matches!(self.series, Series::Custom(..));
        let is_arithmetic = self.filter.is_empty() && matches!(self.series, Series::Steps(_));
        let mut days: Option<Days> = None;
        let (mut found, mut turns) = (None, 0);
        // The day being walked, how many turns it has had, and what was found before it.
        let (mut midnight, mut turns_today, mut before) = (Millis::MIN, 0, None);
        while let Some(run) = self.next_run(found, from, to) {
            turns += 1;
            if is_custom && turns > CUSTOM_TURNS {
                tracing::warn!("a custom schedule or calendar was asked {CUSTOM_TURNS} times in a row; giving up");
                return found.map(|found| Tally { last: to, ..found });
            }
            if self.first_only && turns > HORIZON_TURNS && self.is_hopeless(start, run.first) {
                return None;
            }
            if run.first >= midnight + DAY {
                (midnight, turns_today, before) = (run.first - run.first.rem_euclid(DAY), 0, found);
            }
            turns_today += 1;
            if turns_today == BUSY_DAY_TURNS
                && midnight + DAY <= to
                && let Some(day) = self.whole_day(midnight, start, days.get_or_insert_default())
            {
                (found, from) = (Tally::join(before, day), midnight + DAY);
                continue;
            }
            let (slots, next) = self.turn(run, if is_arithmetic { to } else { to.min(midnight + DAY - 1) });
            (found, from) = (Tally::join(found, slots), next);
        }
        found
    }

    fn is_hopeless(&self, start: Millis, reached: Millis) -> bool {
        reached > start + HORIZON && self.filter.last_holiday().is_none_or(|holiday| reached > holiday + HORIZON)
    }

    /// The slots of a day, or `None` if the day began before the search did or has no known shape.
    fn whole_day(&self, midnight: Millis, start: Millis, days: &mut Days) -> Option<Option<Tally>> {
        let mut shape = (midnight >= start).then(|| self.filter.shape(midnight))??;
        let end = midnight + DAY - 1;
        let calendar_alone = Search { series: every_instant(), first_only: true, ..*self };
        if *days
            .wholly_excluded
            .entry(shape.clone())
            .or_insert_with(|| calendar_alone.by_turns(midnight, end).is_none())
        {
            return Some(None);
        }
        self.series.shape(midnight, self.filter, &mut shape)?;
        let day =
            days.slots.entry(shape).or_insert_with(|| self.by_turns(midnight, end).map(|day| day.shifted(-midnight)));
        Some(day.map(|day| day.shifted(midnight)))
    }
}
