//! Against the `cron` crate, on the syntax that both have and away from clock changes.

use chrono::{DateTime, FixedOffset};
use cron::{Schedule, TimeUnitSpec};
use fastrand::Rng;
use jiff::Timestamp;
use scheduler_cron::{Cron, FieldSets};

use crate::{fires, zone};

fn field(random: &mut Rng, min: u32, max: u32) -> String {
    let (low, step) = (random.u32(min..=max), random.u32(1..=(max - min).min(20)));
    let high = random.u32(low..=max);
    match random.u8(..7) {
        0 => format!("{low}"),
        1 => format!("{low},{high}"),
        2 => format!("{low}-{high}"),
        3 => format!("{low}-{high}/{step}"),
        4 => format!("*/{step}"),
        _ => "*".to_owned(),
    }
}

fn expression(random: &mut Rng, day: Option<&str>, weekday: Option<&str>) -> String {
    let fields =
        [(0, 59, None), (0, 59, None), (0, 23, None), (1, 31, day), (1, 12, None), (1, 7, weekday), (1970, 2099, None)];
    fields.map(|(min, max, given)| given.map_or_else(|| field(random, min, max), str::to_owned)).join(" ")
}

fn field_sets(schedule: &Schedule) -> FieldSets {
    FieldSets {
        seconds: schedule.seconds().iter().collect(),
        minutes: schedule.minutes().iter().collect(),
        hours: schedule.hours().iter().collect(),
        days: schedule.days_of_month().iter().collect(),
        months: schedule.months().iter().collect(),
        weekdays: schedule.days_of_week().iter().collect(),
        years: schedule.years().iter().collect(),
    }
}

fn assert_same_fires(random: &mut Rng, ours: &Cron, theirs: &Schedule) {
    // The two differ in what they make of 2100 and beyond.
    const END: i64 = 4_102_000_000;
    let after = random.i64(0..4_000_000_000);
    let offset = FixedOffset::east_opt(19_800).expect("in range");
    let start = DateTime::from_timestamp(after, 0).expect("in range").with_timezone(&offset);
    let expected: Vec<_> =
        theirs.after(&start).take(10).map(|fire| fire.timestamp()).filter(|&fire| fire < END).collect();
    let found = fires(ours, zone("+05:30"), Timestamp::from_second(after).expect("in range")).take(10);
    assert_eq!(
        found.map(Timestamp::as_second).filter(|&fire| fire < END).collect::<Vec<_>>(),
        expected,
        "{ours} after {after}"
    );
}

#[test]
fn the_same_text_gives_the_same_fires() {
    let mut random = Rng::with_seed(6);
    for _ in 0..1000 {
        let (day, weekday) = if random.bool() { (Some("?"), None) } else { (None, Some("?")) };
        let text = expression(&mut random, day, weekday);
        assert_same_fires(&mut random, &crate::cron(&text), &text.parse().expect("shared syntax"));
    }
}

#[test]
fn a_schedule_converts_by_its_field_sets_and_survives_serde() {
    let mut random = Rng::with_seed(7);
    for _ in 0..1000 {
        let schedule: Schedule = expression(&mut random, None, None).parse().expect("shared syntax");
        let converted = Cron::from_field_sets(field_sets(&schedule)).expect("valid sets");
        let stored: Cron = serde_json::from_value(serde_json::json!(converted)).expect("its own text");
        assert_eq!(stored, converted);
        assert_same_fires(&mut random, &stored, &schedule);
    }
}

#[test]
fn converted_text_is_readable_and_bad_sets_are_refused() {
    let sets = |text: &str| field_sets(&text.parse().expect("valid"));
    let text =
        |sets| Cron::from_field_sets(sets).map(|cron| cron.to_string()).map_err(|error| error.message().to_owned());
    assert_eq!(text(sets("0 30 9 * * 2-6")).as_deref(), Ok("0 30 9 ? * MON-FRI"));
    assert_eq!(text(sets("0 0 0 13 * Fri 2030")).as_deref(), Ok("0 0 0 13 * +FRI 2030"));
    assert_eq!(text(sets("0 0 0 * * * 2100")), Err("the year set is empty or out of range".to_owned()));
    let bad = FieldSets { weekdays: vec![0], ..sets("* * * * * *") };
    assert_eq!(text(bad), Err("the day-of-week set is empty or out of range".to_owned()));
}
