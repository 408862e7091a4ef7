//! The whole cluster is down for a while.

use std::thread::sleep;
use std::time::Duration;

use scheduler_runtime::model::Outcome::{Failed, Paused, Succeeded};
use scheduler_runtime::prelude::*;
use serde_json::json;

use crate::rig::jobs::{every_second, only};
use crate::rig::{Cluster, Node, Step, Store, now, seconds};

/// A cluster that has stored a nightly trigger and is down before its slot, unless the machine was too slow for that.
fn down_before_the_night(store: Store, evening: Duration) -> Option<(Cluster, Moment)> {
    let slot = Moment::from_millis(now().as_millis() / 1000 * 1000) + evening;
    let time = slot.in_zone(Zone::utc());
    let cron = format!("{} {} {} * * ?", time.second(), time.minute(), time.hour());
    let nightly = json!({ "targetMethod": "work", "cron": cron, "zone": "UTC", "misfireThreshold": "1s" });
    let cluster = Cluster::new(store, only([("nightly", nightly), ("tick", every_second("work"))]));
    cluster.node("evening").start().stop();
    (now() < slot).then_some((cluster, slot))
}

pub fn a_nightly_slot_is_caught_up_once(store: Store) {
    let evenings = [4, 15, 60].map(seconds);
    let found = evenings.into_iter().find_map(|evening| down_before_the_night(store, evening));
    let (cluster, slot) = found.expect("an evening that is long enough");
    sleep((slot + seconds(2)).since(now()));

    for names in [["a", "b", "c"], ["d", "e", "f"]] {
        let nodes = cluster.start(names);
        cluster.audit();
        cluster.await_outcomes("nightly", &[Succeeded]);
        nodes.into_iter().for_each(Node::stop);
    }
    assert_eq!(cluster.notes("nightly", Step::Began).iter().map(|note| note.slot).collect::<Vec<_>>(), [slot]);
    let row = cluster.ask(async |scheduler| scheduler.trigger("nightly").await).expect("the trigger");
    assert_eq!(row.progress.next, Some(slot + seconds(24 * 3600)));
}

pub fn pauses_phases_retries_data_and_marks_survive(store: Store) {
    let cluster = Cluster::new(
        store,
        only([
            ("paused", every_second("work")),
            ("phased", json!({ "targetMethod": "work", "fixedRate": "1700ms" })),
            (
                "flaky",
                json!({ "targetMethod": "work", "retry": { "maxAttempts": 2, "backoff": "8s" }, "jobData": { "failures": 1 } }),
            ),
            ("once", json!({ "targetMethod": "work", "at": "now", "persistJobData": true })),
            ("second", json!({ "targetMethod": "work" })),
            ("both", json!({ "targetMethod": "work", "after": ["once", "second"] })),
        ]),
    );
    let standing_by = cluster.node("standby").set("scheduler.autoStartup", "false").spawn();
    standing_by.await_log("in standby");
    cluster.ask(async |scheduler| scheduler.pause(Selection::job("paused")).await);
    standing_by.stop();
    let [before] = cluster.start(["before"]);
    cluster.await_outcomes("once", &[Succeeded]);
    let first = cluster.await_note("phased", Step::Ended, 1).slot;
    cluster.run_now("flaky");
    let failure = cluster.await_note("flaky", Step::Failed, 1);
    cluster.await_outcomes("flaky", &[Failed]);
    before.kill();

    let _after = cluster.start(["after"]);
    let retry = cluster.await_note("flaky", Step::Ended, 1);
    assert_eq!((&*retry.node, retry.attempt, retry.recovering, retry.fire_id), ("after", 2, false, failure.fire_id));
    assert!(retry.at >= failure.at + seconds(8) - Duration::from_millis(1));
    assert_eq!((cluster.notes("once", Step::Began).len(), cluster.notes("both", Step::Began).len()), (1, 0));
    cluster.run_now("second");
    cluster.await_outcomes("both", &[Succeeded]);
    cluster.run_now("once");
    assert_eq!(cluster.await_note("once", Step::Began, 2).data["count"], 1);

    let phased = cluster.notes("phased", Step::Began);
    assert!(phased.iter().all(|note| note.slot.since(first).as_millis() % 1700 == 0));
    assert!(phased.iter().any(|note| note.node == "after"));
    assert!(cluster.history("paused").iter().any(|entry| entry.outcome == Paused));
    assert_eq!(cluster.notes("paused", Step::Began), []);
    let resumed = now();
    cluster.ask(async |scheduler| scheduler.resume(Selection::job("paused")).await);
    assert!(cluster.await_note("paused", Step::Began, 1).slot >= resumed, "a resume caught up");
}
