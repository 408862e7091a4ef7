//! Imports, profiles and overrides.

use scheduler_runtime::Error;
use scheduler_runtime::config::{Place, parse_override};
use scheduler_runtime::model::Key;
use serde_json::json;

use crate::support::{Folder, MAIN, assert_mentions, job, trigger, trigger_keys};

const PROFILE: &str = "applicationContext-prod.yaml";

fn with_profile(base: &str, profile: &str) -> Folder {
    Folder::new(&[(MAIN, base), (PROFILE, profile)]).profile("prod")
}

#[test]
fn each_layer_wins_over_those_before_it_and_is_remembered() {
    let folder = Folder::new(&[
        (MAIN, "imports: [jobs.d/*]\nscheduler.context: { c: file, d: file, e: file }"),
        ("quartz.properties", "org.quartz.context.key.a=quartz\norg.quartz.context.key.b=quartz"),
        ("jobs.d/1.yaml", "scheduler.context: { b: first }"),
        ("jobs.d/2.toml", "[scheduler.context]\nb = 'second'\nc = 'second'"),
        ("jobs.d/.2.toml.swp", "not a configuration"),
        ("applicationContext-prod.yml", "scheduler.context: { d: profile, e: profile }"),
    ])
    .env("SCHEDULER_PROFILES", " prod, ")
    .set("scheduler.context.e=override");
    let context = folder.load();
    let expected = json!({ "a": "quartz", "b": "second", "c": "file", "d": "profile", "e": "override" });
    assert_eq!(json!(context.settings.context), expected);
    let place = |key| folder.relative(context.locations.of_field(Place::Settings, &format!("context.{key}")).unwrap());
    let places = [
        "quartz.properties:1:26",
        "jobs.d/2.toml:2:5",
        "applicationContext.yaml:2:25",
        "applicationContext-prod.yml:1:25",
        "--set:1:21",
    ];
    assert_eq!(["a", "b", "c", "d", "e"].map(place), places);
}

#[test]
fn maps_merge_lists_replace_and_null_unsets() {
    let context = with_profile(
        "jobDetails: { a: { targetMethod: a, timeout: 1s, jobData: { list: [1, 2], map: { x: 1, y: 1 }, gone: 1 } } }",
        "jobDetails: { a: { timeout: null, jobData: { list: [3], map: { y: 2 }, gone: ~ } } }",
    )
    .load();
    assert_eq!(
        job(&context, "a"),
        json!({ "targetMethod": "a", "jobData": { "list": [3], "map": { "x": 1, "y": 2 } } })
    );
}

#[test]
fn a_schedule_or_a_target_replaces_the_earlier_one_whole() {
    let base = "
jobDetails:
  a: { targetObject: bean, targetMethod: m, after: [b], when: failure, priority: 1 }
  b: { shell: x, env: { A: 1 }, dailyTimeInterval: { interval: 1, unit: hour, daysOfWeek: MON } }
  c: { http: { url: 'http://a/', method: PUT } }
calendars: { days: { kind: monthly, days: [1] } }";
    let profile = "
jobDetails:
  a: { jobClass: A, fixedRate: 1s }
  b: { targetMethod: b, dailyTimeInterval: { interval: 2, unit: hour } }
  c: { http: { url: 'http://b/' } }
calendars: { days: { kind: weekly, daysOfWeek: SUN } }";
    let context = with_profile(base, profile).load();
    assert_eq!(job(&context, "a"), json!({ "jobClass": "A" }));
    assert_eq!(trigger(&context, "a"), json!({ "fixedRate": "1s", "priority": 1 }));
    assert_eq!(job(&context, "b"), json!({ "targetMethod": "b" }));
    assert_eq!(trigger(&context, "b"), json!({ "dailyTimeInterval": { "interval": 2, "unit": "hour" } }));
    assert_eq!(job(&context, "c"), json!({ "http": { "url": "http://b/" } }));

    let context = Folder::yaml(base).set("jobDetails[c].http.url=http://b/").load();
    assert_eq!(job(&context, "c"), json!({ "http": { "url": "http://b/", "method": "PUT" } }));
}

#[test]
fn a_jobs_own_trigger_follows_the_job() {
    let base = "jobDetails: { a: { targetMethod: a, cron: '@daily', zone: UTC } }";
    for unsetting in
        ["jobDetails: { a: null }", "jobDetails: null", "jobDetails: { a: { cron: null } }", "triggers: { a: null }"]
    {
        assert_eq!(trigger_keys(&with_profile(base, unsetting).load()), [""; 0], "{unsetting}");
    }
    let declared_afresh = with_profile(base, "jobDetails: { a: null }").set("jobDetails.a.targetMethod=b").load();
    assert_eq!(trigger_keys(&declared_afresh), [""; 0]);
    let retimed = with_profile(base, "triggers: { a: { fixedRate: 1s } }").load();
    assert_eq!(trigger(&retimed, "a"), json!({ "fixedRate": "1s", "zone": "UTC" }));
}

