//! What one file says, however it is spelt and saved.

use std::time::Duration;

use scheduler_runtime::config::calendar_to_json;
use scheduler_runtime::model::{EventKind, Keep, Settings};
use serde_json::json;

use crate::support::{Folder, MAIN, assert_mentions, inline, job, meaning, trigger};

pub const YAML: &str = include_str!("everything.yaml");
pub const TOML: &str = include_str!("everything.toml");

#[test]
fn every_setting_is_read() {
    let context = Folder::yaml(YAML).load();
    let seconds = Duration::from_secs;
    let mut expected = Settings::default();
    (expected.instance_name, expected.application) = ("shop".into(), "billing".into());
    (expected.instance_id, expected.time_zone) = (Some("node-1".into()), "Europe/Berlin".parse().ok());
    (expected.auto_startup, expected.startup_delay) = (false, seconds(5));
    (expected.wait_for_jobs_to_complete_on_shutdown, expected.shutdown_timeout) = (false, seconds(60));
    (expected.max_concurrent_jobs, expected.thread_count) = (100, 8);
    let store = &mut expected.job_store;
    (store.url, store.table_prefix) = ("postgres://app@db/jobs".into(), "shop_".into());
    (store.misfire_threshold, store.cluster_checkin_interval, store.cluster_timeout) =
        (seconds(5), seconds(2), seconds(20));
    let history = &mut expected.history;
    (history.keep, history.retention, history.runs_per_trigger) = (Keep::Failures, seconds(7 * 86_400), 50);
    expected.group_limits = [("reports".into(), 2)].into();
    let admin = expected.admin.insert(Default::default());
    (admin.listen, admin.token, admin.allow_commands) = ("127.0.0.1:8080".parse().ok(), Some("for-tests".into()), true);
    expected.context = json!({ "region": "eu", "tier": "gold" }).as_object().unwrap().clone();
    assert_eq!(context.settings, expected);

    assert_eq!(context.beans[0].properties["mailer"], json!({ "ref": "mailer" }));
    let alerts = &context.listeners[0];
    assert_eq!(alerts.events, [EventKind::JobFailed, EventKind::JobOverdue]);
    assert_eq!([alerts.jobs.join(" "), alerts.triggers.join(" ")], ["reports/* backup", "*"]);
    assert!(context.notes.is_empty(), "{}", context.notes);
}

