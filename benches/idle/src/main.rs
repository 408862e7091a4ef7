//! `idle` on the memory store. Build it with `-p idle` alone, or Cargo adds the features that other packages ask for.

#![allow(dead_code, reason = "the workloads use more of the files that it shares with them")]

#[path = "../../workloads/idle.rs"]
mod idle;
#[path = "../../workloads/instruments.rs"]
mod instruments;
#[path = "../../workloads/options.rs"]
mod options;

use scheduler_runtime::Scheduler;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let options = options::Options::parse(std::iter::once("idle".into()).chain(std::env::args().skip(1)))?;
    anyhow::ensure!(options.text("store", "memory") == "memory", "other stores are for `--bench workloads`");
    let scheduler = Scheduler::builder().target("probe", || async {}).build().await?;
    println!("{}", idle::measure(&scheduler, options.number("n", idle::PAIRS)?, &options).await?);
    Ok(())
}
