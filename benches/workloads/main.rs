//! The workloads of `benches/README.md`, through the public API. Each run prints one line of JSON.

mod admin;
mod burst;
mod cold_start;
mod commands;
mod cron_mix;
mod cron_next;
mod delay;
mod failover;
mod features;
mod idle;
mod instruments;
mod options;
mod register;
mod reload;
mod scratch;
mod steady;
mod timings;

use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::Value;

use crate::options::{Options, USAGE};

fn main() -> ExitCode {
    match Options::parse(std::env::args().skip(1)).and_then(measure) {
        Ok(line) => {
            println!("{line}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::from(2)
        }
    }
}

fn measure(options: Options) -> Result<Value> {
    let runtime = tokio::runtime::Runtime::new()?;
    let mut line = runtime.block_on(async {
        match options.workload.as_str() {
            "cron-next" => cron_next::run(),
            "register" => register::run(&options).await,
            "idle" => register::idle(&options).await,
            "burst" => burst::run(&options).await,
            "steady" => steady::run(&options).await,
            "cold-start" => cold_start::run(&options),
            cold_start::CHILD => cold_start::child().await,
            "reload" => reload::run(&options).await,
            "failover" => failover::run(&options).await,
            failover::CHILD => failover::child().await,
            "features" => features::run(&options).await,
            "commands" => commands::run(&options).await,
            "routes" => admin::routes::run(&options).await,
            "dashboard" => admin::dashboard::run(&options).await,
            "serve-postgres" => scratch::serve_postgres(),
            _ => bail!("{USAGE}"),
        }
    })?;
    line["workload"] = options.workload.into();
    Ok(line)
}