#[test]
fn a_section_whose_entries_are_commented_out_unsets_nothing() {
    let base = "jobDetails: { a: { targetMethod: a, cron: '@daily' } }";
    for profile in ["jobDetails:\n  # a: {}", "jobDetails:\n  a:\n    # timeout: 1s"] {
        assert_eq!(trigger_keys(&with_profile(base, profile).load()), ["a"]);
    }
}

#[test]
fn overrides_reach_any_key() {
    let context = Folder::yaml("jobDetails: { Reports.send_daily: { targetMethod: a, fixedRate: 1s } }")
        .set("jobDetails[Reports.send_daily].cron=*/5 * * * *")
        .set("job-details.Reports.send_daily.jobData.days=7")
        .set("jobDetails[a=b].command=[echo, 007]")
        .set("threadPool.threadCount=3")
        .set("org.quartz.scheduler.instanceName=shop")
        .set("properties.app.name=billing")
        .set("scheduler.application=${app.name}")
        .load();
    assert_eq!(trigger(&context, "Reports.send_daily"), json!({ "cron": "*/5 * * * *" }));
    assert_eq!(job(&context, "Reports.send_daily")["jobData"], json!({ "days": 7 }));
    assert_eq!(job(&context, "a=b"), json!({ "command": ["echo", "007"] }));
    let settings = context.settings;
    assert_eq!((settings.thread_count, &*settings.instance_name, &*settings.application), (3, "shop", "billing"));
    assert!(parse_override("scheduler.application").is_err() && parse_override("a=[b, {]").is_err());
}

#[test]
fn paths_start_at_the_file_that_says_them() {
    let folder = Folder::new(&[
        (MAIN, "imports: 'a [1]/jobs.yaml'\nscheduler.jobStore.url: sqlite://data/jobs.db?mode=rwc"),
        ("a [1]/jobs.yaml", "imports: [more/*.yaml]\njobDetails: { a: { shell: x, envFile: ./a.env } }"),
        ("a [1]/more/b.yaml", "jobDetails: { b: { shell: x, workingDirectory: work } }"),
    ]);
    let context = folder.load();
    assert_eq!(context.settings.job_store.url, format!("sqlite:{}?mode=rwc", folder.path("data/jobs.db").display()));
    let expected =
        json!({ "shell": "x", "envFile": folder.path("a [1]/a.env"), "workingDirectory": folder.path("a [1]") });
    assert_eq!(job(&context, "a"), expected);
    assert_eq!(job(&context, "b")["workingDirectory"], json!(folder.path("a [1]/more/work")));
    assert_eq!(folder.relative(&context.declarations.jobs[&Key::from("b")].owner.source), "a [1]/more/b.yaml");
}

#[test]
fn a_file_imported_twice_is_read_once() {
    let context = Folder::new(&[
        (MAIN, "imports: [a.yaml, '${second:b}.yaml']"),
        ("a.yaml", "imports: [common.yaml]\nscheduler.application: a"),
        ("b.yaml", "imports: [./common.yaml]\nscheduler.instanceName: b"),
        ("common.yaml", "scheduler.application: common"),
    ])
    .load();
    assert_eq!((&*context.settings.application, &*context.settings.instance_name), ("a", "b"));
}

#[test]
fn two_imports_that_pick_one_name_get_a_note() {
    let job = "jobDetails: { tidy: { shell: x } }";
    let folder = Folder::new(&[(MAIN, "imports: [d/*.yaml]"), ("d/a.yaml", job), ("d/b.yaml", job)]);
    assert_mentions(&folder.relative(folder.load().notes), "replaces the target of the job `tidy` at d/a.yaml:1:15");
}

#[test]
fn a_discovered_file_that_goes_missing_is_an_error_once_pinned() {
    let folder = Folder::yaml("jobDetails: {}");
    let path = folder.path(MAIN);
    let mut folder = folder.env("SCHEDULER_CONFIG", path.to_str().unwrap());
    (folder.sources.files, folder.sources.discover) = (Vec::new(), true);
    let context = folder.load();
    folder.sources.pin(&context);
    folder.sources.environment = Some([].into());
    std::fs::remove_file(path).unwrap();
    assert_mentions(&folder.errors(), "cannot read applicationContext.yaml: there is no such file");
}

#[test]
fn later_errors_point_at_the_layer_that_won() {
    let folder = with_profile("jobDetails: { a: { targetMethod: a } }", "jobDetails:\n  a:\n    targetMethod: b");
    let (context, key) = (folder.load(), Key::from("a"));
    let diagnose = |error| folder.relative(context.locations.diagnose(Place::Job(&key), &error));
    assert_mentions(&diagnose(Error::invalid("no").with_field("targetMethod")), "applicationContext-prod.yaml:3:19");
    assert_mentions(&diagnose(Error::invalid("no")), "applicationContext.yaml:1:15");
}
