//! The admin API and the dashboard on a port of their own. Run it, and open the sign-in link that it prints.

use std::time::Duration;

use scheduler_runtime::prelude::*;

#[scheduled(fixed_rate = "5s", description = "Shows that the scheduler is alive")]
async fn heartbeat() {}

#[derive(serde::Deserialize)]
struct Export {
    table: String,
}

/// It has no schedule. Give it one with "New job", or with
/// `PUT /api/jobs/exports/orders {"targetMethod": "export", "cron": "0 * * * * ?", "jobData": {"table": "orders"}}`.
#[job]
async fn export(context: JobContext, Data(export): Data<Export>) {
    println!("exporting {}", export.table);
    context.sleep(Duration::from_secs(3)).await;
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let scheduler = Scheduler::builder()
        .set("scheduler.admin.listen", "127.0.0.1:8080")
        // With `sqlite:jobs.db`, the jobs that are added here would outlive the process.
        .set("scheduler.jobStore.url", "memory")
        .build()
        .await?;
    scheduler.start().await?;
    tokio::signal::ctrl_c().await?;
    scheduler.shutdown().await;
    Ok(())
}
