use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, ensure};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::instruments::{cpu_seconds, eventually, now_micros, round};
use crate::options::Options;
use crate::scratch::{Scratch, sleep_until};

struct Tally {
    per_node: Vec<AtomicUsize>,
    started: AtomicUsize,
    lateness: Vec<AtomicI64>,
}

pub async fn run(options: &Options) -> Result<Value> {
    let (n, seconds, mut scratch) =
        (options.number("n", 10_000)?, options.number("seconds", 15)?, Scratch::new(options)?);
    let (expected, first) = (n * seconds, scratch.warm_up(n).await?);
    let end = first + Duration::from_secs(seconds as u64);
    let tally = Arc::new(Tally {
        per_node: (0..options.number("nodes", 1)?).map(|_| AtomicUsize::new(0)).collect(),
        started: AtomicUsize::new(0),
        lateness: (0..expected).map(|_| AtomicI64::new(-1)).collect(),
    });
    let seen = tally.clone();
    let on_fire = move |node: usize, context: &JobContext| {
        let (now, scheduled) = (now_micros(), context.scheduled_time());
        if scheduled < end {
            seen.per_node[node].fetch_add(1, Relaxed);
            seen.lateness[seen.started.fetch_add(1, Relaxed) % expected]
                .store(now - scheduled.as_millis() * 1000, Relaxed);
        }
    };
    let cluster = scratch.cluster(on_fire).await?;
    let trigger = |i: usize, key| {
        Trigger::new(key, Schedule::FixedRate(Duration::from_secs(1)))
            .start_time(first + Duration::from_millis((i * 1000 / n) as u64))
    };
    scratch.schedule(&cluster[0], n, trigger).await?;
    let spare = scratch.start_before(&cluster, first).await?;

    let cpu_before = cpu_seconds()?;
    sleep_until(end).await;
    let cpu = cpu_seconds()? - cpu_before;
    eventually(Duration::from_secs(2), async || Ok(tally.started.load(Relaxed) >= expected)).await?;
    let fired = tally.started.load(Relaxed);
    scratch.close(cluster).await?;
    ensure!(fired > 0, "nothing fired");

    let mut lateness: Vec<_> = tally.lateness.iter().take(fired).map(|micros| micros.load(Relaxed)).collect();
    let last_tenth = lateness.len() * 9 / 10;
    let last_tenth_p99 = percentile(&mut lateness[last_tenth..], 0.99);
    let results = json!({
        "expected": expected,
        "fired": fired,
        "fired_per_node": tally.per_node.iter().map(|count| count.load(Relaxed)).collect::<Vec<_>>(),
        "missed": expected - lateness.len(),
        "early": lateness.iter().filter(|&&micros| micros < 0).count(),
        "min_ms": percentile(&mut lateness, 0.0),
        "p50_ms": percentile(&mut lateness, 0.5),
        "p99_ms": percentile(&mut lateness, 0.99),
        "max_ms": percentile(&mut lateness, 1.0),
        "last_tenth_p99_ms": last_tenth_p99,
        "cpu_s": round(cpu),
        "spare_s": round(spare),
    });
    Ok(scratch.describe(n, results))
}

/// In milliseconds, of values in microseconds.
pub fn percentile(micros: &mut [i64], share: f64) -> f64 {
    let index = ((micros.len() as f64 * share) as usize).min(micros.len() - 1);
    *micros.select_nth_unstable(index).1 as f64 / 1e3
}
