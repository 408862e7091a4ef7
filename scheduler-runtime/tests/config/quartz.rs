//! `quartz.properties` and `quartzProperties`.

use std::time::Duration;

use scheduler_runtime::config::quartz_settings;
use serde_json::json;

use crate::support::{Folder, MAIN, assert_mentions};

pub const SAMPLE: &str = include_str!("../../../configs/quartz/quartz.properties");

fn properties(text: &str) -> Folder {
    Folder::new(&[("quartz.properties", text)])
}

#[test]
fn every_key_of_a_clustered_set_up_is_accounted_for() {
    let context = properties(SAMPLE).env("DB_PASSWORD", "p@ss/w%rd").load();
    let (settings, store) = (&context.settings, &context.settings.job_store);
    assert_eq!((&*settings.instance_name, &settings.instance_id), ("BillingScheduler", &None));
    assert_eq!((settings.thread_count, settings.max_concurrent_jobs), (25, 25));
    assert_eq!(store.url, "postgres://billing:p%40ss%2Fw%25rd@localhost:5432/billing");
    assert_eq!((&*store.table_prefix, store.misfire_threshold), ("qrtz_sched_", Duration::from_secs(120)));
    assert_eq!([store.cluster_checkin_interval, store.cluster_timeout], [7_500, 22_500].map(Duration::from_millis));
    assert_eq!(settings.context["region"], "eu");
    assert_eq!(context.secrets.mask("p@ss/w%rd"), "******");
    assert_eq!(context.secrets.hidden_variables(), ["DB_PASSWORD"]);
    let notes: Vec<_> = context.notes.iter().map(|note| note.message.as_str()).collect();
    insta::assert_snapshot!(notes.join("\n"));
}

#[test]
fn jdbc_urls_become_the_stores_own() {
    for (jdbc, expected) in [
        ("jdbc\\:postgresql\\://db/jobs", "postgres://app:pw@db/jobs"),
        ("jdbc:postgresql:jobs", "postgres://app:pw@localhost/jobs"),
        (
            "jdbc:postgresql://db/jobs?user=me&password=a%26b&ssl=true",
            "postgres://me:a%26b@db/jobs?sslmode=verify-full",
        ),
        (
            "jdbc:postgresql://db/jobs?currentSchema=q&tcpKeepAlive=true",
            "postgres://app:pw@db/jobs?options=-c%20search_path%3Dq",
        ),
        (
            "jdbc:mysql://db:3306/jobs?useSSL=false&\\\n    serverTimezone=UTC",
            "mysql://app:pw@db:3306/jobs?ssl-mode=DISABLED",
        ),
        ("jdbc:mariadb://db/jobs?sslMode=verify-full", "mysql://app:pw@db/jobs?ssl-mode=VERIFY_IDENTITY"),
        ("jdbc:sqlite:jobs.db", "sqlite:jobs.db"),
    ] {
        let source = "org.quartz.dataSource.my\\ data.source";
        let folder = properties(&format!(
            "org.quartz.jobStore.dataSource: my data.source  \n{source}.url: {jdbc}\n{source}.user app\n{source}.password=\\u0070w"
        ));
        assert_eq!(folder.relative(folder.load().settings.job_store.url), expected);
    }
}

#[test]
fn a_database_store_never_falls_back_to_memory() {
    for key in ["class=org.quartz.impl.jdbcjobstore.JobStoreTX", "dataSource=a", "isClustered=true"] {
        let text = format!("org.quartz.jobStore.{key}");
        assert_mentions(&properties(&text).errors(), "nothing gives its URL");
        let context =
            Folder::new(&[(MAIN, "scheduler.jobStore.url: redis://cache"), ("quartz.properties", &text)]).load();
        assert_eq!(context.settings.job_store.url, "redis://cache");
    }
}

#[test]
fn quartz_keys_take_their_place_among_the_layers() {
    let folder = Folder::new(&[
        (MAIN, "scheduler: { instanceName: own, maxConcurrentJobs: 7, quartzProperties.org.quartz.scheduler.instanceName: q }"),
        ("quartz.properties", SAMPLE),
        ("applicationContext-p.yaml", "scheduler.quartzProperties: { org.quartz.threadPool.threadCount: 2 }"),
    ])
    .set("org.quartz.dataSource.billing.password=pw");
    let settings = folder.load().settings;
    assert_eq!((&*settings.instance_name, settings.thread_count, settings.max_concurrent_jobs), ("own", 25, 7));
    assert_eq!(settings.job_store.url, "postgres://billing:pw@localhost:5432/billing");
    assert_eq!(folder.profile("p").load().settings.max_concurrent_jobs, 2);
}

#[test]
fn a_file_converts_to_a_section_with_its_placeholders_kept() {
    let (section, notes) = quartz_settings("quartz.properties", SAMPLE).unwrap();
    assert_eq!(section["jobStore"]["url"], "postgres://billing:${DB_PASSWORD}@localhost:5432/billing");
    assert_eq!(section["threadPool"], json!({ "threadCount": 25 }));
    assert_eq!(notes.len(), 7);
    assert!(quartz_settings("quartz.properties", "org.quartz.nothing=1").is_err());
}
