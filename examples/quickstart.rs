//! Run `cargo run --example quickstart`, then edit `configs/applicationContext.yaml` and watch the schedule change.

use std::process::ExitCode;

use scheduler_runtime::prelude::*;

#[scheduled(cron = "0/5 * * * * ?")]
async fn heartbeat(context: JobContext) {
    println!("tick at {}", context.scheduled_time());
}

/// The file's `beans` section builds this.
#[derive(serde::Deserialize)]
struct Reports {
    recipient: String,
}

#[derive(serde::Deserialize)]
struct Purge {
    older_than_days: u32,
}

#[component(config)]
impl Reports {
    #[scheduled(cron = "${reports.cron:0 0 2 * * ?}", zone = "Europe/Berlin")]
    async fn send_daily(&self) {
        println!("sending the report to {}", self.recipient);
    }

    /// This one has no schedule of its own: the file gives it one.
    #[job]
    fn purge(&self, Data(purge): Data<Purge>) {
        println!("purging reports older than {} days", purge.older_than_days);
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    scheduler_runtime::cli(Scheduler::builder()).await
}
