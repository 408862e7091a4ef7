use std::process::Command;

use anyhow::{Context, Result};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::instruments::now_micros;
use crate::options::Options;
use crate::steady::percentile;

pub const CHILD: &str = "cold-start-child";

pub fn run(options: &Options) -> Result<Value> {
    let (n, program) = (options.number("n", 5)?, std::env::current_exe()?);
    let time_one = |_| {
        let spawned = now_micros();
        let line: Value = serde_json::from_slice(&Command::new(&program).arg(CHILD).output()?.stdout)?;
        Ok(line["fired"].as_i64().context("the child did not fire")? - spawned)
    };
    let mut micros = (0..n).map(time_one).collect::<Result<Vec<_>>>()?;
    Ok(json!({ "n": n, "min_ms": percentile(&mut micros, 0.0), "median_ms": percentile(&mut micros, 0.5) }))
}

pub async fn child() -> Result<Value> {
    let (sender, mut fired) = tokio::sync::mpsc::unbounded_channel();
    let scheduler =
        Scheduler::builder().target("probe", move || std::future::ready(sender.send(now_micros()))).build().await?;
    scheduler.schedule(JobDetail::new("job-0", "probe"), Trigger::new("trigger-0", Schedule::now())).await?;
    scheduler.start().await?;
    Ok(json!({ "fired": fired.recv().await }))
}
