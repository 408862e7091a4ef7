use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use scheduler_runtime::model::ReloadSummary;
use scheduler_runtime::model::stored::{TriggerRecord, TriggerStatus};
use scheduler_runtime::prelude::*;
use scheduler_runtime::testing::TestClock;
use scheduler_runtime::{EventStream, SchedulerBuilder};

/// 2030-01-01T00:00:00Z.
pub const START: Moment = Moment::from_millis(1_893_456_000_000);

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// A file with one job, `a`, that has these keys.
pub fn job_a(keys: &str) -> String {
    format!("jobDetails:\n  a: {{ targetMethod: note, {keys} }}\n")
}

/// Each run's job, with its slot and its start in seconds from [`START`].
#[derive(Clone, Default)]
pub struct Runs(Arc<Mutex<Vec<(Key, u64, u64)>>>);

impl Runs {
    pub fn slots(&self, job: &str) -> Vec<u64> {
        self.0.lock().map(|runs| runs.iter().filter(|run| run.0 == job).map(|run| run.1).collect()).unwrap_or_default()
    }

    pub fn starts(&self, job: &str) -> Vec<u64> {
        self.0.lock().map(|runs| runs.iter().filter(|run| run.0 == job).map(|run| run.2).collect()).unwrap_or_default()
    }

    /// A builder whose target `note` records its run here, counts it in its job data, and lasts `takes` seconds.
    pub fn builder(&self, clock: &TestClock) -> SchedulerBuilder {
        let runs = self.clone();
        let note = move |context: JobContext| {
            let offset = |time: Moment| time.since(START).as_secs();
            let run = (context.job().key.clone(), offset(context.scheduled_time()), offset(context.fire_time()));
            runs.0.lock().map(|mut runs| runs.push(run)).ok();
            async move {
                context.put("count", context.get::<u64>("count")?.unwrap_or(0) + 1)?;
                context.set_result(context.data())?;
                context.sleep(seconds(context.get("takes")?.unwrap_or(0))).await;
                scheduler_runtime::Result::<()>::Ok(())
            }
        };
        Scheduler::builder().annotations(false).clock(clock).set("scheduler.timeZone", "UTC").target("note", note)
    }
}

pub struct Fixture {
    pub folder: tempfile::TempDir,
    pub clock: TestClock,
    pub scheduler: Scheduler,
    pub runs: Runs,
    events: EventStream,
}

impl Fixture {
    /// A started scheduler that reads its file again only when told to.
    pub async fn new(yaml: &str) -> Result<Self> {
        Self::with(yaml, |builder| builder.watch(false)).await
    }

    pub async fn with(yaml: &str, adjust: impl FnOnce(SchedulerBuilder) -> SchedulerBuilder) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("applicationContext.yaml"), yaml)?;
        Self::in_folder(folder, adjust).await
    }

    pub async fn in_folder(
        folder: tempfile::TempDir,
        adjust: impl FnOnce(SchedulerBuilder) -> SchedulerBuilder,
    ) -> Result<Self> {
        let (clock, runs) = (TestClock::new(START), Runs::default());
        let scheduler =
            adjust(runs.builder(&clock).config(folder.path().join("applicationContext.yaml"))).build().await?;
        scheduler.start().await?;
        clock.settle().await;
        Ok(Self { events: scheduler.events(), folder, clock, scheduler, runs })
    }

    pub fn file(&self) -> PathBuf {
        self.folder.path().join("applicationContext.yaml")
    }

    pub async fn reload(&self, yaml: &str) -> Result<Arc<ReloadSummary>> {
        std::fs::write(self.file(), yaml)?;
        let summary = self.scheduler.reload().await;
        self.clock.settle().await;
        Ok(summary?)
    }

    /// Waits, in real time, for the next reload that is accepted or refused.
    pub async fn next_reload(&mut self) -> Result<Result<Arc<ReloadSummary>, String>> {
        let next = async {
            loop {
                match self.events.recv().await? {
                    Event::Reloaded(summary) => return Some(Ok(summary)),
                    Event::ReloadFailed { error } => return Some(Err(error)),
                    _ => {}
                }
            }
        };
        tokio::time::timeout(seconds(60), next).await?.context("the scheduler stopped")
    }

    pub async fn next_accepted_reload(&mut self) -> Result<Arc<ReloadSummary>> {
        loop {
            if let Ok(summary) = self.next_reload().await? {
                return Ok(summary);
            }
        }
    }

    pub async fn advance(&self, count: u64) {
        self.clock.advance(seconds(count)).await;
    }

    pub async fn trigger(&self, key: &str) -> Result<TriggerRecord> {
        self.scheduler.trigger(key).await?.context("no such trigger")
    }

    pub async fn status(&self, key: &str) -> Result<TriggerStatus> {
        Ok(self.trigger(key).await?.status())
    }

    /// The trigger's next slot, in seconds from [`START`].
    pub async fn next(&self, key: &str) -> Result<Option<u64>> {
        Ok(self.trigger(key).await?.progress.next.map(|next| next.since(START).as_secs()))
    }

    pub async fn last_result(&self) -> Result<serde_json::Value> {
        let query = HistoryQuery { outcomes: vec![Outcome::Succeeded], ..HistoryQuery::default() };
        self.scheduler.history(&query).await?.first().and_then(|row| row.detail.result.clone()).context("no result")
    }
}
