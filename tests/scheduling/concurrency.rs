//! What may overlap, and who waits.

use scheduler_runtime::model::stored::TriggerStatus;
use scheduler_runtime::model::{Reason, Scope};
use scheduler_runtime::prelude::*;

use crate::rig::*;

/// When the runs of a ten-second job start, if each of two triggers fires at 0 and at 1.
async fn starts_under(concurrent: impl Into<Concurrency>) -> Vec<i64> {
    let rig = Rig::of(job("a").data("takes", 10).concurrent(concurrent), every("x", 1).repeat_count(1)).await;
    rig.add_trigger(every("y", 1).repeat_count(1).for_job("a")).await.unwrap();
    rig.until(50).await;
    rig.starts("a")
}

#[tokio::test]
async fn concurrent_has_four_forms() {
    assert_eq!(starts_under(Concurrency::default()).await, [0, 10, 20, 30]);
    assert_eq!(starts_under(Concurrency::PerTrigger).await, [0, 0, 10, 10]);
    assert_eq!(starts_under(3).await, [0, 0, 1, 10]);
    assert_eq!(starts_under(true).await, [0, 0, 1, 1]);
}

#[tokio::test]
async fn nothing_overlaps_across_nodes() {
    let site = Site::shared();
    let one_at_a_time = |builder: scheduler_runtime::SchedulerBuilder| builder.set("scheduler.maxConcurrentJobs", 1);
    let (first, _second) = (site.node(one_at_a_time).await, site.node(one_at_a_time).await);
    first.schedule(job("a").data("takes", 10), once("x", 0)).await.unwrap();
    first.add_trigger(once("y", 1).for_job("a")).await.unwrap();
    site.until(30).await;
    assert_eq!(site.starts("a"), [0, 10]);
}

#[tokio::test]
async fn a_fire_waits_for_a_busy_job_and_is_shown_as_blocked() {
    let rig = Rig::of(job("a").data("takes", 15), every("t", 10)).await;
    rig.until(12).await;
    assert_eq!(rig.trigger("t").await.unwrap().unwrap().status(), TriggerStatus::Blocked);
    rig.until(31).await;
    assert_eq!((rig.slots("a"), rig.starts("a")), (vec![0, 10, 20], vec![0, 15, 30]));
}

#[tokio::test]
async fn waiting_counts_toward_the_misfire_threshold() {
    let rig = Rig::of(job("a").data("takes", 95), every("t", 10)).await;
    rig.until(100).await;
    assert_eq!(rig.starts("a"), [0, 100]);
    let missed = rig.unrun("a", Outcome::Missed).await;
    let busy: u64 = missed.iter().filter(|it| it.2 == Reason::Busy).map(|it| it.1).sum();
    assert_eq!(busy, 9, "{missed:?}");
}

#[tokio::test]
async fn skip_records_the_fires_that_found_the_job_busy() {
    let rig = Rig::of(job("a").data("takes", 25).when_busy(WhenBusy::Skip), every("t", 10)).await;
    rig.until(31).await;
    assert_eq!(rig.starts("a"), [0, 30]);
    assert_eq!(rig.unrun("a", Outcome::Skipped).await, [(10, 1, Reason::Busy), (20, 1, Reason::Busy)]);
}

#[tokio::test]
async fn replace_cancels_the_run_and_starts_when_it_has_ended() {
    let stubborn = job("a").data("takes", 25).data("windsDown", 9).when_busy(WhenBusy::Replace);
    let rig = Rig::of(stubborn, every("t", 10).repeat_count(1)).await;
    rig.until(60).await;
    assert_eq!(rig.starts("a"), [0, 11], "the future is dropped a second after its cancellation");
    assert_eq!(rig.unrun("a", Outcome::Interrupted).await, [(0, 1, Reason::Replaced)]);
    assert_eq!(rig.outcomes("a").await[1], (10, Outcome::Succeeded));
}

