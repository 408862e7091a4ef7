//! Each kind of schedule fires when it says, and never before.

use std::time::Duration;

use jiff::civil::{date, time};
use scheduler_runtime::model::stored::TriggerStatus;
use scheduler_runtime::prelude::*;
use scheduler_runtime::{CustomCalendar, register_calendar};

use crate::rig::*;

async fn starts_until(second: i64, trigger: Trigger) -> Vec<i64> {
    let rig = Rig::of(job("a"), trigger).await;
    rig.until(second).await;
    assert_eq!(rig.slots("a"), rig.starts("a"));
    rig.starts("a")
}

#[tokio::test]
async fn cron_fires_in_its_zone() {
    let trigger = cron("t", "0 30 9 * * ?").zone("Asia/Kolkata".parse().unwrap());
    assert_eq!(starts_until(2 * DAY, trigger).await, [4 * HOUR, DAY + 4 * HOUR]);
}

#[tokio::test]
async fn a_fixed_rate_has_a_start_a_delay_a_count_and_an_end() {
    assert_eq!(starts_until(30, every("t", 10)).await, [0, 10, 20, 30]);
    let counted = every("t", 10).start_time(at(5)).initial_delay(secs(2)).repeat_count(2);
    assert_eq!(starts_until(100, counted).await, [7, 17, 27]);
    assert_eq!(starts_until(100, every("t", 10).end_time(at(25))).await, [0, 10, 20]);
}

#[tokio::test]
async fn a_rate_counts_from_slots_and_a_delay_from_ends() {
    let rig = Rig::of(job("rate").data("takes", 3), every("rate", 10)).await;
    rig.add(job("delay").data("takes", 3), Trigger::new("delay", Schedule::FixedDelay(secs(10)))).await;
    rig.until(30).await;
    assert_eq!((rig.starts("rate"), rig.starts("delay")), (vec![0, 10, 20, 30], vec![0, 13, 26]));
}

#[tokio::test]
async fn a_single_fire_runs_once() {
    assert_eq!(starts_until(DAY, once("t", 90)).await, [90]);
    assert_eq!(starts_until(DAY, Trigger::new("t", Schedule::now())).await, [0]);
    let rig = Rig::of(job("late"), once("t", -HOUR)).await;
    rig.until(DAY).await;
    assert_eq!((rig.slots("late"), rig.starts("late")), (vec![-HOUR], vec![0]));
}

#[tokio::test]
async fn calendar_and_daily_intervals_follow_the_calendar() {
    let monthly = Trigger::new("t", Schedule::calendar_interval(1, Unit::Month));
    assert_eq!(starts_until(60 * DAY, monthly).await, [0, 31 * DAY, 59 * DAY]);
    let window = DailyTimeInterval::new(2, Unit::Hour).between(time(9, 0, 0, 0), time(11, 0, 0, 0)).on([Day::Wed]);
    assert_eq!(starts_until(7 * DAY, Trigger::new("t", window)).await, [DAY + 9 * HOUR, DAY + 11 * HOUR]);
}

#[tokio::test]
async fn nothing_starts_a_millisecond_early() {
    let rig = Rig::of(job("a"), once("t", 10)).await;
    rig.site.clock.advance(Duration::from_millis(9_999)).await;
    // Any edit makes the scheduler look at the store.
    rig.add(job("b"), Trigger::new("b", Schedule::now())).await;
    rig.site.clock.settle().await;
    assert_eq!(rig.site.calls("*").len(), 1);
    rig.site.clock.advance(Duration::from_millis(1)).await;
    assert_eq!(rig.starts("a"), [10]);
}

#[tokio::test]
async fn jitter_delays_each_fire_alike_and_leaves_the_slot() {
    let rig = Rig::of(job("a"), cron("t", "0 0 * * * ?").start_time(at(1)).jitter(secs(600))).await;
    rig.until(3 * HOUR + 600).await;
    assert_eq!(rig.slots("a"), [HOUR, 2 * HOUR, 3 * HOUR]);
    let late: Vec<_> = rig.site.calls("a").iter().map(|it| it.started.since(it.context.scheduled_time())).collect();
    assert!(late.iter().all(|it| *it == late[0] && !it.is_zero() && *it < secs(600)), "{late:?}");
}

#[tokio::test]
async fn a_calendar_removes_fires_and_a_change_to_it_takes_effect() {
    let rig = Rig::start().await;
    let weekend = Calendar::weekly([Day::Sat, Day::Sun]);
    rig.upsert_calendar("off", Calendar::holidays([date(2030, 1, 2)]).base(weekend)).await.unwrap();
    rig.add(job("a"), cron("t", "0 0 1 * * ?").calendar("off")).await;
    rig.until(4 * DAY).await;
    rig.upsert_calendar("off", Calendar::weekly([Day::Sat])).await.unwrap();
    rig.until(6 * DAY).await;
    assert_eq!(rig.starts("a"), [0, 2, 3, 5].map(|day| day * DAY + HOUR));
    assert!(rig.delete_calendar("off").await.is_err(), "it is in use");
    rig.unschedule("t").await.unwrap();
    assert!(rig.delete_calendar("off").await.unwrap());
}

#[derive(serde::Deserialize)]
struct Before {
    time: Moment,
}

impl CustomCalendar for Before {
    fn excluded_until(&self, time: Moment, _: Zone) -> Option<Moment> {
        (time < self.time).then_some(self.time)
    }
}
register_calendar!(Before);

#[tokio::test]
async fn a_file_can_name_a_custom_class() {
    let rig = Rig::with(|builder| {
        builder.config_text(
            "calendars: { late: { kind: custom, class: Before, properties: { time: '2030-01-01T00:00:25Z' } } }\n\
             jobDetails: { a: { targetMethod: work, fixedRate: 10s, calendar: late } }",
        )
    })
    .await;
    rig.until(40).await;
    assert_eq!(rig.starts("a"), [30, 40]);
}

#[tokio::test]
async fn what_is_disabled_is_listed_and_never_fires() {
    let rig = Rig::of(job("a").enabled(false), every("a", 10)).await;
    rig.add(job("b"), every("b", 10).enabled(false)).await;
    rig.add(job("c"), cron("c", "-")).await;
    rig.until(35).await;
    for key in ["a", "b", "c"] {
        assert_eq!(rig.trigger(key).await.unwrap().unwrap().status(), TriggerStatus::Disabled, "{key}");
    }
    rig.upsert_job(job("a")).await.unwrap();
    rig.until(40).await;
    assert_eq!(rig.starts("*"), [40]);
}

#[tokio::test]
async fn applying_the_same_definition_ten_times_fires_nothing() {
    let file = "jobDetails: { rate: { targetMethod: work, fixedRate: 1h }, single: { targetMethod: work, at: now } }";
    let site = Site::shared();
    for round in 0..10 {
        let scheduler = site.node(|builder| builder.config_text(file)).await;
        scheduler.upsert(job("api"), every("api", HOUR)).await.unwrap();
        assert!(scheduler.reload().await.unwrap().is_empty());
        site.until(60 * (round + 1)).await;
        scheduler.shutdown().await;
    }
    assert_eq!(site.starts("*"), [0, 0, 0]);
    site.node(|builder| builder.config_text(file)).await;
    site.until(HOUR).await;
    assert_eq!(
        [site.starts("rate"), site.starts("api"), site.starts("single")],
        [vec![0, HOUR], vec![0, HOUR], vec![0]]
    );
}
