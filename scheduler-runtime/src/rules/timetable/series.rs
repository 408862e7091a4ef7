//! The slots of each kind of schedule, before any end, count or calendar removes some.

use jiff::{Span, civil};

use super::cron;
use super::custom::BuiltSchedule;
use super::filter::Filter;
use super::wall::{self, DAY, HOUR, MINUTE, Millis, NEVER, SECOND, Shape};
use crate::model::{CalendarInterval, Cron, DailyTimeInterval, Unit, Zone};

/// Slots at equal steps from `first`, none later than `limit`.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) first: Millis,
    pub(super) step: Millis,
    pub(super) limit: Millis,
}

impl Run {
    pub(super) fn single(slot: Millis) -> Self {
        Self { first: slot, step: 1, limit: slot }
    }

    pub(super) fn endless(first: Millis, step: Millis) -> Self {
        Self { first, step: step.max(1), limit: NEVER - 1 }
    }

    /// The part that lies at or after `time`.
    pub(super) fn starting(self, time: Millis) -> Option<Self> {
        let first = if time <= self.first { self.first } else { time + (self.first - time).rem_euclid(self.step) };
        (first <= self.limit).then_some(Self { first, ..self })
    }
}

/// A schedule with its anchor and zone filled in.
#[derive(Clone, Copy)]
pub(super) enum Series<'a> {
    /// Something other than time fires the trigger.
    Empty,
    Steps(Run),
    Dates(Dates),
    Windows(&'a DailyTimeInterval, Zone),
    Cron(&'a Cron, Zone),
    Custom(&'a BuiltSchedule, Zone),
}

impl Series<'_> {
    /// The first slot at or after `time`, with as many of those after it as come at equal steps and are cheap to tell.
    #[inline]
    pub(super) fn run_from(&self, time: Millis, filter: &Filter<'_>) -> Option<Run> {
        match *self {
            Self::Empty => None,
            Self::Steps(run) => run.starting(time),
            Self::Dates(dates) => dates.first_from(time).map(Run::single),
            Self::Windows(daily, zone) => window_from(daily, zone, time),
            Self::Cron(expression, zone) => cron::first_from(expression, zone, time, filter).map(Run::single),
            Self::Custom(schedule, zone) => schedule.first_from(time, zone).map(Run::single),
        }
    }

    /// `run` with the further slots that are worth working out when all of them are to be counted.
    pub(super) fn lengthen(&self, run: Run) -> Run {
        match *self {
            Self::Cron(expression, zone) => cron::run_at(expression, zone, run.first),
            _ => run,
        }
    }

    /// Adds what decides the slots of the UTC day at `midnight`, or returns `None` if that cannot be told.
    pub(super) fn shape(&self, midnight: Millis, filter: &Filter<'_>, shape: &mut Shape) -> Option<()> {
        match *self {
            Self::Steps(run) if run.first <= midnight => shape.add((run.first - midnight).rem_euclid(run.step)),
            Self::Windows(daily, zone) => shape.add_dates(zone, midnight, |date| has_window(daily, date)),
            Self::Cron(expression, zone) => {
                shape.add_dates(zone, midnight, |date| cron::fires_on(expression, zone, date, filter));
            }
            _ => return None,
        }
        Some(())
    }
}

/// The length of `interval` units, if they are elapsed time.
pub(super) fn elapsed(interval: u32, unit: Unit) -> Option<Millis> {
    let unit = match unit {
        Unit::Second => SECOND,
        Unit::Minute => MINUTE,
        Unit::Hour => HOUR,
        Unit::Day | Unit::Week | Unit::Month | Unit::Year => return None,
    };
    Some(Millis::from(interval.max(1)) * unit)
}

fn has_window(daily: &DailyTimeInterval, date: civil::Date) -> bool {
    daily.days_of_week.contains(&date.weekday().into())
}

fn window_from(daily: &DailyTimeInterval, zone: Zone, time: Millis) -> Option<Run> {
    let step = elapsed(daily.interval, daily.unit).unwrap_or(2 * DAY);
    // A gap at midnight pushes the end of yesterday's window into today.
    let dates = std::iter::successors(wall::reading(zone, time).date().yesterday().ok(), |date| date.tomorrow().ok());
    dates.take(16).filter(|date| has_window(daily, *date)).find_map(|date| {
        let edge = |time| wall::instant(zone, date.to_datetime(time));
        Run { first: edge(daily.start_time_of_day), step, limit: edge(daily.end_time_of_day) }.starting(time)
    })
}

/// Days, weeks, months or years at one wall-clock time. Each is counted from the start, so the 31st does not drift.
#[derive(Clone, Copy)]
pub(super) struct Dates {
    pub(super) every: CalendarInterval,
    pub(super) zone: Zone,
    pub(super) anchor: Millis,
    /// The start as it was written, which differs from the clock's reading at `anchor` if a gap skipped it.
    pub(super) start: civil::DateTime,
}

impl Dates {
    fn first_from(&self, time: Millis) -> Option<Millis> {
        let interval = i64::from(self.every.interval.max(1));
        let (by_month, step) = match self.every.unit {
            Unit::Year => (true, interval * 12),
            Unit::Month => (true, interval),
            Unit::Week => (false, interval * 7),
            _ => (false, interval),
        };
        let passed = if by_month {
            let months = |time: civil::DateTime| i64::from(time.year()) * 12 + i64::from(time.month());
            months(wall::reading(self.zone, time)) - months(self.start)
        } else {
            (time - self.anchor) / DAY
        };
        for index in (passed / step - 1).max(0).. {
            let span = if by_month { Span::new().try_months(index * step) } else { Span::new().try_days(index * step) };
            let reading = self.start.checked_add(span.ok()?).ok()?;
            let slot = if index == 0 { self.anchor } else { wall::instant(self.zone, reading) };
            if slot >= NEVER {
                break;
            }
            if slot >= time
                && !(self.every.skip_day_if_hour_does_not_exist && wall::reading(self.zone, slot) != reading)
            {
                return Some(slot);
            }
        }
        None
    }
}
