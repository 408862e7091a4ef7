//! `run`: signals, the log, and dry runs.

use serde_json::Value;

use crate::harness::{Folder, assert_has, eventually};

const TICKING: &str = "jobDetails:\n  tick: { shell: echo >> ticks, fixedRate: 100ms }\n";
/// A job that goes on until the test lets it end.
const HELD: &str = "scheduler: { shutdownTimeout: 10m }
jobDetails:
  held: { shell: 'touch began; until [ -e release ]; do sleep 0.05; done; touch ended', at: startup }
";

#[test]
fn no_arguments_means_run() {
    let folder = Folder::with(TICKING);
    let mut running = folder.spawn("");
    eventually("two ticks", || folder.read("ticks").len() >= 2);
    running.stop();
    assert_has(&running.log(), &["1 job", "store=memory", "Every 100ms job=tick", "shut down"]);
}

#[test]
fn a_signal_lets_runs_finish() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::with(HELD);
        let mut running = folder.spawn("run");
        eventually("the run", || folder.path("began").exists());
        running.signal(signal);
        running.logs("shutting down");
        folder.write("release", "");
        running.exits(0);
        assert!(folder.path("ended").exists());
    }
}

#[test]
fn a_second_signal_exits_at_once() {
    let folder = Folder::with(HELD);
    let mut running = folder.spawn("run");
    eventually("the run", || folder.path("began").exists());
    running.signal("TERM");
    running.logs("shutting down");
    running.signal("INT");
    running.exits(1);
}

#[test]
fn the_log_shows_reloads_broken_edits_and_failures() {
    let folder = Folder::with(TICKING);
    let mut running = folder.spawn("run");
    running.logs("started");
    running.signal("HUP");
    running.logs("reloaded");
    folder.write("applicationContext.yaml", &TICKING.replace("100ms", "soon"));
    running.logs("2 |   tick: { shell: echo >> ticks, fixedRate: soon }");
    folder.write("applicationContext.yaml", &TICKING.replace("echo >> ticks", "exit 7"));
    running.logs("status 7");
    running.stop();
}

#[test]
fn json_logs_are_one_object_a_line_and_hold_no_secret() {
    let mut folder =
        Folder::with("jobDetails:\n  leak: { shell: 'echo $T; false', env: { T: '${TOKEN}' }, at: startup }\n");
    folder.env.push(("TOKEN", "t0ps3cr3t"));
    let mut running = folder.spawn("--json");
    running.logs("failed");
    running.stop();
    let records: Vec<Value> = running.log().lines().map(|line| serde_json::from_str(line).expect("JSON")).collect();
    let failure = records.iter().find(|record| record["level"] == "ERROR").expect("the failure");
    assert_eq!(failure["span"]["job"], "leak");
    assert!(running.log().contains("******") && !running.log().contains("t0ps3cr3t"));
}

#[test]
fn rust_log_chooses_the_level() {
    let mut folder = Folder::with(TICKING);
    folder.env.push(("RUST_LOG", "debug"));
    folder.spawn("run").logs("succeeded");
}

#[test]
fn a_dry_run_runs_nothing_and_touches_no_store() {
    let folder = Folder::with(&format!("{TICKING}scheduler: {{ jobStore: {{ url: 'sqlite:jobs.db' }} }}"));
    let mut running = folder.spawn("run --dry-run");
    running.logs("would run");
    running.signal("HUP");
    running.logs("reloaded");
    running.stop();
    assert!(!folder.path("ticks").exists() && !folder.path("jobs.db").exists());
    assert!(!running.log().contains("restart"));
}
