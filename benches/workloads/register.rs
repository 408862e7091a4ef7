//! `register` and `idle`, which share their pairs.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::instruments::{MIB, cpu_seconds, heap_bytes, round, rss_bytes};
use crate::options::Options;
use crate::scratch::Scratch;

/// 2090-01-01.
const FAR_FUTURE: Moment = Moment::from_millis(3_786_912_000_000);

async fn register(scheduler: &Scheduler, n: usize, kind: &str) -> Result<()> {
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

pub async fn run(options: &Options) -> Result<Value> {
    let (n, kind, mut scratch) =
        (options.number("n", 10_000)?, options.text("trigger", "cron"), Scratch::new(options)?);
    // The warm-up's pairs stay, so that the measured ones cannot move into memory that it gave back.
    let warm = Scheduler::builder().target("probe", || async {}).build().await?;
    register(&warm, 20_000, kind).await?;
    let cluster = scratch.cluster(|_, _| {}).await?;
    cluster[0].start().await?;

    let (heap_before, rss_before, start) = (heap_bytes(), rss_bytes()?, Instant::now());
    register(&cluster[0], n, kind).await?;
    let (seconds, heap, rss) = (start.elapsed().as_secs_f64(), heap_bytes(), rss_bytes()?);
    scratch.close(cluster).await?;
    let results = json!({
        "trigger": kind,
        "elapsed_s": round(seconds),
        "pairs_per_s": (n as f64 / seconds) as u64,
        "heap_bytes_per_pair": ((heap - heap_before) / n as f64) as i64,
        "rss_bytes_per_pair": ((rss - rss_before) / n as f64) as i64,
        "rss_mib": round(rss / MIB),
    });
    Ok(scratch.describe(n, results))
}

pub async fn idle(options: &Options) -> Result<Value> {
    let (n, kind, mut scratch) =
        (options.number("n", 10_000)?, options.text("trigger", "cron"), Scratch::new(options)?);
    let cluster = scratch.cluster(|_, _| {}).await?;
    register(&cluster[0], n, kind).await?;
    cluster[0].start().await?;
    tokio::time::sleep(Duration::from_secs(1)).await;

    let cpu_before = cpu_seconds()?;
    tokio::time::sleep(Duration::from_secs(options.number("seconds", 10)? as u64)).await;
    let results = json!({
        "trigger": kind,
        "cpu_ms": round((cpu_seconds()? - cpu_before) * 1e3),
        "heap_mib": round(heap_bytes() / MIB),
        "rss_mib": round(rss_bytes()? / MIB),
    });
    scratch.close(cluster).await?;
    Ok(scratch.describe(n, results))
}
