//! `register` and `idle`, which share their pairs.

use std::time::Instant;

use anyhow::Result;
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::idle::{self, register};
use crate::instruments::{MIB, heap_bytes, round, rss_bytes};
use crate::options::Options;
use crate::scratch::Scratch;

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
    let (n, mut scratch) = (options.number("n", idle::PAIRS)?, Scratch::new(options)?);
    let cluster = scratch.cluster(|_, _| {}).await?;
    let results = idle::measure(&cluster[0], n, options).await?;
    scratch.close(cluster).await?;
    Ok(scratch.describe(n, results))
}
