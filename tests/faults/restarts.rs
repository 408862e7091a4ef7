//! The whole cluster is down for a while.

use std::thread::sleep;

use scheduler_runtime::model::Outcome::{Failed, Paused, Succeeded};
use scheduler_runtime::prelude::*;
use serde_json::json;

use crate::rig::jobs::{every_second, only};
use crate::rig::{Cluster, Node, Step, Store, now, seconds};

pub fn a_nightly_slot_is_caught_up_once(store: Store) {
    let cluster = Cluster::new(store, only([("tick", every_second("work"))]));
    let nightly = |slot: Moment| {
        let time = slot.in_zone(Zone::utc());
        let cron = format!("{} {} {} * * ?", time.second(), time.minute(), time.hour());
        let job = json!({ "targetMethod": "work", "cron": cron, "zone": "UTC", "misfireThreshold": "1s", "startTime": slot - seconds(600) });
        only([("nightly", job), ("tick", every_second("work"))])
    };
    // A node in standby stores the trigger, and cannot fire it however slow the machine is.
    let (slot, declarations) = (0..)
        .find_map(|attempt| {
            let slot = Moment::from_millis(now().as_millis() / 1000 * 1000) + seconds(4 << attempt);
            let declarations = nightly(slot);
            let node = cluster.node_declaring(&format!("evening-{attempt}"), &declarations);
            let node = node.set("scheduler.autoStartup", "false").spawn();
            node.await_log("in standby");
            node.stop();
            (now() < slot).then_some((slot, declarations))
        })
        .expect("an evening that is long enough");
    sleep((slot + seconds(2)).since(now()));

    for morning in ["morning", "later"] {
        let mut nodes =
            [1, 2, 3].map(|number| cluster.node_declaring(&format!("{morning}-{number}"), &declarations).spawn());
        nodes.iter_mut().for_each(Node::await_start);
        cluster.audit();
        cluster.await_outcomes("nightly", &[Succeeded]);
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
    assert!(retry.at >= failure.at + seconds(8) - std::time::Duration::from_millis(1));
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
