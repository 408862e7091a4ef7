use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::instruments::{cpu_seconds, eventually, now_micros, round};
use crate::options::Options;
use crate::scratch::{Scratch, is_drained};

#[derive(Default)]
struct Tally {
    per_node: Vec<AtomicUsize>,
    fired: AtomicUsize,
    last_fire: AtomicI64,
    all_fired: Notify,
}

pub async fn run(options: &Options) -> Result<Value> {
    let (n, mut scratch) = (options.number("n", 100_000)?, Scratch::new(options)?);
    let due = scratch.warm_up(n).await?;
    let per_node = (0..options.number("nodes", 1)?).map(|_| AtomicUsize::new(0)).collect();
    let tally = Arc::new(Tally { per_node, ..Tally::default() });
    let seen = tally.clone();
    let on_fire = move |node: usize, _: &JobContext| {
        seen.per_node[node].fetch_add(1, Relaxed);
        seen.last_fire.fetch_max(now_micros(), Relaxed);
        if seen.fired.fetch_add(1, Relaxed) + 1 == n {
            seen.all_fired.notify_one();
        }
    };
    let cluster = scratch.cluster(on_fire).await?;
    scratch.schedule(&cluster[0], n, |_, key| Trigger::new(key, Schedule::at(due))).await?;
    let spare = scratch.start_before(&cluster, due).await?;

    let cpu_before = cpu_seconds()?;
    let finished = tokio::time::timeout(Duration::from_secs(120), tally.all_fired.notified()).await.is_ok()
        && eventually(Duration::from_secs(30), async || is_drained(&cluster[0]).await).await?;
    let since_due = |micros: i64| (micros - due.as_millis() * 1000) as f64 / 1e6;
    let (drained, cpu) = (since_due(now_micros()), cpu_seconds()? - cpu_before);
    scratch.close(cluster).await?;

    let (fired, elapsed) = (tally.fired.load(Relaxed) as f64, since_due(tally.last_fire.load(Relaxed)));
    let results = json!({
        "finished": finished,
        "fired_per_node": tally.per_node.iter().map(|count| count.load(Relaxed)).collect::<Vec<_>>(),
        "elapsed_s": round(elapsed),
        "fires_per_s": (fired / elapsed) as u64,
        "drained_per_s": (fired / drained) as u64,
        "cpu_s": round(cpu),
        "spare_s": round(spare),
    });
    Ok(scratch.describe(n, results))
}
