//! Pairs that never come due, and what it costs to hold them. `benches/idle` shares this file.

use std::time::Duration;

use anyhow::{Result, bail};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::instruments::{MIB, cpu_seconds, heap_bytes, round, rss_bytes};
use crate::options::Options;

pub const PAIRS: usize = 10_000;
/// 2090-01-01.
const FAR_FUTURE: Moment = Moment::from_millis(3_786_912_000_000);

pub async fn register(scheduler: &Scheduler, n: usize, kind: &str) -> Result<()> {
    for i in 0..n {
        let key = format!("trigger-{i}");
        let trigger = match kind {
            "cron" => {
                Trigger::new(key, Schedule::cron(&format!("{} {} {} 1 1 ?", i % 60, i / 60 % 60, i / 3600 % 24))?)
                    .zone(Zone::utc())
                    .start_time(FAR_FUTURE)
            }
            "interval" => Trigger::new(key, Schedule::FixedRate(Duration::from_secs(1)))
                .start_time(FAR_FUTURE + Duration::from_millis(i as u64)),
            _ => bail!("trigger is cron or interval"),
        };
        scheduler.schedule(JobDetail::new(format!("job-{i}"), "probe"), trigger).await?;
    }
    Ok(())
}

pub async fn measure(scheduler: &Scheduler, n: usize, options: &Options) -> Result<Value> {
    let kind = options.text("trigger", "cron");
    register(scheduler, n, kind).await?;
    scheduler.start().await?;
    tokio::time::sleep(Duration::from_secs(1)).await;

    let cpu_before = cpu_seconds()?;
    tokio::time::sleep(Duration::from_secs(options.number("seconds", 10)? as u64)).await;
    Ok(json!({
        "trigger": kind,
        "cpu_ms": round((cpu_seconds()? - cpu_before) * 1e3),
        "heap_mib": round(heap_bytes() / MIB),
        "rss_mib": round(rss_bytes()? / MIB),
    }))
}
