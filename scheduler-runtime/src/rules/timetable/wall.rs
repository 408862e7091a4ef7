//! Wall clocks. Inside the timetable an instant is a plain count of milliseconds, so that steps are plain arithmetic.

use jiff::civil;

use crate::model::{Moment, When, Zone};

/// Milliseconds since the Unix epoch, or a length of time in milliseconds.
pub(super) type Millis = i64;

pub(super) const SECOND: Millis = 1000;
pub(super) const MINUTE: Millis = 60 * SECOND;
pub(super) const HOUR: Millis = 60 * MINUTE;
pub(super) const DAY: Millis = 24 * HOUR;
/// Later than every slot. [`Moment`]'s arithmetic stops here, so nothing may fire at it.
pub(super) const NEVER: Millis = Moment::MAX.as_millis();

/// Rounded up, and short enough that sums of a few lengths and instants cannot overflow.
pub(super) fn length(duration: std::time::Duration) -> Millis {
    (Moment::MIN + duration).as_millis() - Moment::MIN.as_millis()
}

pub(super) fn whole_second(time: Millis) -> Millis {
    time - time.rem_euclid(SECOND)
}

pub(super) fn time_of_day(time: civil::Time) -> Millis {
    Millis::from(time.hour()) * HOUR
        + Millis::from(time.minute()) * MINUTE
        + Millis::from(time.second()) * SECOND
        + Millis::from(time.millisecond())
}

pub(super) fn reading(zone: Zone, time: Millis) -> civil::DateTime {
    Moment::from_millis(time).in_zone(zone)
}

/// A skipped time is the first instant after the gap, and a repeated one its first occurrence.
pub(super) fn instant(zone: Zone, reading: civil::DateTime) -> Millis {
    When::Local(reading).resolve(zone).as_millis()
}

pub(super) fn offset(zone: Zone, time: Millis) -> Millis {
    Millis::from(zone.offset_at(time.div_euclid(SECOND))) * SECOND
}

/// `until`, or the clock change before it. The two instants are at most a few days apart.
pub(super) fn steady_until(zone: Zone, from: Millis, until: Millis) -> Millis {
    if offset(zone, from) == offset(zone, until) {
        return until;
    }
    let change = zone.time_zone().following(Moment::from_millis(from).timestamp()).next();
    change.map_or(until, |change| change.timestamp().as_millisecond().min(until))
}

/// Everything that decides what happens within one UTC day. Two days with equal shapes have the same slots.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Shape(Vec<i64>);

impl Shape {
    pub(super) fn add(&mut self, fact: i64) {
        self.0.push(fact);
    }

    /// Adds how the clock of `zone` runs around the day at `midnight`, and which of the dates it shows are `marked`.
    pub(super) fn add_dates(&mut self, zone: Zone, midnight: Millis, marked: impl Fn(civil::Date) -> bool) {
        // A window that opened the day before, or a repeated hour that began then, reaches into this day.
        let (from, until) = (midnight - DAY - 2 * HOUR, midnight + DAY + 2 * HOUR);
        self.0.extend([offset(zone, from), steady_until(zone, from, until) - midnight, offset(zone, until)]);
        let dates = std::iter::successors(Some(reading(zone, from).date()), |date| date.tomorrow().ok());
        self.add(dates.take(4).fold(0, |marks, date| marks * 2 + i64::from(marked(date))));
    }
}
