//! The stock binary: the whole command line, for jobs that are commands and HTTP requests.

use std::process::ExitCode;

use scheduler_runtime::Scheduler;

#[tokio::main]
async fn main() -> ExitCode {
    scheduler_runtime::cli(Scheduler::builder()).await
}
