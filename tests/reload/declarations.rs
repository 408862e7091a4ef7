//! Retirement, the border between files and the API, and the other things that reload.

use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use scheduler_runtime::ErrorKind;
use scheduler_runtime::model::stored::TriggerStatus;
use scheduler_runtime::prelude::*;
use serde_json::json;

use crate::fixture::{Fixture, job_a, seconds};

const NOTHING: &str = "scheduler: { history: { retention: 1d } }";

#[tokio::test]
async fn a_removed_job_comes_back_with_its_data_and_history() -> Result<()> {
    let file = job_a("fixedRate: 10s, persistJobData: true");
    let fixture = Fixture::new(&file).await?;
    fixture.advance(15).await;
    assert_eq!(fixture.reload(NOTHING).await?.jobs.retired, ["a"]);
    fixture.advance(100).await;
    assert_eq!(fixture.reload(&file).await?.jobs.added, ["a"]);
    fixture.advance(10).await;
    assert_eq!(fixture.runs.slots("a"), [0, 10, 120]);
    assert_eq!(fixture.last_result().await?["count"], 3);
    let successes = HistoryQuery { outcomes: vec![Outcome::Succeeded], ..HistoryQuery::default() };
    assert_eq!(fixture.scheduler.history(&successes).await?.len(), 3);
    Ok(())
}

#[tokio::test]
async fn a_retired_job_goes_after_the_retention_period() -> Result<()> {
    let fixture = Fixture::new(&job_a("fixedRate: 1h")).await?;
    fixture.reload(&format!("{NOTHING}\njobDetails:\n  b: {{ targetMethod: note, fixedRate: 1h }}")).await?;
    fixture.advance(23 * 3600).await;
    assert!(fixture.scheduler.job("a").await?.is_some());
    fixture.advance(3 * 3600).await;
    assert_eq!((fixture.scheduler.job("a").await?, fixture.scheduler.trigger("a").await?), (None, None));
    Ok(())
}

#[tokio::test]
async fn an_api_trigger_is_suspended_with_its_job_and_never_deleted() -> Result<()> {
    let fixture = Fixture::new(&job_a("description: no schedule")).await?;
    fixture.scheduler.add_trigger(Trigger::new("mine", Schedule::cron("0 0 12 * * ?")?).for_job("a")).await?;
    fixture.reload(&format!("{NOTHING}\njobDetails:\n  b: {{ targetMethod: note, fixedRate: 1h }}")).await?;
    fixture.advance(3 * 86_400).await;
    assert_eq!(fixture.status("mine").await?, TriggerStatus::Suspended);
    fixture.reload(&job_a("description: back")).await?;
    fixture.advance(86_400).await;
    assert_eq!(fixture.runs.slots("a"), [3 * 86_400 + 12 * 3600]);
    Ok(())
}

#[tokio::test]
async fn files_and_the_api_leave_each_others_jobs_alone() -> Result<()> {
    let fixture = Fixture::new(&job_a("fixedRate: 1h")).await?;
    let (scheduler, hourly) = (&fixture.scheduler, |key| Trigger::new(key, Schedule::FixedRate(seconds(3600))));
    scheduler.schedule(JobDetail::new("mine", "note"), hourly("mine")).await?;
    let refusals = [
        scheduler.upsert_job(JobDetail::new("a", "note").durable(true)).await,
        scheduler.upsert_trigger(hourly("a")).await,
        scheduler.reschedule("a", hourly("a")).await,
        scheduler.unschedule("a").await.map(drop),
        scheduler.delete_job("a").await.map(drop),
    ];
    assert_eq!(refusals.map(|result| result.map_err(|error| error.kind())), [Err(ErrorKind::Clash); 5]);

    let clashing = job_a("fixedRate: 2h") + "  mine: { targetMethod: note }\n";
    let error = fixture.reload(&clashing).await.expect_err("the key is the API's").to_string();
    assert!(error.contains("belongs to the API") && error.contains("applicationContext.yaml:3:"), "{error}");
    assert_eq!(fixture.next("a").await?, Some(3600), "a refused reload changes nothing");

    fixture.reload(NOTHING).await?;
    assert_eq!(fixture.status("mine").await?, TriggerStatus::Normal);
    Ok(())
}