#[test]
fn every_declaration_is_read() {
    let context = Folder::yaml(YAML).load();
    let declared = &context.declarations;
    let lines = (declared.jobs.keys().map(|key| format!("job {key}: {}", job(&context, key.as_str()))))
        .chain(declared.triggers.keys().map(|key| format!("trigger {key}: {}", trigger(&context, key.as_str()))))
        .chain(declared.calendars.iter().map(|(name, it)| format!("calendar {name}: {}", calendar_to_json(&it.value))));
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn toml_says_the_same() {
    assert_eq!(meaning(&Folder::new(&[("a.toml", TOML)]).load()), meaning(&Folder::yaml(YAML).load()));
}

#[test]
fn toml_tables_are_built_as_the_toml_crate_builds_them() {
    for text in [
        "[X.a.b]\nc = 1\n[X.d]\n[X.a]\ne.f = 0x10\ne.g = [1.5e3, +2, [true], { h.i = 'j', h.k = \"\\u00e9\" }]",
        "[[X.a]]\nb = 1\n[X.a.c]\nd = 1\n[[X.a.e]]\n[[X.a]]\nb = 2\n[X.a.c]\nd = 2\n[[X.a.e]]\nf = '''\nx\n'''",
        "X.a.b = 1\nX.'a.b' = 2\n[X.a.c]\nd = [\n  1, # one\n  2,\n]",
    ] {
        let text = text.replace('X', "scheduler.context");
        let expected: serde_json::Value = toml::from_str(&text).unwrap();
        let context = Folder::new(&[("a.toml", &text)]).load().settings.context;
        assert_eq!(json!(context), expected["scheduler"]["context"], "{text}");
    }
    for text in [
        "[X.a]\n[X.a]",
        "X.a = 1\n[X.a.b]",
        "X.a = {}\nX.a.b = 1",
        "[[X.a]]\n[X.a]",
        "X.a = []\n[[X.a]]",
        "X.a = { b = 1, b = 2 }",
    ] {
        let text = text.replace('X', "scheduler.context");
        assert!(toml::from_str::<serde_json::Value>(&text).is_err());
        assert_mentions(&Folder::new(&[("a.toml", &text)]).errors(), "is given twice");
    }
}

#[test]
fn unambiguous_spellings_of_names_and_times_are_read() {
    let context =
        inline("scheduler.instanceName: \u{a0}shop\njobDetails: { a: { targetMethod: a, at: 2030/01/31 09:00 } }");
    assert_eq!(context.settings.instance_name, "shop");
    assert_eq!(trigger(&inline("jobDetails.a:\n  targetMethod: a\n  cron: >\n    @daily\n"), "a")["cron"], "@daily");
    assert_eq!(trigger(&context, "a")["at"], "2030-01-31T09:00:00");
}

#[test]
fn the_way_of_saving_makes_no_difference() {
    for (name, text) in
        [(MAIN, YAML), ("a.TOML", TOML), ("quartz.properties", "org.quartz.scheduler.instanceName=Büro\n")]
    {
        let folder = Folder::new(&[(name, text)]);
        let expected = meaning(&folder.load());
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for bytes in [
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.replace('\n', "\r").into_bytes(),
            text.replace('\n', " \t\n").into_bytes(),
            text.trim_end().into(),
            [b"# Gr\xfc\xdfe\n", text.as_bytes()].concat(),
        ] {
            folder.write(name, bytes);
            assert_eq!(meaning(&folder.load()), expected);
        }
    }
}

#[test]
fn a_value_in_another_encoding_is_refused() {
    let folder = Folder::yaml("");
    folder.write(MAIN, b"jobDetails:\n  a: { shell: rm B\xfcro }");
    assert_mentions(&folder.errors(), "this text is not UTF-8\n --> applicationContext.yaml:2:15");
}

#[test]
fn keys_and_values_bind_as_in_spring() {
    let relaxed = inline(
        "
scheduler.job-store.misfire_threshold: PT5S
scheduler: { JOB_STORE: { TablePrefix: x_ }, auto-startup: no }
job-details:
  DEFAULT/My_Job:
    target-method: run
    WHEN_BUSY: SKIP
    job-data-as-map: { Keep-Me: 1 }
    repeatInterval: 1500
    startDelay: 1_000
    repeat-count: -1
    timeZone: GMT+8:00
    calendarName: Week_End
    misfireInstructionName: MISFIRE_INSTRUCTION_RESCHEDULE_NEXT_WITH_REMAINING_COUNT
calendars:
  Week_End: { kind: Weekly, days-of-week: 'friday-Sun' }",
    );
    let plain = inline(
        "
scheduler: { jobStore: { misfireThreshold: 5s, tablePrefix: x_ }, autoStartup: false }
jobDetails:
  My_Job: { targetMethod: run, whenBusy: skip, jobData: { Keep-Me: 1 }, fixedRate: 1500ms, initialDelay: 1s,
            zone: 'GMT+8:00', calendar: Week_End, misfireInstruction: nextWithRemainingCount }
calendars:
  Week_End: { kind: weekly, daysOfWeek: [FRI, SAT, SUN] }",
    );
    assert_eq!(meaning(&relaxed), meaning(&plain));
    assert_eq!(job(&relaxed, "My_Job")["jobData"], json!({ "Keep-Me": 1 }));
}

#[test]
fn scalars_keep_their_text() {
    let context = inline(
        "
jobDetails:
  007:
    command: [echo, no, 007, 1.10, 12:30, null, ~, 0x1F]
    env: { EMPTY: , ON: yes }
    jobData: { a: no, b: 007, c: 1.10, d: 12:30, e: 7, f: -1.5, g: true, h: '7', i: 1e3, j: 2030-01-01, k: [null], l: !!str 5 }",
    );
    let job = job(&context, "007");
    assert_eq!(job["command"], json!(["echo", "no", "007", "1.10", "12:30", "null", "~", "0x1F"]));
    assert_eq!(job["env"], json!({ "EMPTY": "", "ON": "yes" }));
    let expected = json!({
        "a": "no", "b": "007", "c": "1.10", "d": "12:30", "e": 7, "f": -1.5, "g": true, "h": "7", "i": "1e3",
        "j": "2030-01-01", "k": [null], "l": "5",
    });
    assert_eq!(job["jobData"], expected);
}

#[test]
fn merge_keys_fill_in_what_a_map_leaves_out() {
    let context = inline(
        "
---
x-slow: &slow { timeout: 1h, whenBusy: skip }
x-quick: &quick { timeout: 1s, scope: node }
jobDetails:
  a: { <<: [*slow, *quick], targetMethod: a, whenBusy: replace }
...",
    );
    assert_eq!(
        job(&context, "a"),
        json!({ "targetMethod": "a", "timeout": "1h", "whenBusy": "replace", "scope": "node" })
    );
}

#[test]
fn triggers_get_the_schedulers_zone_only_if_it_is_set() {
    let jobs = "jobDetails: { a: { targetMethod: a, fixedRate: 1s } }";
    assert_eq!(trigger(&inline(jobs), "a"), json!({ "fixedRate": "1s" }));
    assert_eq!(trigger(&inline(&format!("{jobs}\nscheduler.timeZone: Asia/Tokyo")), "a")["zone"], "Asia/Tokyo");
}

#[test]
fn the_cluster_timeout_follows_a_slow_check_in() {
    let context = inline("scheduler.jobStore.clusterCheckinInterval: 20000");
    assert_eq!(context.settings.job_store.cluster_timeout, Duration::from_secs(60));
}
