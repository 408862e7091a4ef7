//! Random Quartz expressions with their meaning worked out the slow way, from `jiff`'s dates and offsets alone.

use std::collections::BTreeSet;

use fastrand::Rng;
use jiff::civil::{Date, DateTime, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

type DayTest = Box<dyn Fn(Date) -> bool>;

pub struct Model {
    pub text: String,
    seconds: BTreeSet<i8>,
    minutes: BTreeSet<i8>,
    hours: BTreeSet<i8>,
    months: BTreeSet<i8>,
    day: DayTest,
}

impl Model {
    /// Any day fields, at one or two times a day.
    pub fn with_any_days(random: &mut Rng) -> Self {
        let (months_text, months) = field(random, 1, 12);
        let (day_text, weekday_text, day) = day_fields(random);
        let (minute, hour) = (random.i8(0..60), random.i8(0..24));
        let text = format!("0 {minute} {hour} {day_text} {months_text} {weekday_text}");
        Self { text, seconds: [0].into(), minutes: [minute].into(), hours: [hour].into(), months, day }
    }

    /// Any time fields, on every day or on just `date`.
    pub fn with_any_times(random: &mut Rng, date: Date, only_whole_minutes: bool) -> Self {
        let (seconds_text, seconds) = if only_whole_minutes { ("0".into(), [0].into()) } else { field(random, 0, 59) };
        let ((minutes_text, minutes), (hours_text, hours)) = (field(random, 0, 59), field(random, 0, 23));
        let (dates, day): (_, DayTest) = match random.bool() {
            true => ("* * ?".to_owned(), Box::new(|_| true)),
            false => (format!("{} {} ? {}", date.day(), date.month(), date.year()), Box::new(move |day| day == date)),
        };
        let text = format!("{seconds_text} {minutes_text} {hours_text} {dates}");
        Self { text, seconds, minutes, hours, months: (1..=12).collect(), day }
    }

    pub fn matches_date(&self, date: Date) -> bool {
        self.months.contains(&date.month()) && (self.day)(date)
    }

    pub fn matches(&self, time: DateTime) -> bool {
        self.hours.contains(&time.hour())
            && self.minutes.contains(&time.minute())
            && self.seconds.contains(&time.second())
            && self.matches_date(time.date())
    }

    /// Watches the clock every `tick` seconds, and returns the fires in `(start, end]`.
    pub fn fires(&self, zone: &TimeZone, start: i64, end: i64, tick: i64) -> Vec<i64> {
        let mut latest_seen = reading(zone, start);
        let mut fired = Vec::new();
        for now in (start + tick..=end).step_by(tick as usize) {
            let shown = reading(zone, now);
            let mut fires = self.hours.len() == 24 && self.matches(shown);
            while self.hours.len() < 24 && latest_seen < shown {
                latest_seen += jiff::SignedDuration::from_secs(tick);
                fires |= self.matches(latest_seen);
            }
            fired.extend(fires.then_some(now));
        }
        fired
    }
}

pub fn reading(zone: &TimeZone, second: i64) -> DateTime {
    zone.to_datetime(Timestamp::from_second(second).expect("in range"))
}

/// A list of values, ranges (which may wrap) and steps.
fn field(random: &mut Rng, min: i8, max: i8) -> (String, BTreeSet<i8>) {
    if random.u8(..3) == 0 {
        return ("*".to_owned(), (min..=max).collect());
    }
    let (mut items, mut values) = (Vec::new(), BTreeSet::new());
    for _ in 0..random.u8(1..4) {
        let (a, b, n) = (random.i8(min..=max), random.i8(min..=max), random.usize(1..=max as usize));
        let (text, first, last, step) = match random.u8(..5) {
            0 => (format!("{a}"), a, a, 1),
            1 => (format!("{a}-{b}"), a, b, 1),
            2 => (format!("{a}-{b}/{n}"), a, b, n),
            3 => (format!("{a}/{n}"), a, max, n),
            _ => (format!("*/{n}"), min, max, n),
        };
        let round = (first..=max).chain(min..first).take_while(|&value| value != last).chain([last]);
        values.extend(round.step_by(step));
        items.push(text);
    }
    (items.join(","), values)
}

fn day_fields(random: &mut Rng) -> (String, String, DayTest) {
    let number = |date: Date| date.weekday().to_sunday_one_offset();
    let (day, back, weekday, nth) = (random.i8(1..=31), random.i8(1..=30), random.i8(1..=7), random.i8(1..=5));
    let by_date = |text: String, test: DayTest| (text, "?".to_owned(), test);
    let by_weekday = |text: String, test: DayTest| ("?".to_owned(), text, test);
    match random.u8(..8) {
        0 => {
            let (text, days) = field(random, 1, 31);
            by_date(text, Box::new(move |date| days.contains(&date.day())))
        }
        1 => by_date(format!("L-{back}"), Box::new(move |date| date.day() == date.days_in_month() - back)),
        2 => by_date(format!("{day}W"), Box::new(move |date| is_weekday_nearest(date, day))),
        3 => by_date(format!("L-{back}W"), Box::new(move |date| is_weekday_nearest(date, date.days_in_month() - back))),
        4 => by_date(
            format!("LW,{day}"),
            Box::new(move |date| date.day() == day || is_weekday_nearest(date, date.days_in_month())),
        ),
        5 => {
            let (text, weekdays) = field(random, 1, 7);
            by_weekday(text, Box::new(move |date| weekdays.contains(&number(date))))
        }
        6 => by_weekday(
            format!("{weekday}L"),
            Box::new(move |date| number(date) == weekday && (date + 7.days()).month() != date.month()),
        ),
        _ => by_weekday(
            format!("{weekday}#{nth}"),
            Box::new(move |date| number(date) == weekday && (date.day() + 6) / 7 == nth),
        ),
    }
}

fn is_weekday_nearest(date: Date, target: i8) -> bool {
    if !(1..=date.days_in_month()).contains(&target) || (date.day() - target).abs() > 3 {
        return false;
    }
    let is_weekday = |day: &i8| {
        !matches!(jiff::civil::date(date.year(), date.month(), *day).weekday(), Weekday::Saturday | Weekday::Sunday)
    };
    (1..=date.days_in_month()).filter(is_weekday).min_by_key(|day| (day - target).abs()) == Some(date.day())
}
