//! The answers in `vectors/` come from Quartz 2.3.2 and a brute-force model; where Quartz is wrong, from the model.

use std::time::Duration;

use scheduler_runtime::model::stored::Progress;
use scheduler_runtime::model::{
    Calendar, CalendarInterval, Cron, DailyTimeInterval, Day, Exclusion, Moment, Schedule, Trigger, Zone,
};
use scheduler_runtime::rules::timetable::Timetable;
use scheduler_runtime::rules::validate;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::support::{THRESHOLD, at};

fn optional<T: DeserializeOwned>(value: &Value, key: &str) -> Option<T> {
    value.get(key).filter(|field| !field.is_null()).map(|field| T::deserialize(field).unwrap())
}

fn field<T: DeserializeOwned>(value: &Value, key: &str) -> T {
    optional(value, key).unwrap_or_else(|| panic!("no {key} in {value}"))
}

fn schedule(spec: &Value) -> Schedule {
    match field::<String>(spec, "kind").as_str() {
        "cron" => field::<Cron>(spec, "cron").into(),
        "calendarInterval" => serde_json::from_value::<CalendarInterval>(spec.clone()).unwrap().into(),
        "dailyTimeInterval" => {
            let all_day = DailyTimeInterval::new(field(spec, "interval"), field(spec, "unit"));
            let opens = optional(spec, "startTimeOfDay").unwrap_or(all_day.start_time_of_day);
            let closes = optional(spec, "endTimeOfDay").unwrap_or(all_day.end_time_of_day);
            all_day.between(opens, closes).on(optional(spec, "daysOfWeek").unwrap_or(Day::ALL.to_vec())).into()
        }
        "simple" => {
            let unit = match field::<String>(spec, "unit").as_str() {
                "millisecond" => 1,
                "second" => 1000,
                "minute" => 60_000,
                "hour" => 3_600_000,
                other => panic!("unknown unit {other}"),
            };
            Schedule::FixedRate(Duration::from_millis(unit * field::<u64>(spec, "interval")))
        }
        other => panic!("unknown kind {other}"),
    }
}

fn calendar(spec: &Value) -> Calendar {
    let month_day = |text: &String| (text[..2].parse().unwrap(), text[3..].parse().unwrap());
    let link = match field::<String>(spec, "kind").as_str() {
        "annual" => Calendar::annual(field::<Vec<String>>(spec, "days").iter().map(month_day)),
        "monthly" => Exclusion::Monthly(field(spec, "days")).into(),
        "weekly" => Exclusion::Weekly(field(spec, "daysOfWeek")).into(),
        "holiday" => Exclusion::Holiday(field(spec, "dates")).into(),
        "cron" => Calendar::cron(field(spec, "cron")),
        "daily" => {
            let invert = optional(spec, "invert").unwrap_or(false);
            Exclusion::Daily { from: field(spec, "from"), to: field(spec, "to"), invert }.into()
        }
        other => panic!("unknown calendar {other}"),
    };
    Calendar { zone: optional(spec, "zone"), base: spec.get("base").map(|base| Box::new(calendar(base))), ..link }
}

/// Puts each vector's trigger, stored at its start, to `check`, which returns what is wrong.
fn each_vector(lines: &str, expected_count: usize, check: impl Fn(&Value, &Timetable<'_>, Progress) -> Option<String>) {
    assert_eq!(lines.lines().count(), expected_count);
    let failures: Vec<_> = (lines.lines().filter_map(|line| {
        let vector: Value = serde_json::from_str(line).unwrap();
        let spec = &vector["trigger"];
        let start = at(&field::<String>(spec, "start"));
        let mut trigger = Trigger::new("vector", schedule(spec)).start_time(start);
        trigger.options.end_time = optional(spec, "end");
        trigger.options.repeat_count = optional::<i64>(spec, "repeatCount").and_then(|count| count.try_into().ok());
        trigger.options.misfire_instruction = optional(&vector, "instruction").unwrap_or_default();
        let calendar = spec.get("calendar").map(calendar);
        if let Err(error) = validate::trigger(&trigger).and(calendar.as_ref().map_or(Ok(()), validate::calendar)) {
            return Some(format!("{line}\n  refused: {error}"));
        }
        let zone = optional(spec, "zone").unwrap_or(Zone::utc());
        let timetable = Timetable::new(&trigger, zone, calendar.as_ref()).unwrap();
        check(&vector, &timetable, timetable.begin(start, THRESHOLD)).map(|wrong| format!("{line}\n  {wrong}"))
    }))
    .collect();
    assert!(
        failures.is_empty(),
        "{} vectors fail, among them:\n{}",
        failures.len(),
        failures[..failures.len().min(8)].join("\n")
    );
}

fn check_next(vector: &Value, timetable: &Timetable<'_>, progress: Progress) -> Option<String> {
    let fires: Vec<_> = timetable.fires(progress).take(8).collect();
    (fires != field::<Vec<Moment>>(vector, "next")).then(|| format!("fires at {fires:?}"))
}

#[test]
fn triggers_and_calendars() {
    each_vector(include_str!("vectors/triggers.jsonl"), 1032, check_next);
}

#[test]
fn intervals_across_clock_changes() {
    each_vector(include_str!("vectors/triggers-dst.jsonl"), 100, check_next);
}

#[test]
fn triggers_that_quartz_gets_wrong() {
    each_vector(include_str!("vectors/trigger-faults.jsonl"), 30, check_next);
}

#[test]
fn misfires() {
    // Few enough that steps of several years do not reach the last year there is.
    const ENDLESS: usize = 1000;
    each_vector(include_str!("vectors/misfire.jsonl"), 298, |vector, timetable, begun| {
        let late = (0..field(vector, "fired")).fold(begun, |progress, _: u32| timetable.advance(&progress));
        if late.due != optional(vector, "due") {
            return Some(format!("was due at {:?}", late.due));
        }
        let (progress, _) = timetable.misfire(&late, field(vector, "now"), THRESHOLD);
        let limit: Option<usize> = optional(vector, "remainingFires");
        let remaining = timetable.fires(progress).take(limit.map_or(ENDLESS, |limit| limit + 1)).count();
        if remaining != limit.unwrap_or(ENDLESS) {
            return Some(format!("has {remaining} fires left"));
        }
        check_next(vector, timetable, progress)
    });
}
