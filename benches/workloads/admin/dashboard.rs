//! Whether an open dashboard delays firing.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use super::{JOBS, RUNS_PER_JOB, Site, key};
use crate::instruments::now_micros;
use crate::options::Options;
use crate::scratch::{Scratch, now, sleep_until};
use crate::steady::percentile;

/// What each page asks for.
const OVERVIEW_PAGE: &[&str] = &["overview", "activity", "timeline", "nodes", "running?limit=8"];
const JOBS_PAGE: &[&str] = &["overview", "jobs?retired=false&limit=25"];

pub async fn run(options: &Options) -> Result<Value> {
    let (n, mut scratch) = (options.number("n", JOBS)?, Scratch::new(options)?);
    let (runs, seconds) = (options.number("runs", RUNS_PER_JOB * n)?, options.number("seconds", 6)?);
    let (sender, lateness) = std::sync::mpsc::channel();
    let tick = move |context: JobContext| {
        std::future::ready(sender.send(now_micros() - context.scheduled_time().as_millis() * 1000))
    };
    let site = Site::open(&scratch, scratch.builder().target("tick", tick), (n, runs), |i| key(i % n)).await?;
    scratch.analyze().await?;
    site.scheduler.start().await?;
    // Fifty fires a second, from enough triggers that one late fire does not make the next one late.
    let first = now() + Duration::from_secs(1);
    let add = |batch: Batch, i: u64| {
        let (name, start) = (format!("tick{i}"), first + Duration::from_millis(20 * i));
        let secondly = Trigger::new(&name, Schedule::FixedRate(Duration::from_secs(1))).start_time(start);
        batch.schedule(JobDetail::new(name, "tick"), secondly)
    };
    site.scheduler.apply((0..50).fold(Batch::new(), add)).await?;
    sleep_until(first).await;

    let mut results = json!({ "runs": runs });
    for (name, open) in [("closed", false), ("open", true), ("closed_again", false)] {
        let pages = async { tokio::try_join!(watch(&site, OVERVIEW_PAGE), watch(&site, JOBS_PAGE)) };
        tokio::select! {
            failed = pages, if open => drop(failed?),
            () = tokio::time::sleep(Duration::from_secs(seconds as u64)) => {}
        }
        let mut micros: Vec<_> = lateness.try_iter().collect();
        ensure!(!micros.is_empty(), "nothing fired");
        results[name] = json!({ "p50_ms": percentile(&mut micros, 0.5), "p99_ms": percentile(&mut micros, 0.99) });
    }
    scratch.close(vec![site.scheduler]).await?;
    Ok(scratch.describe(n, results))
}

/// Keeps a page open, at the pace of the real one.
async fn watch(site: &Site, page: &[&str]) -> Result<()> {
    loop {
        let began = Instant::now();
        for path in page {
            site.fetch(&format!("GET /api/{path}")).await?;
        }
        tokio::time::sleep((began.elapsed() * 10).clamp(Duration::from_secs(1), Duration::from_secs(15))).await;
    }
}
