//! The store, or the way to it, fails under living nodes.

use std::thread::sleep;

use nix::sys::signal::Signal::SIGCONT;
use scheduler_runtime::model::Outcome::Succeeded;
use serde_json::{Value, json};

use crate::rig::jobs::{held, only, steady_load, with};
use crate::rig::{CHECK_IN, Cluster, Fate, LEASE, Node, Step, Store, eventually, now, seconds, short_or_soak};

/// A steady load, with one run that ends during the outage and one that outlasts it.
pub fn load_with_held_runs() -> Value {
    with(steady_load(), [("during", held("during", json!({}))), ("beyond", held("beyond", json!({})))])
}

/// Lets `nodes` ride out what `fail` begins and `mend` ends, and checks that it left no trace. Returns what they reported.
pub fn ride_out<T>(cluster: &Cluster, nodes: &[Node], fail: impl FnOnce() -> T, mend: impl FnOnce(T)) -> String {
    cluster.await_note("during", Step::Began, 1);
    cluster.await_note("beyond", Step::Began, 1);
    nodes.iter().for_each(|node| drop(node.await_health("/storeError", false)));

    let (failure, until) = (fail(), now() + short_or_soak(LEASE * 2, seconds(60)));
    cluster.release("during");
    cluster.await_note("during", Step::Ended, 1);
    let errors = nodes.iter().map(|node| node.await_health("/storeError", true).to_string()).collect();
    let all_clears = || nodes.iter().map(|node| node.log().matches("the store answers again").count()).sum::<usize>();
    let before = all_clears();
    sleep(until.since(now()).max(LEASE));
    assert_eq!(all_clears(), before, "a node took the store for mended while it was not");
    mend(failure);

    nodes.iter().for_each(|node| drop(node.await_health("/storeError", false)));
    cluster.await_outcomes("during", &[Succeeded]);
    // Long enough for a node that counted the outage as silence to act on that.
    sleep(LEASE);
    cluster.release("beyond");
    cluster.await_outcomes("beyond", &[Succeeded]);
    cluster.audit();
    cluster.assert_undisturbed();
    cluster.assert_counted_once("counter");
    errors
}

pub fn a_restart_and_a_crash_of_the_server_are_ridden_out(store: Store) {
    let server = &mut store.own_server();
    let cluster = Cluster::at(store, Some(server), load_with_held_runs());
    let nodes = cluster.start(["a", "b", "c"]);
    for _ in 0..short_or_soak(1, 10) {
        cluster.audit();
        server.stop();
        server.start();
    }
    let crash = || {
        server.kill();
        server
    };
    ride_out(&cluster, &nodes, crash, |server| server.start());
}

pub fn a_node_that_is_slow_to_come_back_after_an_outage_keeps_its_run(store: Store) {
    let mut server = store.own_server();
    let cluster = Cluster::at(store, Some(&server), only([("long", held("go", json!({})))]));
    let mut slow = cluster.node("slow").set("scheduler.jobStore.clusterTimeout", "10m").start();
    cluster.await_note("long", Step::Began, 1);
    let [prompt] = cluster.start(["prompt"]);
    prompt.await_health("/storeError", false);
    server.stop();
    prompt.await_health("/storeError", true);
    cluster.freeze(&mut slow);
    server.start();

    // Its connection is gone, but that says nothing about the node.
    prompt.await_health("/storeError", false);
    sleep(CHECK_IN * 8);
    slow.signal(SIGCONT);
    cluster.release("go");
    cluster.await_outcomes("long", &[Succeeded]);
    cluster.assert_undisturbed();
}

pub fn a_silent_network_is_ridden_out(store: Store) {
    let cluster = Cluster::new(store, load_with_held_runs());
    let (launches, proxies): (Vec<_>, Vec<_>) =
        ["a", "b", "c"].map(|name| cluster.node_behind_proxy(name)).into_iter().unzip();
    let nodes: Vec<_> = launches.into_iter().map(|launch| launch.start()).collect();
    let fall_silent = || proxies.iter().for_each(|proxy| proxy.fall_silent());
    ride_out(&cluster, &nodes, fall_silent, |()| proxies.iter().for_each(|proxy| proxy.come_back()));
}

pub fn commits_whose_fate_is_unknown_lose_and_double_nothing(store: Store) {
    let cluster = Cluster::new(store, steady_load());
    let (launch, proxy) = cluster.node_behind_proxy("unlucky");
    let node = launch.start();
    let mut random = fastrand::Rng::with_seed(3);
    // First alone, so that it has to do all the work itself, and then beside a node that can step in.
    let mut company = None;
    for round in 0..short_or_soak(4, 40) {
        let mut fates = [Fate::Unanswered, Fate::Late, Fate::Unanswered, Fate::Lost, Fate::Delivered].repeat(2);
        random.shuffle(&mut fates);
        proxy.deal(&fates);
        if round == short_or_soak(2, 20) {
            cluster.await_work_on(&node);
            company = Some(cluster.start(["lucky"]));
        }
    }
    cluster.audit();
    cluster.assert_undisturbed();
    cluster.assert_counted_once("counter");
    drop(company);
}

pub fn a_node_that_vanishes_before_its_commit_blocks_nobody_for_good(store: Store) {
    let cluster = Cluster::new(store, steady_load());
    let mut heir = None;
    for round in 0..short_or_soak(1, 6) {
        heir.take().into_iter().for_each(Node::stop);
        let (launch, proxy) = cluster.node_behind_proxy(&format!("vanishing-{round}"));
        let node = launch.start();
        cluster.await_note("slow", Step::Began, cluster.notes("slow", Step::Began).len() + 2);
        // The server is never told, and holds the transaction's locks.
        proxy.deal(&[vec![Fate::Delivered; round], vec![Fate::Silenced]].concat());
        node.kill();
        heir = Some(cluster.node(&format!("heir-{round}")).start());
        cluster.audit();
    }
}

pub fn a_server_that_comes_back_empty_is_filled_again(store: Store) {
    let mut server = store.own_server();
    let cluster = Cluster::at(store, Some(&server), steady_load());
    let nodes = cluster.start(["a", "b"]);
    cluster.audit();
    server.wipe();
    let wiped = now();
    server.start();

    for job in ["quick", "slow", "counter"] {
        eventually("the job runs again", || cluster.notes(job, Step::Ended).into_iter().find(|note| note.slot > wiped));
    }
    nodes.iter().for_each(|node| node.await_log("has come back empty"));
    let told = cluster.ask(async |scheduler| Ok(scheduler.nodes().await)).expect_err("a client is told too, once");
    assert!(told.to_string().contains("has come back empty"), "{told}");
    let slots: Vec<_> = cluster.notes("quick", Step::Began).iter().map(|note| note.slot).collect();
    assert!(slots.is_sorted_by(|a, b| a < b), "a slot ran twice");
    // A resource that remembers the highest fence must not refuse every run from now on.
    cluster.assert_no_overlap("quick");
    let members = || Some(cluster.ask(async |scheduler| scheduler.nodes().await)).filter(|nodes| nodes.len() == 2);
    eventually("both are members again", members);
}
