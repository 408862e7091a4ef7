//! A run stays with a node that holds its lease, and is taken from one that does not.

use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal::{SIGCONT, SIGSTOP, SIGTERM};
use scheduler_runtime::model::Outcome::{Abandoned, Succeeded};
use serde_json::json;

use crate::rig::jobs::{held, only, steady_load, with};
use crate::rig::{Cluster, LEASE, Step, Store, eventually, now, short_or_soak};

pub fn a_run_ten_leases_long_stays_with_a_healthy_or_draining_node(store: Store) {
    let cluster =
        Cluster::new(store, only([("long", held("go", json!({ "concurrent": true, "onLeaseLoss": "cancel" })))]));
    let mut draining = cluster.node("draining").set("scheduler.shutdownTimeout", "1h").start();
    cluster.await_note("long", Step::Began, 1);
    draining.signal(SIGTERM);
    draining.await_log("shutting down");
    let _others = cluster.start(["b", "c"]);
    cluster.run_now("long");
    assert_ne!(cluster.await_note("long", Step::Began, 2).node, "draining");

    sleep(LEASE * 10);
    cluster.release("go");
    cluster.await_outcomes("long", &[Succeeded, Succeeded]);
    assert!(draining.await_exit().success());
    cluster.assert_undisturbed();
}

pub fn a_frozen_node_loses_its_run_and_its_result_is_refused(store: Store) {
    let job = held("go", json!({ "persistJobData": true }));
    let cluster = Cluster::new(store, only([("long", job)]));
    let [mut frozen] = cluster.start(["frozen"]);
    let first = cluster.await_note("long", Step::Began, 1);
    let [heir] = cluster.start(["heir"]);
    cluster.freeze(&mut frozen);
    let second = cluster.await_note("long", Step::Began, 2);
    assert!(
        second.node == "heir" && second.recovering && second.fire_id == first.fire_id && second.fence > first.fence
    );

    frozen.signal(SIGCONT);
    assert_eq!(cluster.await_note("long", Step::Cancelled, 1).fence, first.fence);
    frozen.await_log("the store already has an outcome for this run");
    cluster.release("go");
    let history = cluster.await_outcomes("long", &[Abandoned, Succeeded]);
    assert_eq!([&history[0].detail.result, &history[1].detail.result], [&None, &Some(second.fence.into())]);

    // It is a member again, and finds nothing of what its cancelled run wrote.
    heir.stop();
    cluster.run_now("long");
    let third = cluster.await_note("long", Step::Began, 3);
    assert_eq!((&*third.node, &third.data["count"], third.data.get("spoiled")), ("frozen", &json!(1), None));
}

pub fn nodes_frozen_at_any_moment_lose_and_double_nothing(store: Store) {
    let cluster = Cluster::new(store, steady_load());
    let (mut nodes, mut random) = (cluster.start(["a", "b", "c"]), fastrand::Rng::with_seed(2));
    for round in 0..short_or_soak(4, 50) {
        // Just after a run has begun, its node is the likeliest to be inside a transaction.
        let latest = cluster.await_note("quick", Step::Began, cluster.notes("quick", Step::Began).len() + 1);
        let node = nodes.iter_mut().find(|node| node.name == latest.node).expect("a known node");
        node.signal(SIGSTOP);
        // Just about as long as the lease, or clearly longer.
        sleep(LEASE + Duration::from_millis(if round % 2 == 0 { 1500 } else { random.u64(..600) }) - LEASE / 8);
        node.signal(SIGCONT);
    }
    cluster.audit();
    eventually("all three are members", || {
        let members = cluster.ask(async |scheduler| scheduler.nodes().await);
        (members.iter().filter(|node| !node.dead).count() == 3).then_some(())
    });
}

pub fn check_ins_go_on_while_jobs_hog_the_runtime(store: Store) {
    let hog = json!({ "targetMethod": "work", "concurrent": true, "jobData": { "hogs": true, "until": "go", "millis": 700 } });
    let cluster = Cluster::new(store, only([("hog", hog)]));
    let _judge = cluster.node("judge").set("scheduler.autoStartup", "false").spawn();
    let [hogged] = cluster.start(["hogged"]);
    hogged.await_health("/phase", true);
    // As many as its runtime has threads.
    cluster.ask(async |scheduler| scheduler.run_now("hog").await.and(scheduler.run_now("hog").await));
    cluster.await_note("hog", Step::Began, 2);

    let until = now() + LEASE * 3;
    eventually("both nodes check in after three leases", || {
        let nodes = cluster.ask(async |scheduler| scheduler.nodes().await);
        assert!(nodes.iter().all(|node| !node.dead));
        (nodes.iter().filter(|node| node.last_seen > until).count() == 2).then_some(())
    });
    cluster.release("go");
    cluster.await_outcomes("hog", &[Succeeded, Succeeded]);
    cluster.assert_undisturbed();
}

pub fn a_node_that_is_cut_off_starts_nothing_and_cancels_what_it_must(store: Store) {
    let jobs = [("careful", held("go", json!({ "onLeaseLoss": "cancel" }))), ("plain", held("go", json!({})))];
    let cluster = Cluster::new(store, with(steady_load(), jobs));
    let (launch, proxy) = cluster.node_behind_proxy("cut-off");
    let _cut_off = launch.start();
    cluster.await_note("careful", Step::Began, 1);
    cluster.await_note("plain", Step::Began, 1);
    let _heir = cluster.start(["heir"]);
    proxy.fall_silent();
    let cut = now();

    assert_eq!(cluster.await_note("careful", Step::Began, 2).node, "heir");
    assert_eq!(cluster.await_note("plain", Step::Began, 2).node, "heir");
    assert_eq!(
        (cluster.notes("careful", Step::Cancelled).len(), cluster.notes("plain", Step::Cancelled).len()),
        (1, 0)
    );
    assert!(cluster.journal().iter().all(|note| note.node != "cut-off" || note.slot <= cut));

    proxy.come_back();
    assert_eq!(cluster.await_note("plain", Step::Cancelled, 1).node, "cut-off");
    cluster.release("go");
    cluster.await_outcomes("careful", &[Abandoned, Succeeded]);
    cluster.await_outcomes("plain", &[Abandoned, Succeeded]);
    cluster.assert_no_overlap("careful");
    cluster.audit();
}
