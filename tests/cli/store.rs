//! The commands that work through the store, on SQLite and beside a running scheduler.

use serde_json::{Value, json};

use crate::harness::{Folder, Running, assert_has, eventually};

const STORE: &str = "scheduler: { jobStore: { url: 'sqlite:jobs.db' } }\n";
const NEVER: &str = "cron: '0 0 3 1 1 ? 2099'";

fn started(jobs: &str) -> (Folder, Running) {
    let folder = Folder::with(&format!("{STORE}jobDetails:\n{jobs}"));
    let mut running = folder.spawn("run");
    running.logs("started");
    (folder, running)
}

/// The history of `job`, once it has so many entries.
fn history(folder: &Folder, job: &str, length: usize) -> Value {
    let read = || folder.json(&format!("history {job}"));
    eventually("history", || read().as_array().is_some_and(|rows| rows.len() >= length));
    read()
}

#[test]
fn memory_is_refused_and_no_file_is_made() {
    let folder = Folder::with(&format!("{STORE}jobDetails:\n  a: {{ shell: x, {NEVER} }}"));
    for line in ["list", "history", "nodes", "why a", "trigger a", "pause a", "resume a", "interrupt a", "rerun a"] {
        assert_has(&folder.refused(line), &["no store at", "jobs.db"]);
        assert_has(&folder.refused(&format!("{line} --set scheduler.jobStore.url=memory")), &["admin API"]);
    }
    for line in ["plan", "migrate", "migrate --print"] {
        assert_has(&folder.refused(&format!("{line} --set scheduler.jobStore.url=memory")), &["admin API"]);
    }
    assert_eq!(folder.json("plan")["jobs"]["added"], json!(["a"]));
    assert!(!folder.path("jobs.db").exists());
}

#[test]
fn only_migrate_and_run_make_tables_or_a_cluster() {
    let folder = Folder::with(&format!("{STORE}jobDetails:\n  a: {{ shell: x, {NEVER} }}"));
    folder.ok("migrate");
    for (slip, lack) in
        [("jobStore.tablePrefix=typo_", "no tables `typo_*`"), ("instanceName=typo", "no cluster `typo`")]
    {
        assert_eq!(folder.json(&format!("plan --set {slip}"))["jobs"]["added"], json!(["a"]));
        for line in ["list", "pause --all", "nodes"] {
            assert_has(&folder.refused(&format!("{line} --set {slip}")), &[lack, "migrate`"]);
        }
    }
    assert_eq!(folder.json("list"), json!([]));
}

#[test]
fn a_triggered_run_shows_in_history() {
    let (folder, _running) = started(&format!("  reports/daily: {{ shell: echo $SCHEDULER_DATA, {NEVER} }}"));
    let queued = folder.json("trigger reports/daily --data day=monday");
    let row = &history(&folder, "reports/daily", 1)[0];
    let nodes = folder.json("nodes");
    assert_eq!((nodes.as_array().map(Vec::len), &nodes[0]["status"]), (Some(1), &json!("firing")));
    assert_eq!(
        (&row["job"], &row["outcome"], &row["attempt"]),
        (&json!("reports/daily"), &json!("succeeded"), &json!(1))
    );
    assert_eq!((&row["instanceId"], &row["fireId"]), (&nodes[0]["instanceId"], &queued["fireIds"][0]));
    assert!(row["trigger"].is_string() && row["scheduledTime"].is_string());
    assert_has(&folder.ok("history --output"), &["succeeded", "{\"day\":\"monday\"}"]);
    assert_eq!(folder.json("history --outcome failed,timed-out"), json!([]));
    for command in ["trigger", "pause", "resume", "interrupt", "rerun", "why", "history"] {
        for slip in ["reports/dialy", "daily"] {
            assert_has(&folder.refused(&format!("{command} {slip}")), &["did you mean `reports/daily`?"]);
        }
    }
}

