//! A program that calls `cli` has the whole command line, aware of its own jobs.
#![cfg(unix)]

#[path = "../../harness.rs"]
mod harness;

use harness::{Folder, assert_has, eventually};

const PROGRAM: &str = env!("CARGO_BIN_EXE_billing");

#[test]
fn with_no_file_annotated_jobs_just_run() {
    let folder = Folder::empty();
    let mut running = folder.spawn("");
    running.logs("application=billing");
    eventually("a beat", || folder.path("beat").exists());
    running.stop();
}

#[test]
fn only_running_makes_the_lazy_bean() {
    let folder = Folder::with("scheduler: { jobStore: { url: 'sqlite:jobs.db' } }");
    assert_has(&folder.ok("check"), &["heartbeat", "Every 100ms"]);
    assert_eq!(folder.json("plan")["jobs"]["added"][0], "heartbeat");
    for line in ["next", "migrate", "list"] {
        folder.ok(line);
    }
    folder.spawn("run --dry-run").logs("would run");
    assert!(!folder.path("connected").exists());
    folder.ok("exec heartbeat");
    assert!(folder.path("connected").exists() && folder.path("beat").exists());
}

#[test]
fn a_signal_ends_a_start_that_waits_for_a_bean() {
    let folder = Folder::empty();
    folder.write("unreachable", "");
    let mut running = folder.spawn("run");
    eventually("the connection", || folder.path("connected").exists());
    running.stop();
    assert_eq!(folder.read("beat"), "");
    assert!(!running.log().contains("started"));
}

#[test]
fn check_knows_the_targets_and_their_data() {
    let folder = Folder::with("jobDetails:\n  tidy: { targetMethod: purge, jobData: { days: many } }\n");
    assert_has(&folder.ends(0, "check").1, &["a run of `tidy` would fail", "applicationContext.yaml:2:"]);
    assert_eq!(folder.json("check --set jobDetails[tidy].jobData.days=${DAYS:7}")["notes"], serde_json::json!([]));
    assert_has(&folder.refused("check --set jobDetails[tidy].targetMethod=prge"), &["did you mean `purge`?"]);
}

#[test]
fn exec_makes_one_run_even_if_it_asks_for_another() {
    let folder = Folder::with("jobDetails:\n  tidy: { targetMethod: purge }\n");
    assert_eq!(folder.ok("exec tidy --data days=7"), "purging 7 days\n");
    assert!(!folder.path("beat").exists());
}
