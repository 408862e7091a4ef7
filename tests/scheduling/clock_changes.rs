//! Summer time, stalls, and a wall clock that steps.

use scheduler_runtime::model::Reason;
use scheduler_runtime::prelude::*;

use crate::rig::*;

#[tokio::test]
async fn a_year_in_dublin_has_one_run_for_each_day() {
    let dublin: Zone = "Europe/Dublin".parse().unwrap();
    // 01:30 is skipped in March and comes twice in October.
    let rig = Rig::of(job("a"), cron("t", "0 30 1 * * ?").zone(dublin)).await;
    rig.until(365 * DAY).await;
    let times: Vec<_> = rig.site.calls("a").iter().map(|call| call.started.in_zone(dublin)).collect();
    assert_eq!(times.iter().map(|time| time.day_of_year()).collect::<Vec<_>>(), (1..=365).collect::<Vec<_>>());
    let moved: Vec<_> = times.iter().filter(|time| (time.hour(), time.minute()) != (1, 30)).collect();
    assert_eq!(moved.iter().map(|time| time.date().to_string()).collect::<Vec<_>>(), ["2030-03-31"]);
    let starts = rig.starts("a");
    assert_eq!([starts[0] % DAY, starts[180] % DAY, starts[364] % DAY], [5400, 1800, 5400]);
}

#[tokio::test]
async fn two_days_lost_at_a_one_second_rate_are_one_record() {
    for asleep in [false, true] {
        let rig = Rig::of(job("a"), every("t", 1)).await;
        rig.until(2).await;
        if asleep {
            rig.site.clock.set(at(2 * DAY + 2))
        } else {
            rig.site.clock.jump(secs(2 * DAY))
        }
        rig.until(2 * DAY + 4).await;
        assert_eq!(rig.starts("a"), [0, 1, 2, 2 * DAY + 3, 2 * DAY + 4]);
        assert_eq!(rig.unrun("a", Outcome::Missed).await, [(3, 2 * DAY as u64, Reason::Misfired)]);
    }
}

#[tokio::test]
async fn a_step_forward_is_noticed_at_once() {
    let rig = Rig::of(job("a"), once("t", HOUR)).await;
    rig.until(1).await;
    rig.site.clock.set(at(HOUR + 5));
    rig.site.clock.advance(secs(1)).await;
    assert_eq!(rig.starts("a"), [HOUR + 5]);
}

#[tokio::test]
async fn after_a_step_back_no_slot_runs_twice_or_early() {
    let rig = Rig::of(job("rate"), every("rate", 60)).await;
    rig.add(job("cron"), cron("cron", "30 * * * * ?")).await;
    rig.until(130).await;
    rig.site.clock.set(at(10));
    rig.until(240).await;
    assert_eq!((rig.starts("rate"), rig.starts("cron")), (vec![0, 60, 120, 180, 240], vec![30, 90, 150, 210]));
}

#[tokio::test]
async fn editing_a_trigger_after_a_step_back_repeats_no_slot() {
    let rig = Rig::of(job("a"), cron("t", "30 * * * * ?")).await;
    rig.until(100).await;
    rig.site.clock.set(at(10));
    rig.upsert_trigger(cron("t", "30 0-30 * * * ?").for_job("a")).await.unwrap();
    rig.until(20).await;
    rig.reschedule("t", cron("t", "30 0-40 * * * ?")).await.unwrap();
    rig.until(160).await;
    assert_eq!(rig.slots("a"), [30, 90, 150]);
}

#[tokio::test]
async fn a_timeout_counts_elapsed_time_whatever_the_wall_clock_does() {
    let rig = Rig::of(job("a").data("takes", 20).timeout(secs(30)), once("t", 0)).await;
    rig.until(10).await;
    rig.site.clock.set(at(HOUR));
    rig.until(HOUR + 10).await;
    assert_eq!(rig.outcomes("a").await, [(0, Outcome::Succeeded)]);
}

#[tokio::test]
async fn owed_slots_that_are_removed_after_a_step_back_are_recorded() {
    let rig = Rig::of(job("a").data("takes", 100), every("t", 10)).await;
    rig.until(25).await;
    rig.upsert_trigger(cron("t", "0 0 12 * * ?").for_job("a")).await.unwrap();
    rig.site.clock.set(at(5));
    rig.unschedule("t").await.unwrap();
    assert_eq!(rig.unrun("a", Outcome::Skipped).await, [(10, 2, Reason::Removed)]);
}