#[tokio::test]
async fn one_fire_replaces_only_the_oldest_run() {
    let stubborn = job("a").data("takes", 100).data("windsDown", 9).concurrent(2).when_busy(WhenBusy::Replace);
    let rig = Rig::of(stubborn, every("t", 10).repeat_count(2)).await;
    rig.until(200).await;
    assert_eq!(
        rig.outcomes("a").await,
        [(0, Outcome::Interrupted), (10, Outcome::Succeeded), (20, Outcome::Succeeded)]
    );
}

#[tokio::test]
async fn a_full_group_holds_up_no_other() {
    let rig = Rig::with(|builder| builder.set("scheduler.groups.slow.maxConcurrent", 2)).await;
    let crowd = (0..1000).map(|number| format!("slow/{number}"));
    let add = |batch: Batch, key: String| batch.schedule(job(&key).data("takes", 10), once(&key, 0).priority(9));
    rig.apply(crowd.fold(Batch::new(), add).schedule(job("other"), every("other", 7))).await.unwrap();
    rig.until(21).await;
    assert_eq!(rig.starts("other"), [0, 7, 14, 21]);
    assert_eq!(rig.starts("*"), [0, 0, 0, 7, 10, 10, 14, 20, 20, 21]);
}

#[tokio::test]
async fn a_job_that_waits_at_its_own_limit_does_not_use_its_groups() {
    let rig = Rig::with(|builder| builder.set("scheduler.groups.g.maxConcurrent", 2)).await;
    rig.add(job("g/a").data("takes", 30), every("a", 1).repeat_count(1).priority(9)).await;
    rig.add(job("g/b").data("takes", 10), once("b", 2)).await;
    rig.add(job("g/c").data("takes", 10), once("c", 3)).await;
    rig.until(40).await;
    assert_eq!([rig.starts("g/a"), rig.starts("g/b"), rig.starts("g/c")], [vec![0, 30], vec![2], vec![12]]);
}

#[tokio::test]
async fn the_higher_priority_goes_first_when_capacity_is_short() {
    for limit in ["scheduler.maxConcurrentJobs", "scheduler.groups.DEFAULT.maxConcurrent"] {
        let rig = Rig::with(|builder| builder.set(limit, 1)).await;
        for (key, due, priority) in [("first", 0, 5), ("low", 1, -1), ("normal", 2, 5), ("high", 3, 10)] {
            rig.add(job(key).data("takes", 10), once(key, due).priority(priority)).await;
        }
        rig.until(40).await;
        assert_eq!(["first", "high", "normal", "low"].map(|key| rig.starts(key)), [[0], [10], [20], [30]], "{limit}");
    }
}

#[tokio::test]
async fn raising_a_limit_frees_those_who_wait() {
    let rig = Rig::of(job("a").data("takes", 30), every("t", 1).repeat_count(1)).await;
    rig.until(2).await;
    rig.upsert_job(job("a").data("takes", 30).concurrent(true)).await.unwrap();
    rig.until(3).await;
    assert_eq!(rig.starts("a"), [0, 2]);
}

#[tokio::test]
async fn node_scope_runs_each_slot_on_every_node_that_is_there() {
    let site = Site::shared();
    let node = |id: &'static str| site.node(move |builder| builder.set("scheduler.instanceId", id));
    let (north, south) = (node("north").await, node("south").await);
    north.schedule(job("each").data("takes", 2).scope(Scope::Node), cron("each", "5/10 * * * * ?")).await.unwrap();
    north.schedule(job("one"), cron("one", "5/10 * * * * ?")).await.unwrap();
    // A database tells other processes of new work in real time, which the test clock does not wait for.
    south.reload().await.unwrap();
    site.until(10).await;
    south.shutdown().await;
    site.until(20).await;
    node("west").await;
    site.until(30).await;
    let place = |call: &Call| format!("{} {}", second_of(call.started), call.context.instance_id());
    let mut places: Vec<_> = site.calls("each").iter().map(place).collect();
    places.sort();
    assert_eq!(places, ["15 north", "25 north", "25 west", "5 north", "5 south"]);
    assert_eq!(site.starts("one"), [5, 15, 25]);
}
