//! A job that needs three attempts, and another that runs after it with its result.

use std::time::Duration;

use scheduler_runtime::prelude::*;

#[job]
async fn download(context: JobContext) -> anyhow::Result<()> {
    println!("download, attempt {}", context.attempt());
    anyhow::ensure!(context.attempt() == 3, "the server is busy");
    Ok(context.set_result("prices.csv")?)
}

#[job]
async fn import(context: JobContext) -> anyhow::Result<()> {
    let file: String = context.result_of("download")?.unwrap_or_default();
    println!("importing {file}");
    Ok(())
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let scheduler = Scheduler::builder().build().await?;
    let retry = Retry::attempts(5).backoff(Duration::from_millis(100));
    let after_download = Schedule::after(["download"], Condition::Success);
    let pipeline = Batch::new()
        .schedule(JobDetail::new("download", "download").retry(retry), Trigger::new("now", Schedule::now()))
        .schedule(JobDetail::new("import", "import"), Trigger::new("afterDownload", after_download));
    scheduler.apply(pipeline).await?;

    let mut events = scheduler.events();
    scheduler.start().await?;
    while let Some(event) = events.recv().await {
        if event.kind() == EventKind::JobSucceeded && event.job().is_some_and(|job| *job == "import") {
            break;
        }
    }
    scheduler.shutdown().await;
    Ok(())
}
