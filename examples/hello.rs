//! A job and a trigger, made with the builders.

use std::time::Duration;

use scheduler_runtime::prelude::*;

#[job]
async fn greet(context: JobContext) {
    println!("hello from the slot at {}", context.scheduled_time());
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let scheduler = Scheduler::builder().build().await?;
    let five_a_second = Trigger::new("often", Schedule::FixedRate(Duration::from_millis(200)));
    scheduler.schedule(JobDetail::new("greeting", "greet"), five_a_second).await?;

    scheduler.start().await?;
    tokio::time::sleep(Duration::from_millis(700)).await;
    scheduler.shutdown().await;
    Ok(())
}
