//! Nodes that disagree about the time, or about where they are.

use std::process::Command;

use scheduler_runtime::prelude::*;
use serde_json::json;

use crate::rig::jobs::{only, steady_load};
use crate::rig::{Cluster, LEASE, Node, Step, Store, now, program, seconds};

/// Lets all of `nodes` work together for `runs` runs of `job`, and then fewer and fewer, until the first has worked alone.
fn dwindle(cluster: &Cluster, job: &str, mut nodes: Vec<Node>, runs: usize) -> Node {
    loop {
        cluster.await_note(job, Step::Ended, cluster.notes(job, Step::Ended).len() + runs);
        let last = nodes.pop().expect("a node");
        if nodes.is_empty() {
            return last;
        }
        last.stop();
    }
}

pub fn nodes_with_wrong_clocks_agree_on_every_slot(store: Store) {
    let faketime = Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output();
    let library = String::from_utf8(faketime.expect("the package faketime").stdout).expect("a path");
    let cluster = Cluster::new(store, steady_load());
    let skewed = |name, skew: &str| {
        let launch =
            cluster.node(name).env("LD_PRELOAD", library.trim()).env("FAKETIME", skew).env(program::SKEW, skew);
        launch.env("FAKETIME_DONT_FAKE_MONOTONIC", "1").env("FAKETIME_FORCE_MONOTONIC_FIX", "0").start()
    };
    // The first to start is the one that stores the triggers.
    let nodes = vec![skewed("ahead", "+7200"), skewed("behind", "-7200"), cluster.node("right").start()];
    let ahead = dwindle(&cluster, "quick", nodes, LEASE.as_secs() as usize + 1);
    let behind = skewed("behind-again", "-90");
    ahead.stop();
    cluster.await_work_on(&behind);

    cluster.audit();
    cluster.assert_undisturbed();
    cluster.assert_counted_once("counter");
    let journal = cluster.journal();
    assert!(journal.iter().any(|note| note.clock > now() + seconds(3600)), "faketime had no effect");
    assert!(
        journal.iter().all(|note| note.at <= now() && note.at < note.slot + seconds(80)),
        "a node went by its own clock"
    );
    assert!(cluster.history("quick").iter().all(|entry| entry.scheduled_time <= entry.ended && entry.ended <= now()));
}

pub fn nodes_in_different_zones_agree_on_every_slot(store: Store) {
    // Every second of this hour and the next in Tokyo, which are other hours in the other zones.
    let tokyo: Zone = "Asia/Tokyo".parse().expect("a zone");
    let hour = now().in_zone(tokyo).hour();
    let job = json!({ "targetMethod": "work", "cron": format!("* * {hour},{} * * ?", (hour + 1) % 24) });
    let cluster = Cluster::new(store, only([("local", job)]));
    let start = |name, zone| cluster.node(name).env("TZ", zone).start();
    let first = start("tokyo", "Asia/Tokyo");
    let nodes = vec![start("new-york", "America/New_York"), start("kathmandu", "Asia/Kathmandu"), first];
    dwindle(&cluster, "local", nodes, 2).stop();
    // Even a node that is alone from its start keeps to the zone that was stored.
    cluster.await_work_on(&start("london", "Europe/London"));

    let slots: Vec<_> = cluster.notes("local", Step::Began).iter().map(|note| note.slot).collect();
    assert!(slots.is_sorted_by(|&a, &b| a + seconds(1) == b), "{slots:?}");
    assert_eq!(cluster.ask(async |scheduler| scheduler.trigger("local").await).map(|row| row.zone), Some(tokyo));
}
