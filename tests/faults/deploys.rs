//! Different programs on one store: two releases of one application, or two applications.

use std::thread::sleep;

use scheduler_runtime::model::Outcome::{Abandoned, Lost, Succeeded};
use serde_json::{Value, json};

use crate::rig::jobs::{every_second, held, only, with};
use crate::rig::program::NEW_RELEASE;
use crate::rig::{Cluster, LEASE, Node, Step, Store, eventually};

fn old_release() -> Value {
    only([("tick", every_second("work"))])
}

/// It adds two jobs whose target the old release lacks, and one whose target both have.
fn start_new(cluster: &Cluster, name: &str) -> Node {
    let mut long = held("go", json!({}));
    long["targetMethod"] = "novel".into();
    let jobs = [("novel", every_second("novel")), ("long", long), ("added", every_second("work"))];
    cluster.node_declaring(name, &with(old_release(), jobs)).env(NEW_RELEASE, "1").start()
}

fn is_retired(cluster: &Cluster, job: &str) -> bool {
    cluster.ask(async |scheduler| scheduler.job(job).await).expect("the job to be kept").state.retired.is_some()
}

pub fn an_old_release_leaves_the_new_job_alone_even_when_it_restarts(store: Store) {
    let cluster = Cluster::new(store, old_release());
    let [old, doomed] = cluster.start(["old", "old-doomed"]);
    let new = start_new(&cluster, "new");
    cluster.await_note("long", Step::Began, 1);
    assert_eq!(old.await_health("/config/outranked", true)["revision"], 2);

    // Old nodes restart, with the new one beside them and while it is crashing.
    doomed.kill();
    let [restarted] = cluster.start(["old-restarted"]);
    restarted.await_health("/config/outranked", true);
    new.kill();
    restarted.stop();
    let _restarted = cluster.start(["old-restarted-again"]);
    sleep(LEASE * 2);
    assert!(!is_retired(&cluster, "novel") && !is_retired(&cluster, "added"));
    assert_eq!(cluster.history("long").len(), 0, "an old node touched a run whose target it lacks");

    let new = start_new(&cluster, "new-restarted");
    cluster.release("go");
    cluster.await_outcomes("long", &[Abandoned, Succeeded]);
    cluster.audit();
    assert!(cluster.journal().iter().all(|note| note.job != "novel" || note.node.starts_with("new")));

    // The new node that was killed still holds its revision.
    new.stop();
    sleep(LEASE);
    assert!(!is_retired(&cluster, "novel"));
}

pub fn a_rollback_retires_the_new_jobs_and_a_second_deploy_restores_them(store: Store) {
    let cluster = Cluster::new(store, old_release());
    cluster.release("go");
    cluster.node("old").start().stop();
    let new = [start_new(&cluster, "new"), start_new(&cluster, "new-twin")];
    cluster.await_note("novel", Step::Ended, 1);
    let [old] = cluster.start(["old-again"]);
    for node in new {
        old.await_health("/config/outranked", true);
        assert!(!is_retired(&cluster, "novel"));
        node.stop();
    }
    old.await_health("/config/outranked", false);
    assert!(is_retired(&cluster, "novel") && is_retired(&cluster, "added"));
    cluster.audit();

    let (runs, history) = (cluster.notes("novel", Step::Ended).len(), cluster.history("novel"));
    let _new = start_new(&cluster, "new-again");
    assert_eq!(cluster.await_note("novel", Step::Ended, runs + 1).node, "new-again");
    assert!(!history.is_empty() && cluster.history("novel").starts_with(&history));
    cluster.assert_undisturbed();
}

pub fn an_old_release_alone_rolls_back_a_killed_new_one(store: Store) {
    let cluster = Cluster::new(store, old_release());
    let [old] = cluster.start(["old"]);
    let new = start_new(&cluster, "new");
    cluster.await_note("long", Step::Began, 1);
    old.stop();
    new.kill();

    let _old = cluster.start(["old-again", "old-twin"]);
    eventually("the rollback retires the new jobs", || is_retired(&cluster, "novel").then_some(()));
    cluster.audit();
    let added = cluster.notes("added", Step::Began);
    assert!(added.iter().all(|note| ["old", "new"].contains(&&*note.node)), "claimed before it knew: {added:#?}");
    // The run that nobody can finish is not left open for ever.
    cluster.await_outcomes("long", &[Lost]);
}

pub fn two_applications_leave_each_other_alone(store: Store) {
    let cluster = Cluster::new(store, only([("invoice", every_second("work")), ("long", held("go", json!({})))]));
    let other = |name, mut declarations: Value| {
        declarations["jobDetails"]["health"] = Value::Null;
        cluster.node_declaring(name, &declarations).set("scheduler.application", "mail")
    };
    let [billing] = cluster.start(["billing"]);
    let _mail = other("mail", only([("digest", every_second("work"))])).start();
    cluster.await_note("long", Step::Began, 1);
    let refusal = other("mail-clashing", only([("invoice", every_second("work"))])).refusal();
    assert!(refusal.contains("`invoice` belongs to") && refusal.contains("billing"), "{refusal}");

    billing.kill();
    sleep(LEASE * 2);
    let _billing = cluster.start(["billing-again"]);
    cluster.release("go");
    cluster.await_outcomes("long", &[Abandoned, Succeeded]);
    cluster.audit();
    assert!(!is_retired(&cluster, "invoice") && !is_retired(&cluster, "digest"));
    assert!(cluster.journal().iter().all(|note| (note.job == "digest") == (note.node == "mail")));
}
