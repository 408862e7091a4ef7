//! Nodes die, with runs in their hands.

use std::thread::sleep;
use std::time::Duration;

use scheduler_runtime::model::Outcome::{Abandoned, Lost, Succeeded};
use scheduler_runtime::model::Reason;
use serde_json::json;

use crate::rig::jobs::{every_second, held, only, steady_load};
use crate::rig::{CHECK_IN, Cluster, LEASE, Node, Step, Store, eventually, now, short_or_soak};

/// Kills the next node to begin a run, a little later, and starts another in its place.
fn kill_a_worker(cluster: &Cluster, nodes: &mut [Node], round: usize, delay: Duration) {
    let seen = cluster.journal().len();
    let victim = eventually("a node begins a run", || {
        let mut begun = cluster.journal().into_iter().skip(seen).filter(|note| note.step == Step::Began);
        begun.find_map(|note| nodes.iter().position(|node| node.name == note.node))
    });
    sleep(delay);
    std::mem::replace(&mut nodes[victim], cluster.node(&format!("heir-{round}")).spawn()).kill();
}

pub fn repeated_kills_lose_and_double_nothing(store: Store) {
    let cluster = Cluster::new(store, steady_load());
    let (mut nodes, mut random) = (cluster.start(["a", "b", "c"]), fastrand::Rng::with_seed(1));
    for round in 0..short_or_soak(10, 200) {
        kill_a_worker(&cluster, &mut nodes, round, Duration::from_millis(random.u64(..1200)));
    }
    cluster.audit();
    assert!(cluster.journal().iter().any(|note| note.recovering), "no kill hit a run");
}

pub fn a_job_with_three_triggers_never_overlaps(store: Store) {
    let trigger = json!({ "jobDetail": "single", "fixedRate": "1s", "startTime": now() });
    let mut declarations = only([("single", json!({ "targetMethod": "work", "jobData": { "millis": 150 } }))]);
    declarations["triggers"] = json!({ "x": trigger, "y": trigger, "z": trigger });
    let cluster = Cluster::new(store, declarations);
    let mut nodes = cluster.start(["a", "b", "c"]);
    for round in 0..short_or_soak(2, 20) {
        cluster.await_note("single", Step::Ended, 15 * (round + 1));
        kill_a_worker(&cluster, &mut nodes, round, Duration::ZERO);
    }
    cluster.audit();
    cluster.assert_no_overlap("single");
}

pub fn an_at_most_once_run_is_lost_and_never_repeated(store: Store) {
    let cluster = Cluster::new(
        store,
        only([
            (
                "charge",
                held("never", json!({ "requestsRecovery": false, "retry": { "maxAttempts": 3, "backoff": "1ms" } })),
            ),
            ("alarm", json!({ "targetMethod": "work", "after": ["charge"], "when": "failure" })),
            ("tick", every_second("work")),
        ]),
    );
    let [doomed] = cluster.start(["doomed"]);
    cluster.await_note("charge", Step::Began, 1);
    let _survivors = cluster.start(["b", "c"]);
    doomed.kill();

    let lost = &cluster.await_outcomes("charge", &[Lost])[0];
    assert_eq!(lost.detail.reason, Some(Reason::NodeDied));
    let dead = cluster
        .ask(async |scheduler| scheduler.nodes().await)
        .into_iter()
        .find(|it| it.instance_id == lost.instance_id);
    assert!(lost.ended >= dead.expect("the dead node").last_seen + LEASE, "given up before its lease had run out");
    cluster.await_outcomes("alarm", &[Succeeded]);
    sleep(CHECK_IN * 2);
    cluster.audit();
    assert_eq!(cluster.notes("charge", Step::Began).len(), 1);
}

pub fn a_run_that_kills_its_node_is_recovered_three_times(store: Store) {
    let poison = json!({ "targetMethod": "work", "jobData": { "killsItsNode": true } });
    let cluster = Cluster::new(store, only([("poison", poison)]));
    let mut nodes = cluster.start(["a", "b", "c", "d", "e"]);
    cluster.run_now("poison");

    let history = cluster.await_outcomes("poison", &[Abandoned, Abandoned, Abandoned, Lost]);
    let attempts: Vec<_> = cluster.journal().iter().map(|it| (it.attempt, it.recovering, Some(it.fire_id))).collect();
    assert_eq!(attempts, [1, 2, 3, 4].map(|attempt| (attempt, attempt > 1, history[0].fire_id)));
    assert_eq!(nodes.iter_mut().map(Node::has_ended).filter(|ended| !ended).count(), 1);
}

pub fn a_run_cut_by_a_shutdown_is_recovered(store: Store) {
    let cluster = Cluster::new(store, only([("long", held("go", json!({})))]));
    let leaving = cluster.node("leaving").set("scheduler.shutdownTimeout", "500ms").start();
    let first = cluster.await_note("long", Step::Began, 1);
    let _heir = cluster.start(["heir"]);
    leaving.stop();

    let second = cluster.await_note("long", Step::Began, 2);
    assert_eq!(
        (&*second.node, second.recovering, second.fire_id, second.slot),
        ("heir", true, first.fire_id, first.slot)
    );
    cluster.release("go");
    cluster.await_outcomes("long", &[Abandoned, Succeeded]);
    assert_eq!(cluster.notes("long", Step::Cancelled).len(), 1);
    cluster.assert_no_overlap("long");
}
