//! A program with jobs and a lazy bean of its own.

use std::process::ExitCode;

use scheduler_runtime::prelude::*;

struct Database;

/// Leaves a trace, and takes as long as the file `unreachable` exists.
async fn connect() -> std::io::Result<Database> {
    std::fs::write("connected", "")?;
    while std::fs::exists("unreachable")? {
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    Ok(Database)
}

#[scheduled(fixed_rate = "100ms")]
async fn heartbeat(_database: Bean<Database>) -> std::io::Result<()> {
    std::fs::write("beat", "")
}

#[derive(serde::Deserialize)]
struct Purge {
    days: u32,
}

#[job]
fn purge(Data(purge): Data<Purge>, context: JobContext) {
    println!("purging {} days", purge.days);
    context.run_again_in(std::time::Duration::ZERO);
}

#[tokio::main]
async fn main() -> ExitCode {
    scheduler_runtime::cli(Scheduler::builder().bean_with(connect)).await
}
