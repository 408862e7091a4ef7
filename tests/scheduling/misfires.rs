//! What becomes of slots that nobody claimed in time.

use scheduler_runtime::model::Reason::Misfired;
use scheduler_runtime::prelude::*;

use crate::rig::*;

/// A scheduler that stood by from 00:30 until `back`, and has run on to 05:00.
async fn away_until(back: i64, trigger: Trigger) -> Rig {
    let rig = Rig::of(job("a"), trigger).await;
    rig.until(HOUR / 2).await;
    rig.standby().await;
    rig.until(back).await;
    rig.scheduler.start().await.unwrap();
    rig.until(5 * HOUR).await;
    rig
}

const BACK: i64 = 4 * HOUR + 1800;

fn hourly(instruction: MisfireInstruction) -> Trigger {
    cron("t", "0 0 1-23 * * ?").misfire_instruction(instruction)
}

#[tokio::test]
async fn one_catch_up_sees_the_first_missed_slot() {
    let rig = away_until(BACK, hourly(MisfireInstruction::SmartPolicy)).await;
    assert_eq!((rig.slots("a"), rig.starts("a")), (vec![HOUR, 5 * HOUR], vec![BACK, 5 * HOUR]));
    assert_eq!(rig.unrun("a", Outcome::Missed).await, [(2 * HOUR, 3, Misfired)]);
    assert_eq!(rig.entries("a").await[0].detail.last_scheduled_time, Some(at(4 * HOUR)));
}

#[tokio::test]
async fn do_nothing_records_them_all() {
    let rig = away_until(BACK, hourly(MisfireInstruction::DoNothing)).await;
    assert_eq!(rig.slots("a"), [5 * HOUR]);
    assert_eq!(rig.unrun("a", Outcome::Missed).await, [(HOUR, 4, Misfired)]);
}

#[tokio::test]
async fn ignoring_misfires_makes_each_up_in_order() {
    let rig = away_until(BACK, hourly(MisfireInstruction::IgnoreMisfires)).await;
    assert_eq!(rig.slots("a"), [1, 2, 3, 4, 5].map(|hour| hour * HOUR));
    assert_eq!(rig.starts("a"), [BACK, BACK, BACK, BACK, 5 * HOUR]);
}

#[tokio::test]
async fn within_the_threshold_a_fire_is_only_late() {
    let trigger = || hourly(MisfireInstruction::DoNothing);
    assert_eq!(away_until(HOUR + 59, trigger()).await.slots("a")[0], HOUR);
    assert_eq!(away_until(HOUR + 61, trigger()).await.slots("a")[0], 2 * HOUR);
    assert_eq!(away_until(HOUR + 61, trigger().misfire_threshold(secs(120))).await.slots("a")[0], HOUR);
}

#[tokio::test]
async fn a_counted_rate_makes_all_its_repeats_from_now() {
    let rig = away_until(2 * HOUR + 1800, every("t", HOUR).repeat_count(2)).await;
    assert_eq!(rig.starts("a"), [0, 2 * HOUR + 1800, 3 * HOUR + 1800]);
}

#[tokio::test]
async fn slots_missed_while_no_scheduler_ran_are_judged_at_the_next_start() {
    let site = Site::shared();
    let first = site.node(|builder| builder).await;
    first.schedule(job("a"), hourly(MisfireInstruction::SmartPolicy)).await.unwrap();
    first.shutdown().await;
    site.until(BACK).await;
    site.node(|builder| builder).await;
    site.until(5 * HOUR).await;
    assert_eq!(site.slots("a"), [HOUR, 5 * HOUR]);
}