#[test]
fn jobs_can_be_paused_while_the_file_has_errors_that_do_not_concern_the_store() {
    let (folder, _running) = started(&format!("  a: {{ shell: x, {NEVER} }}"));
    let store = "jobStore: { url: 'sqlite:jobs.db' }";
    let jobs = "jobDetails: { a: { command: [x, '${ONLY_THE_SERVICE_HAS_THIS}'], cron: nonsense } }";
    let write =
        |settings: &str| folder.write("applicationContext.yaml", &format!("scheduler: {{ {settings} }}\n{jobs}"));

    write(&format!("{store}, admin: {{ token: '${{NOR_THIS}}' }}"));
    assert_has(&folder.ends(0, "pause a").1, &["has errors", "`check`"]);
    assert_has(&folder.ok("why a"), &["paused since"]);
    for line in ["check", "plan", "run"] {
        assert_has(&folder.refused(line), &["nonsense"]);
    }

    // Each of these leaves in doubt which cluster is meant.
    for (doubt, error) in [("instanceName: '${CLUSTER}'", "CLUSTER"), ("instanceNam: b", "instanceNam"), ("[", "error")]
    {
        write(&format!("{store}, {doubt}"));
        assert_has(&folder.refused("resume a"), &[error]);
    }
    write(store);
    assert_eq!(folder.json("list")[0]["triggers"][0]["status"], "paused");
}

#[test]
fn a_pause_says_who_made_it() {
    let (folder, mut running) = started(&format!("  g/a: {{ shell: x, {NEVER} }}\n  b: {{ shell: x, {NEVER} }}"));
    let statuses = || [0, 1].map(|index| folder.json("list")[index]["triggers"][0]["status"].clone());
    folder.ok("pause g/a");
    assert_eq!(statuses(), ["normal", "paused"]);
    assert_has(&folder.ok("why g/a"), &["paused since", "operator at the command line on"]);
    assert_has(&folder.ok("list g/"), &["JOB  TRIGGER  STATUS", "g/a  g/a      paused"]);
    folder.ok("resume --group g");
    folder.ok("pause --trigger b");
    assert_eq!(statuses(), ["paused", "normal"]);
    assert_has(&folder.refused("pause --group h"), &["no job is in the group `h`"]);
    folder.ok("resume --all");
    assert_eq!(statuses(), ["normal", "normal"]);
    running.stop();
    assert_eq!(folder.json("why b")["findings"][0]["answer"], "noScheduler");
    assert_has(&folder.ends(0, "trigger b").1, &["no scheduler is firing"]);
}

#[test]
fn interrupt_stops_a_run() {
    let (folder, _running) = started("  long: { shell: 'touch began; sleep 600', at: now }");
    eventually("the run", || folder.path("began").exists());
    assert_eq!(folder.json("list")[0]["running"], 1);
    assert_eq!(folder.json("interrupt long")["interrupted"], 1);
    assert_eq!(history(&folder, "long", 1)[0]["outcome"], "interrupted");
    assert_has(&folder.ok("interrupt long"), &["is not running"]);
}

#[test]
fn rerun_repeats_the_failed_slot_once() {
    let (folder, mut running) = started("  bill: { shell: test -e mended, at: now }");
    let failed = history(&folder, "bill", 1)[0].clone();
    folder.write("mended", "");
    folder.ok("trigger bill");
    history(&folder, "bill", 2);
    folder.ok("rerun bill");
    let again = history(&folder, "bill", 3)[0].clone();
    assert_eq!(
        (&failed["outcome"], &again["outcome"], &again["attempt"]),
        (&json!("failed"), &json!("succeeded"), &json!(2))
    );
    assert_eq!((&again["scheduledTime"], &again["fireId"]), (&failed["scheduledTime"], &failed["fireId"]));
    assert_has(&folder.refused("rerun bill"), &["no slot that failed"]);
    assert_has(&folder.refused("rerun bill --at 2001-01-01"), &["no recorded slot"]);

    running.stop();
    let line = format!("rerun bill --trigger bill --at {}", failed["scheduledTime"].as_str().expect("a time"));
    assert_eq!(folder.json(&line)["attempt"], 3);
    assert_has(&folder.refused(&line), &["already queued"]);
}

#[test]
fn rerun_does_not_repeat_a_slot_that_was_made_good_whatever_history_keeps() {
    let job = "  bill: { shell: test -e mended, at: now }";
    let folder = Folder::with(&format!("{STORE}jobDetails:\n{job}"));
    let mut running = folder.spawn("run --set scheduler.history.keep=failures");
    running.logs("started");
    history(&folder, "bill", 1);
    folder.write("mended", "");
    assert_has(&folder.refused("rerun bill --set scheduler.history.keep=none"), &["no telling", "--at"]);
    folder.ok("rerun bill");
    history(&folder, "bill", 2);
    assert_has(&folder.refused("rerun bill"), &["no slot that failed"]);
}

