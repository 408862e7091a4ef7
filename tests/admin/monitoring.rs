//! `/health`, `/metrics` and `/api/config`.

use std::time::Duration;

use scheduler_runtime::prelude::*;
use scheduler_runtime::testing::TestClock;
use serde_json::json;

use crate::servers::{PASSWORD, Server};
use crate::site::{Site, builder, eventually, file, send, usual_admin};

async fn assert_metrics(site: &Site, lines: &[&str]) {
    let text = send(site.anonymous("GET /metrics")).await.text;
    for line in lines {
        assert!(text.lines().any(|found| found == *line), "no `{line}` in\n{text}");
    }
}

#[tokio::test]
async fn metrics_count_outcomes_durations_and_lateness() {
    let jobs = r#"jobDetails:
  good: { targetMethod: nothing, cron: '30 * * * * ?' }
  'sl"ow\': { targetMethod: linger, timeout: 5s, at: now }"#;
    let site = Site::new(jobs).await;
    site.clock.advance(Duration::from_secs(60)).await;
    site.clock.jump(Duration::from_secs(32));
    site.clock.settle().await;
    let last_success =
        format!(r#"scheduler_job_last_success_timestamp_seconds{{job_key="good"}} {}"#, site.clock.now().as_seconds());
    let expected = [
        r#"scheduler_outcomes_total{job_key="good",outcome="succeeded"} 2"#,
        r#"scheduler_outcomes_total{job_key="good",outcome="failed"} 0"#,
        r#"scheduler_outcomes_total{job_key="sl\"ow\\",outcome="timedOut"} 1"#,
        "scheduler_run_duration_seconds_sum 5.0",
        "scheduler_run_lateness_seconds_sum 2.0",
        "scheduler_backlog 0",
        "scheduler_jobs 2",
        "scheduler_store_up 1",
        &last_success,
    ];
    assert_metrics(&site, &expected).await;
}

#[tokio::test]
async fn labels_are_bounded_and_a_declared_job_keeps_its_own() {
    let site = Site::new("jobDetails: { nightly: { targetMethod: nothing } }").await;
    let once = |batch: Batch, n| {
        batch.schedule(JobDetail::new(format!("once{n}"), "nothing"), Trigger::new(format!("once{n}"), Schedule::now()))
    };
    site.scheduler.apply((0..1500).fold(Batch::new(), once)).await.unwrap();
    site.clock.settle().await;
    site.scheduler.run_now("nightly").await.unwrap();
    site.clock.settle().await;
    let expected = [
        r#"scheduler_outcomes_total{job_key="",outcome="succeeded"} 1300"#,
        r#"scheduler_outcomes_total{job_key="nightly",outcome="succeeded"} 1"#,
    ];
    assert_metrics(&site, &expected).await;
}

#[tokio::test]
async fn a_refused_reload_shows_its_source_line_only_to_those_signed_in() {
    let site = Site::new("jobDetails: { a: { targetMethod: nothing } }").await;
    assert!(
        !site
            .reload(&file(
                &usual_admin(),
                "jobDetails: { a: { targetMethod: nothing, jobData: { pin: 7781 }, cron: x } }"
            ))
            .await
    );
    let health = send(site.anonymous("GET /health")).await.is(200);
    let headline = health["reloadError"].as_str().unwrap();
    assert!(
        health["status"] == "degraded" && headline.contains("applicationContext.yaml:6") && !headline.contains("pin"),
        "{health}"
    );
    send(site.anonymous("GET /health?strict=true")).await.is(503);
    assert!(site.get("/api/config").await["error"].as_str().unwrap().contains("cron: x"));
    assert_metrics(&site, &["scheduler_reload_failures_total 1", "scheduler_config_ok 0"]).await;

    std::fs::write(
        site.path(),
        file(&usual_admin(), "jobDetails: { a: { targetMethod: echo }, b: { targetMethod: echo } }"),
    )
    .unwrap();
    site.ask("POST /api/config/reload").await.is(202);
    eventually("the reload is accepted", async || site.get("/api/config").await["error"].is_null()).await;
    let config = site.get("/api/config").await;
    assert_eq!(
        (&config["revision"], &config["lastChange"]["jobs"]["added"]),
        (&json!(2), &json!({ "count": 1, "keys": ["b"] }))
    );
    assert_eq!(send(site.anonymous("GET /health?strict=true")).await.is(200)["status"], "ok");
}

#[tokio::test]
async fn health_names_overdue_jobs() {
    let site = Site::new("jobDetails: { backup: { targetMethod: nothing, expectSuccessWithin: 1h } }").await;
    assert_eq!(site.get("/api/jobs/DEFAULT/backup").await["nextFire"], json!(null));
    site.clock.advance(Duration::from_secs(3601)).await;
    let health = site.get("/health").await;
    assert_eq!((&health["status"], &health["overdue"]), (&json!("degraded"), &json!(["backup"])));
    assert_metrics(&site, &["scheduler_overdue_jobs 1"]).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_store_outage_shows_without_its_password_and_passes() {
    let mut server = Server::postgres();
    let config = file(&usual_admin(), "jobDetails: { a: { targetMethod: nothing } }");
    let scheduler = builder().config_text(config).set("scheduler.jobStore.url", server.url()).build().await.unwrap();
    let url = format!("http://{}", scheduler.admin_address().unwrap());
    let site = Site { scheduler, url, clock: TestClock::new(Moment::MIN), folder: tempfile::tempdir().unwrap() };
    let mut seen = site.get("/api/config").await.to_string();

    server.kill();
    eventually("health fails", async || site.ask("GET /health").await.status == 503).await;
    let counted = async || site.ask("GET /metrics").await.text.contains("scheduler_store_errors_total 1");
    eventually("the outage is counted", counted).await;
    eventually("the store is down", async || site.ask("GET /metrics").await.text.contains("store_up 0")).await;
    let overview = site.get("/api/overview").await;
    assert!(overview["health"]["storeError"].is_string() && overview["census"].is_null(), "{overview}");
    seen += &format!("{overview} {}", site.ask("GET /api/jobs").await.refuses(503, None));
    assert!(!seen.contains(PASSWORD), "{seen}");

    server.start();
    eventually("health is back", async || site.ask("GET /health").await.status == 200).await;
    site.scheduler.shutdown().await;
}