#[tokio::test]
async fn an_unknown_target_refuses_the_whole_reload() -> Result<()> {
    let fixture = Fixture::new(&job_a("fixedRate: 1h")).await?;
    let error = fixture
        .reload(&(job_a("fixedRate: 2h") + "  b: { targetMethod: noet }\n"))
        .await
        .expect_err("a typo")
        .to_string();
    assert!(error.contains("applicationContext.yaml:3:") && error.contains("did you mean `note`?"), "{error}");
    assert_eq!(fixture.next("a").await?, Some(3600));
    Ok(())
}

#[tokio::test]
async fn a_raised_group_limit_applies_at_once() -> Result<()> {
    let file = |limit| {
        let jobs = (0..4).map(|i| format!("  g/{i}: {{ targetMethod: note, at: now, jobData: {{ takes: 30 }} }}\n"));
        format!(
            "scheduler: {{ groups: {{ g: {{ maxConcurrent: {limit} }} }} }}\njobDetails:\n{}",
            jobs.collect::<String>()
        )
    };
    let fixture = Fixture::new(&file(1)).await?;
    assert_eq!(fixture.scheduler.running().await?.len(), 1);
    fixture.reload(&file(3)).await?;
    assert_eq!(fixture.scheduler.running().await?.len(), 3);
    Ok(())
}

#[tokio::test]
async fn settings_that_need_a_restart_are_reported_and_the_rest_applies() -> Result<()> {
    let fixture = Fixture::new(&job_a("fixedRate: 1h")).await?;
    let settings =
        "scheduler: { instanceName: other, jobStore: { url: 'sqlite:other.db' }, context: { region: eu } }\n";
    let summary = fixture.reload(&(job_a("fixedRate: 2h") + settings)).await?;
    assert_eq!(summary.needs_restart, ["scheduler.jobStore.url", "scheduler.instanceName"]);
    assert_eq!(fixture.scheduler.settings().job_store.url, "memory");
    assert_eq!(fixture.scheduler.context().get("region")?, Some("eu".to_owned()));
    assert_eq!(fixture.next("a").await?, Some(7200));
    Ok(())
}

#[scheduled(fixed_rate = "${pace:100s}", job_data(greeting = "${greeting:hello}"))]
async fn annotated(context: JobContext) -> scheduler_runtime::Result<()> {
    context.set_result(context.data())
}

#[tokio::test]
async fn values_behind_annotations_reload() -> Result<()> {
    let fixture = Fixture::with(NOTHING, |builder| builder.watch(false).annotations(true)).await?;
    assert_eq!(
        (fixture.next("annotated").await?, fixture.last_result().await?),
        (Some(100), json!({ "greeting": "hello" }))
    );
    fixture.reload("properties: { pace: 5s, greeting: hi }").await?;
    fixture.advance(5).await;
    assert_eq!(
        (fixture.next("annotated").await?, fixture.last_result().await?),
        (Some(10), json!({ "greeting": "hi" }))
    );
    Ok(())
}

#[derive(serde::Deserialize)]
struct Meter {
    unit: u32,
    #[serde(skip)]
    readings: AtomicU32,
}

#[component(config)]
impl Meter {
    #[job]
    async fn read(&self, context: JobContext) -> scheduler_runtime::Result<()> {
        context.sleep(seconds(5)).await;
        context.set_result([self.unit, self.readings.fetch_add(1, Ordering::Relaxed) + 1])
    }
}

#[tokio::test]
async fn a_bean_is_rebuilt_only_when_it_changes_and_a_run_keeps_its_own() -> Result<()> {
    let file = |unit: &str, description: &str| {
        format!(
            "beans: {{ meter: {{ class: Meter, properties: {{ unit: {unit} }} }} }}\n\
             jobDetails: {{ a: {{ targetMethod: Meter.read, fixedRate: 10s, description: {description} }} }}"
        )
    };
    let fixture = Fixture::new(&file("1", "one")).await?;
    fixture.reload(&file("1", "two")).await?;
    assert!(fixture.reload(&file("many", "two")).await.is_err());
    fixture.advance(12).await;
    fixture.reload(&file("2", "two")).await?;
    fixture.advance(3).await;
    assert_eq!(fixture.last_result().await?, json!([1, 2]));
    fixture.advance(10).await;
    assert_eq!(fixture.last_result().await?, json!([2, 1]));
    Ok(())
}
