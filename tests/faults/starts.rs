//! Starts that race, or that must be refused.

use scheduler_runtime::model::Outcome::{Abandoned, Succeeded};
use scheduler_runtime::prelude::*;
use serde_json::json;

use crate::rig::jobs::{every_second, held, only, steady_load};
use crate::rig::servers::PASSWORD;
use crate::rig::{Cluster, Node, Step, Store, short_or_soak};

pub fn nodes_start_together_on_an_empty_store_and_on_a_full_one(store: Store) {
    let (mut declarations, idle_jobs) = (steady_load(), short_or_soak(300, 20_000));
    declarations["jobDetails"]["once"] = json!({ "targetMethod": "work", "at": "now" });
    for number in 0..idle_jobs {
        declarations["jobDetails"][format!("idle/{number}")] =
            json!({ "targetMethod": "work", "at": "2099-01-01T00:00:00Z" });
    }
    let cluster = Cluster::new(store, declarations);
    for names in [["a", "b", "c"], ["d", "e", "f"]] {
        let nodes = cluster.start(names);
        cluster.audit();
        cluster.await_outcomes("once", &[Succeeded]);
        let members = cluster.ask(async |scheduler| scheduler.nodes().await);
        assert_eq!(members.iter().map(|node| node.revision).collect::<Vec<_>>(), [1, 1, 1]);
        assert!(nodes.iter().all(|node| !node.log().contains("ERROR")));
        nodes.into_iter().for_each(Node::stop);
    }
    let query = JobQuery { group: Some("idle".into()), limit: 2 * idle_jobs, ..JobQuery::default() };
    assert_eq!(cluster.ask(async |scheduler| scheduler.jobs(&query).await).len(), idle_jobs);
    cluster.assert_undisturbed();
    cluster.assert_counted_once("counter");
}

pub fn a_fixed_id_is_refused_beside_a_live_holder_and_waits_out_a_dead_one(store: Store) {
    let cluster = Cluster::new(store, only([("long", held("go", json!({}))), ("tick", every_second("work"))]));
    let pod = |name| cluster.node(name).set("scheduler.instanceId", "pod-0");
    let holder = pod("holder").start();
    cluster.await_note("long", Step::Began, 1);
    let refusal = pod("twin").refusal();
    assert!(refusal.contains("another live node already has the instance id `pod-0`"), "{refusal}");
    cluster.await_work_on(&holder);
    cluster.assert_undisturbed();

    holder.kill();
    let _heir = pod("heir").start();
    assert!(cluster.await_note("long", Step::Began, 2).recovering);
    cluster.release("go");
    cluster.await_outcomes("long", &[Abandoned, Succeeded]);
    cluster.audit();
}

/// Runs a cluster before and after `interlude`, and checks that no slot was lost over it.
pub fn across(cluster: &Cluster, interlude: impl FnOnce()) {
    let [before] = cluster.start(["before"]);
    cluster.await_note("counter", Step::Ended, 2);
    before.stop();
    let notes = cluster.journal();
    interlude();
    assert_eq!(cluster.journal(), notes, "a node that was refused ran a job");
    let _after = cluster.start(["after"]);
    cluster.audit();
    cluster.assert_counted_once("counter");
}

pub fn a_wrong_password_is_a_clear_error(store: Store) {
    let cluster = Cluster::new(store, steady_load());
    across(&cluster, || {
        let refusal = cluster.node("mistaken").url(&cluster.url.replace(PASSWORD, "last-years-secret")).refusal();
        let error = refusal.lines().skip_while(|line| !line.starts_with("error")).collect::<String>().to_lowercase();
        assert!(error.contains("password") && !refusal.contains("last-years-secret"), "{refusal}");
    });
}

pub fn a_newer_schema_is_refused_by_name(store: Store) {
    let cluster = Cluster::new(store, steady_load());
    let prefix = &cluster.prefix;
    let migrate = |version| match store {
        Store::Redis => store.execute(&cluster.url, &format!("HSET {prefix}{{scheduler}}:meta format {version}")),
        _ => store.execute(&cluster.url, &format!("UPDATE {prefix}migrations SET scheduler_schema = {version}")),
    };
    across(&cluster, || {
        migrate(77);
        let refusal = cluster.node("outdated").refusal();
        assert!(refusal.contains(" 77, ") && refusal.contains("newer"), "{refusal}");
        migrate(1);
    });
}