#[test]
fn rerun_takes_the_latest_of_many_missed_slots_or_the_one_named() {
    let keys = "cron: '0 0 3 * * ?', startTime: 2020-01-01, endTime: 2020-01-06, misfireInstruction: doNothing";
    let (folder, _running) = started(&format!("  bill: {{ shell: echo $SCHEDULER_SCHEDULED_TIME >> billed, {keys} }}"));
    assert_eq!(history(&folder, "bill", 1)[0]["count"], 5);
    for (line, entries) in [("rerun bill --at 2020-01-04T03:00", 2), ("rerun bill", 3)] {
        folder.ok(line);
        history(&folder, "bill", entries);
    }
    assert_eq!(folder.read("billed"), "2020-01-04T03:00:00Z\n2020-01-05T03:00:00Z\n");
    assert_has(&folder.refused("rerun bill"), &["the last of 5 missed slots", "--at"]);
}

#[test]
fn plan_shows_the_difference_and_changes_nothing() {
    let jobs = |password: &str| format!("  a: {{ command: [curl, 'ftp://me:{password}@files'], {NEVER} }}\n");
    let (folder, mut running) = started(&(jobs("hunter2") + "  old: { shell: x }"));
    running.stop();
    assert_has(&folder.ok("plan"), &["Nothing to change"]);
    let edited = jobs("hunter3").replace("0 0 3", "0 0 4");
    folder.write("applicationContext.yaml", &format!("{STORE}jobDetails:\n{edited}  new: {{ shell: x }}"));
    let (text, plan) = (folder.ok("plan"), folder.json("plan"));
    assert_has(&text, &["+ job new", "~ job a", "- job old", r#"cron: "0 0 3 1 1 ? 2099" -> "0 0 4 1 1 ? 2099""#]);
    assert_eq!(plan["jobs"], json!({ "added": ["new"], "changed": ["a"], "retired": ["old"] }));
    assert!(!format!("{text}{plan}{}", folder.json("list")).contains("hunter"));
    assert_has(&folder.refused("trigger new"), &["no running scheduler has stored it yet"]);
    assert_has(&folder.refused("plan --set scheduler.application=other"), &["already belongs to"]);
}

#[test]
fn without_auto_startup_it_stands_by() {
    let folder = Folder::with(&format!("{STORE}jobDetails:\n  a: {{ shell: touch ran, at: now }}"));
    let mut running = folder.spawn("run --set scheduler.autoStartup=false");
    running.logs("in standby");
    assert_has(&folder.ok("nodes"), &["standby"]);
    assert_eq!(folder.json("why a")["findings"][0]["answer"], "standby");
    running.stop();
    assert!(!folder.path("ran").exists());
}

#[test]
fn a_signal_while_waiting_for_an_instance_id_ends_the_start() {
    let folder = Folder::with(&format!("{STORE}jobDetails:\n  a: {{ shell: x }}"));
    let line = "run --set scheduler.instanceId=one --set scheduler.jobStore.clusterCheckinInterval=10m";
    let mut first = folder.spawn(line);
    first.logs("started");
    first.signal("KILL");
    drop(first);
    let mut second = folder.spawn(line);
    second.logs("waiting to see");
    second.stop();
    assert!(!second.log().contains("started"));
}

#[test]
fn long_lists_are_whole() {
    let jobs: String = (0..10_050).map(|number| format!("  j{number}: {{ shell: x, {NEVER} }}\n")).collect();
    let (folder, mut running) = started(&jobs);
    running.stop();
    folder.write("applicationContext.yaml", STORE);
    let listed = folder.json("list");
    assert_eq!(
        listed.as_array().map(|jobs| jobs.iter().filter(|job| job["triggers"][0].is_object()).count()),
        Some(10_050)
    );
    folder.ok("pause --all");
    assert_eq!(folder.json("history").as_array().map(Vec::len), Some(10_050));
    assert_eq!(folder.ok("history").lines().count(), 51);
}
