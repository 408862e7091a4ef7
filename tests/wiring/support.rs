//! Runs one job, written with a file's keys, on a scheduler of its own.

use std::time::{Duration, Instant};

use scheduler_runtime::SchedulerBuilder;
use scheduler_runtime::model::HistoryEntry;
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

/// Starts a scheduler that runs `job` once, under the key `subject`.
pub async fn start(builder: SchedulerBuilder, mut job: Value) -> scheduler_runtime::Result<Scheduler> {
    job["at"] = "now".into();
    let file = json!({ "jobDetails": { "subject": job } });
    let scheduler = builder.annotations(false).config_text(file.to_string()).build().await?;
    scheduler.start().await?;
    Ok(scheduler)
}

/// Waits for the first run to end, and shuts down.
pub async fn ended(scheduler: &Scheduler) -> HistoryEntry {
    let first = async || scheduler.history(&HistoryQuery::default()).await.expect("the history is readable").pop();
    let row = eventually("the run has ended", first).await;
    scheduler.shutdown().await;
    row.entry
}

pub async fn run(builder: SchedulerBuilder, job: Value) -> HistoryEntry {
    ended(&start(builder, job).await.expect("the scheduler starts")).await
}

/// Why a scheduler with `job` does not start.
pub async fn refusal(builder: SchedulerBuilder, job: Value) -> String {
    start(builder, job).await.map(drop).expect_err("the start is refused").to_string()
}

pub async fn eventually<T>(what: &str, look: impl AsyncFn() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[track_caller]
pub fn result(entry: &HistoryEntry) -> Value {
    assert_eq!(entry.outcome, Outcome::Succeeded, "{entry:?}");
    entry.detail.result.clone().unwrap_or_default()
}

#[track_caller]
pub fn failure(entry: &HistoryEntry) -> &str {
    assert_eq!(entry.outcome, Outcome::Failed, "{entry:?}");
    entry.detail.message.as_deref().unwrap_or_default()
}

pub fn output(entry: &HistoryEntry) -> &str {
    entry.detail.output.as_deref().unwrap_or_default()
}
