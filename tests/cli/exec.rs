//! `exec`.

use serde_json::{Value, json};

use crate::harness::{Folder, Running, assert_has, eventually};

#[test]
fn the_run_gets_what_a_scheduled_one_does_and_nothing_else_happens() {
    let mut folder = Folder::with(
        r#"scheduler: { jobStore: { url: 'sqlite:jobs.db' }, startupDelay: 1h, autoStartup: false }
jobDetails:
  show:
    shell: echo "$SCHEDULER_JOB $SCHEDULER_TRIGGER $SCHEDULER_ATTEMPT $SCHEDULER_SCHEDULED_TIME $T $SCHEDULER_DATA"
    env: { T: '${TOKEN}' }
    jobData: { a: job, b: job, c: job }
  other: { shell: touch other, at: startup }
  follower: { shell: touch follower, after: [show] }
listeners:
  spy: { class: command, events: [jobAdded, jobStarted, jobSucceeded], properties: { command: [touch, heard] } }
triggers:
  nightly: { jobDetail: show, cron: '0 0 3 * * ?', zone: Asia/Tokyo, jobData: { b: trigger } }
"#,
    );
    folder.env.push(("TOKEN", "t0ps3cr3t"));
    folder.ok("check");
    assert_eq!(
        folder.ok("exec show --at 2020-01-01T09:00 --data c=given"),
        "show nightly 1 2020-01-01T00:00:00Z ****** {\"a\":\"job\",\"b\":\"trigger\",\"c\":\"given\"}\n"
    );
    assert!(["other", "follower", "heard", "jobs.db"].iter().all(|file| !folder.path(file).exists()));
}

#[test]
fn any_kind_of_trigger_gives_exactly_one_run() {
    for keys in [
        "at: startup",
        "at: now",
        "fixedRate: 10ms",
        "after: [other]",
        "cron: '-'",
        "cron: '* * * * * ?', endTime: '2001-01-01T00:00Z', calendar: never",
        "fixedDelay: 1s, initialDelay: 1h, jitter: 1m, repeatCount: 2, misfireInstruction: ignoreMisfires",
        "scope: node, fixedRate: 1s",
        "enabled: false",
    ] {
        let folder = Folder::with(&format!(
            "calendars: {{ never: {{ kind: monthly, days: [1] }} }}\njobDetails:\n  other: {{ shell: x }}\n  a: {{ shell: echo >> runs, {keys} }}"
        ));
        assert!(!folder.ends(0, "exec a").1.contains("WARN"), "{keys}");
        assert_eq!(folder.read("runs"), "\n", "{keys}");
    }
}

#[test]
fn the_exit_status_follows_the_outcome() {
    let folder = Folder::with(
        "jobDetails:
  fails: { shell: 'echo no luck; exit 3', retry: { maxAttempts: 5, backoff: 1h } }
  hangs: { shell: sleep 600, timeout: 50ms }
",
    );
    let (output, log) = folder.ends(1, "exec fails");
    assert_eq!(output, "no luck\n");
    assert_has(&log, &["error: fails failed", "status 3"]);
    let entry: Value = serde_json::from_str(&folder.ends(1, "exec hangs --json").0).expect("JSON");
    assert_eq!((&entry["outcome"], &entry["attempt"]), (&json!("timedOut"), &json!(1)));
    assert_has(&folder.refused("exec fials"), &["did you mean `fails`?"]);
}

#[test]
fn triggers_with_data_of_their_own_need_a_choice() {
    let folder = Folder::with(
        "jobDetails:
  sync: { shell: echo $SCHEDULER_DATA }
triggers:
  east: { jobDetail: sync, fixedRate: 1h, jobData: { region: east } }
  west: { jobDetail: sync, fixedRate: 1h, jobData: { region: west } }
",
    );
    assert_has(&folder.refused("exec sync"), &["--trigger", "east, west"]);
    assert_has(&folder.refused("exec sync --trigger wset"), &["did you mean `west`?"]);
    assert_eq!(folder.ok("exec sync --trigger west"), "{\"region\":\"west\"}\n");
}

#[test]
fn output_is_shown_as_it_comes_and_whole() {
    let mut folder = Folder::with(
        r#"jobDetails:
  talk:
    shell: printf t0ps; sleep 0.1; echo 3cr3t; until [ -e heard ]; do sleep 0.05; done; seq 20000; head -c 2000000 /dev/zero
    env: { T: '${TOKEN}' }
  key: { command: [echo, '${KEY}'] }
"#,
    );
    folder.env.extend([("TOKEN", "t0ps3cr3t"), ("KEY", "one line")]);
    let shown = std::fs::File::create(folder.path("shown")).expect("a file");
    let mut running = Running::start(folder.command("exec talk").stdout(shown));
    eventually("the first line", || folder.read("shown") == "******\n");
    folder.write("heard", "");
    running.exits(0);
    let numbers: String = (1..=20_000).map(|number| format!("{number}\n")).collect();
    assert!(folder.read("shown") == format!("******\n{numbers}[a line of over 1 MiB]\n"));
    folder.env.push(("KEY", "first half\nsecond half"));
    assert_eq!(folder.ok("exec key"), "******\n");
}

#[test]
fn a_signal_interrupts_the_run() {
    let folder = Folder::with("jobDetails:\n  long: { shell: 'touch began; sleep 600' }\n");
    let mut running = folder.spawn("exec long");
    eventually("the run", || folder.path("began").exists());
    running.signal("INT");
    running.exits(1);
    assert_has(&running.log(), &["long interrupted"]);
}
