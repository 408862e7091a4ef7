//! A job listener that reports runs, and a trigger listener that vetoes one group's.

use std::time::Duration;

use scheduler_runtime::model::HistoryEntry;
use scheduler_runtime::prelude::*;

struct Audit;

impl JobListener for Audit {
    async fn job_was_executed(&self, run: &HistoryEntry) {
        println!("{} {}", run.job, run.outcome);
    }

    async fn job_execution_vetoed(&self, run: &HistoryEntry) {
        println!("{} was {}", run.job, run.detail.message.as_deref().unwrap_or_default());
    }
}

struct ChangeFreeze;

impl TriggerListener for ChangeFreeze {
    async fn veto_job_execution(&self, context: &JobContext) -> bool {
        !context.data().contains_key("urgent")
    }
}

#[job]
async fn work() {}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let scheduler = Scheduler::builder()
        .listener("audit", Listener::job(Audit))
        .listener("freeze", Listener::trigger(ChangeFreeze).for_jobs(Matcher::group("deploy")))
        .build()
        .await?;
    let now = |key| Trigger::new(key, Schedule::now());
    scheduler.schedule(JobDetail::new("reports/daily", "work"), now("daily")).await?;
    scheduler.schedule(JobDetail::new("deploy/feature", "work"), now("feature")).await?;
    scheduler.schedule(JobDetail::new("deploy/fix", "work").data("urgent", true), now("fix")).await?;

    scheduler.start().await?;
    tokio::time::sleep(Duration::from_millis(300)).await;
    scheduler.shutdown().await;
    Ok(())
}
