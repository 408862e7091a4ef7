use std::sync::atomic::{AtomicUsize, Ordering};

use scheduler_runtime::model::{Calendar, Custom, Exclusion, Moment, Schedule, Trigger, Zone};
use scheduler_runtime::rules::timetable::{CustomCalendar, CustomSchedule, Timetable, custom_classes, has_class};
use scheduler_runtime::rules::validate;
use scheduler_runtime::{register_calendar, register_schedule};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Deserialize)]
struct Multiples {
    of_seconds: i64,
}
register_schedule!(Multiples);

impl CustomSchedule for Multiples {
    fn next_after(&self, after: Moment, _: Zone) -> Option<Moment> {
        Some(Moment::from_millis((after.as_seconds() / self.of_seconds + 1) * self.of_seconds * 1000))
    }
}

#[derive(Deserialize)]
struct Stuck;
register_schedule!(Stuck, "StuckSchedule");
register_calendar!(Stuck, "StuckCalendar");

impl CustomSchedule for Stuck {
    fn next_after(&self, after: Moment, _: Zone) -> Option<Moment> {
        Some(after)
    }
}

impl CustomCalendar for Stuck {
    fn excluded_until(&self, time: Moment, _: Zone) -> Option<Moment> {
        Some(time)
    }
}

#[derive(Deserialize)]
struct OddHours {
    broken: bool,
}
register_calendar!(OddHours);

impl CustomCalendar for OddHours {
    fn excluded_until(&self, time: Moment, zone: Zone) -> Option<Moment> {
        assert!(!self.broken, "a fault in the application's calendar");
        (time.in_zone(zone).hour() % 2 == 1).then(|| Moment::from_millis((time.as_seconds() / 3600 + 1) * 3_600_000))
    }
}

static BUILT: AtomicUsize = AtomicUsize::new(0);

struct Counted;
register_schedule!(Counted);

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        BUILT.fetch_add(1, Ordering::Relaxed);
        Ok(Self)
    }
}

impl CustomSchedule for Counted {
    fn next_after(&self, _: Moment, _: Zone) -> Option<Moment> {
        None
    }
}

fn definition(class: &str, properties: Value) -> Custom {
    Custom { class: class.into(), properties: serde_json::from_value(properties).unwrap() }
}

fn trigger(class: &str, properties: Value) -> Trigger {
    Trigger::new("test", Schedule::Custom(definition(class, properties).into()))
}

fn calendar(class: &str, properties: Value) -> Calendar {
    Exclusion::Custom(definition(class, properties)).into()
}

#[test]
fn custom_classes_fire_exclude_and_misfire() {
    let (trigger, calendar) =
        (trigger("Multiples", json!({"ofSeconds": "1800"})), calendar("OddHours", json!({"broken": false})));
    let timetable = under(&trigger, &calendar);
    let first = timetable.begin(at("2030-01-01T00:10"), THRESHOLD);
    assert_begins(timetable.fires(first), &["2030-01-01T00:30", "2030-01-01T02:00", "2030-01-01T02:30"]);
    let (catch_up, missed) = timetable.misfire(&first, at("2030-01-01T05:10"), THRESHOLD);
    assert_eq!(
        (catch_up.due, missed),
        (Some(at("2030-01-01T06:00")), slots("2030-01-01T02:00", "2030-01-01T04:30", 4))
    );
    assert_eq!(custom_classes(&trigger, Some(&calendar)), ["Multiples", "OddHours"]);
    assert!(has_class("OddHours") && has_class("Multiples") && !has_class("Stuck"));
}

#[test]
fn a_faulty_class_ends_its_trigger_and_nothing_else() {
    let now = at("2030-01-01T00:00");
    assert_all(plain(&trigger("Multiples", json!({"of_seconds": 0}))).upcoming(now), &[]);
    assert_all(plain(&trigger("StuckSchedule", json!({}))).upcoming(now), &[]);
    assert_all(under(&rate(HOUR), &calendar("OddHours", json!({"broken": true}))).upcoming(now), &[]);
    assert_all(under(&rate(MILLISECOND), &calendar("StuckCalendar", json!({}))).upcoming(now), &[]);
}

#[test]
fn an_instance_is_built_once() {
    let trigger = trigger("Counted", json!({}));
    (0..5).for_each(|_| drop(plain(&trigger)));
    assert_eq!(BUILT.load(Ordering::Relaxed), 1);
}

#[test]
fn unknown_classes_and_wrong_properties_are_refused() {
    let misspelt = trigger("Multiple", json!({}));
    let error = validate::trigger(&misspelt).unwrap_err();
    assert_eq!((error.field(), error.help()), (Some("custom"), Some("did you mean `Multiples`?")));
    assert!(Timetable::new(&misspelt, Zone::utc(), None).is_err());
    assert!(validate::trigger(&trigger("Multiples", json!({}))).unwrap_err().to_string().contains("of_seconds"));
    assert!(validate::trigger(&trigger("Multiples", json!({"of_seconds": 1, "extra": 1}))).is_err());
    assert!(validate::calendar(&weekends().base(calendar("Multiples", json!({"of_seconds": 1})))).is_err());
}
