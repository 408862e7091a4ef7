//! Typed job data, a value that each run stores for the next, and the scheduler context.

use std::time::Duration;

use scheduler_runtime::prelude::*;

#[derive(serde::Deserialize)]
struct Export {
    table: String,
    batch_size: u64,
    #[serde(default)]
    cursor: u64,
}

#[job]
async fn export(context: JobContext, Data(export): Data<Export>) -> anyhow::Result<()> {
    let region: String = context.scheduler_context().get("region")?.unwrap_or_default();
    let end = export.cursor + export.batch_size;
    println!("exporting rows {}..{end} of {} to {region}", export.cursor, export.table);
    Ok(context.put("cursor", end)?)
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let scheduler = Scheduler::builder().set("scheduler.context.region", "eu").build().await?;
    let job = JobDetail::new("orders", "export").data("table", "orders").data("batchSize", 100).persist_job_data(true);
    // The trigger's data wins over the job's.
    let trigger = Trigger::new("often", Schedule::FixedDelay(Duration::from_millis(200))).data("batchSize", 500);
    scheduler.schedule(job, trigger).await?;

    scheduler.start().await?;
    tokio::time::sleep(Duration::from_millis(700)).await;
    scheduler.shutdown().await;
    Ok(())
}
