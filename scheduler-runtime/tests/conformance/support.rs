use std::time::Duration;

use scheduler_runtime::model::{Calendar, Cron, Day, Moment, Schedule, Trigger, When, Zone};
use scheduler_runtime::rules::timetable::{Slots, Timetable};

pub const THRESHOLD: Duration = Duration::from_secs(60);
pub const MILLISECOND: Duration = Duration::from_millis(1);
pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3600);

/// A time without an offset is in UTC.
pub fn at(text: &str) -> Moment {
    text.parse::<When>().unwrap().resolve(Zone::utc())
}

pub fn zone(name: &str) -> Zone {
    name.parse().unwrap()
}

pub fn cron(expression: &str) -> Trigger {
    Trigger::new("test", Schedule::cron(expression).unwrap())
}

pub fn rate(step: Duration) -> Trigger {
    Trigger::new("test", Schedule::FixedRate(step))
}

pub fn weekends() -> Calendar {
    Calendar::weekly([Day::Sat, Day::Sun])
}

pub fn cron_calendar(expression: &str) -> Calendar {
    Calendar::cron(Cron::parse(expression).unwrap())
}

/// In UTC, with no calendar.
pub fn plain(trigger: &Trigger) -> Timetable<'_> {
    Timetable::new(trigger, Zone::utc(), None).unwrap()
}

/// In UTC.
pub fn under<'a>(trigger: &'a Trigger, calendar: &'a Calendar) -> Timetable<'a> {
    Timetable::new(trigger, Zone::utc(), Some(calendar)).unwrap()
}

pub fn slots(first: &str, last: &str, count: u64) -> Option<Slots> {
    Some(Slots { first: at(first), last: at(last), count })
}

#[track_caller]
pub fn assert_begins(fires: impl Iterator<Item = Moment>, expected: &[&str]) {
    assert_all(fires.take(expected.len()), expected);
}

#[track_caller]
pub fn assert_all(fires: impl Iterator<Item = Moment>, expected: &[&str]) {
    let expected: Vec<_> = expected.iter().map(|text| at(text)).collect();
    assert_eq!(fires.take(expected.len() + 1).collect::<Vec<_>>(), expected);
}
