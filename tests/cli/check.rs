//! `check`.

use serde_json::{Value, json};

use crate::harness::{Folder, assert_has};

#[test]
fn each_trigger_is_shown_in_english_and_no_store_is_opened() {
    let folder = Folder::with(
        "scheduler: { jobStore: { url: 'sqlite:jobs.db' } }
jobDetails:
  backup: { command: [pg_dump, app], cron: '0 15 10 ? * MON-FRI', zone: Europe/Berlin, startTime: '2090-01-01T00:00' }
  spare: { shell: 'true' }
",
    );
    let expected =
        ["At 10:15, Monday to Friday", "pg_dump app", "Mon 2090-01-02 10:15:00 CET", "No trigger", "zone data: 20"];
    assert_has(&folder.ok("check"), &expected);
    let findings = folder.json("check");
    assert_eq!((&findings["jobs"], &findings["notes"]), (&json!(2), &json!([])));
    assert_eq!(findings["triggers"][0]["next"][0], "2090-01-02T09:15:00Z");
    assert!(!folder.path("jobs.db").exists());
}

#[test]
fn every_error_has_its_place_and_a_fix() {
    let folder =
        Folder::with("jobDetails:\n  a: { shell: x, cron: '0 0 9 ? * WEB' }\n  b: { shell: x, fixedRat: 5s }\n");
    for command in ["check", "run", "next", "list"] {
        let expected = ["applicationContext.yaml:2:", "? * WEB' }", "WED", "applicationContext.yaml:3:18", "fixedRate"];
        assert_has(&folder.refused(command), &expected);
    }
    let error: Value = serde_json::from_str(&folder.refused("check --json")).expect("JSON");
    let second = &error["error"]["diagnostics"][1];
    assert_eq!(
        (&second["file"], &second["line"], &second["column"]),
        (&json!("applicationContext.yaml"), &json!(3), &json!(18))
    );
}

#[test]
fn a_missing_target_and_a_missing_store_are_reported_together() {
    let folder = Folder::with("jobDetails:\n  a: { targetMethod: elsewhere, fixedRate: 1h }\n");
    assert_has(&folder.refused("check --set scheduler.jobStore.url=cassandra://db"), &["`elsewhere`", "`cassandra`"]);
    assert_has(&folder.ok("check --no-targets"), &["Every 1h"]);
    assert_eq!(folder.json("next")["a"].as_array().map(Vec::len), Some(5));
}

#[test]
fn likely_slips_are_notes() {
    let folder = Folder::with(
        "scheduler: { quartzProperties: { org.quartz.threadPool.threadPriority: 5 } }
jobDetails:
  flood: { shell: x, cron: '* */10 * * * ?' }
  past: { shell: x, at: '2001-01-01T00:00:00Z' }
  over: { shell: x, cron: '0 0 3 * * ?', endTime: '2001-01-01T00:00:00Z' }
",
    );
    let (output, notes) = folder.ends(0, "check");
    assert_has(&output, &["4 notes"]);
    assert_has(&notes, &["threadPriority", "applicationContext.yaml:3:", "in the past", "`over` has no fire time"]);
    assert_eq!(folder.json("check")["notes"][3]["severity"], "note");
}

#[test]
fn secrets_are_not_shown() {
    let mut folder = Folder::with(
        "scheduler: { jobStore: { url: 'sqlite:${FILE}' } }
jobDetails:
  a: { command: [curl, '${TOKEN}', 'ftp://me:hunter2@files'], fixedRate: 1h }
",
    );
    folder.env.extend([("TOKEN", "t0ps3cr3t"), ("FILE", "jobs.db")]);
    for line in ["check", "check --json", "plan", "plan --json"] {
        let (output, log) = folder.ends(0, line);
        assert!(
            !["t0ps3cr3t", "hunter2"].iter().any(|secret| output.contains(secret) || log.contains(secret)),
            "{output}{log}"
        );
    }
    assert_has(&folder.ok("check"), &["curl ${TOKEN} ftp://me:******@files"]);
}

#[test]
fn the_files_on_the_deployment_page_are_valid() {
    let page = include_str!("../../docs/deployment.md");
    let between =
        |start: &str, end: &str| page.split(start).last().and_then(|rest| rest.split(end).next()).expect("an example");
    for example in [between("applicationContext.yaml: |\n", "---"), between("```yaml\n", "```")] {
        let mut folder = Folder::with(example);
        folder.env.extend([("DATABASE_URL", "sqlite:jobs.db"), ("ADMIN_TOKEN", "a-long-and-random-token")]);
        assert_eq!(folder.json("check")["notes"], json!([]));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn too_many_values_are_refused_in_little_memory() {
    let (folder, values) = (Folder::empty(), "1,".repeat(3_000_001));
    for (name, text) in [("a.yaml", format!("x-a: [{values}]")), ("a.toml", format!("x-a = [{values}]"))] {
        folder.write(name, &text);
        // A tree of them would take about 200 MiB.
        let mut check = std::process::Command::new("sh");
        check.args(["-c", r#"ulimit -d 100000 && exec "$0" check -c "$1""#, crate::PROGRAM]).arg(folder.path(name));
        let output = check.env("TOKIO_WORKER_THREADS", "1").output().expect("the program starts");
        assert_has(&String::from_utf8_lossy(&output.stderr), &["more than 3000000 values"]);
    }
}
