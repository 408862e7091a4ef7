//! Loading a large file, and how soon an edit to it is live, while another job fires every 10 ms.

use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::instruments::{MIB, now_micros, peak_rss_bytes, round};
use crate::options::Options;
use crate::scratch::Scratch;
use crate::steady::percentile;

const EDITS: usize = 5;

fn file(n: usize, edit: usize) -> Result<String> {
    let mut text = String::from("jobDetails:\n  pulse:\n    targetMethod: pulse\n    fixedRate: 10ms\n");
    for i in 0..n {
        let day = if i == n / 2 { 1 + edit } else { 1 };
        writeln!(text, "  tenants/job-{i}:\n    targetMethod: idle\n    cron: \"0 {} 3 {day} 1 ? 2090\"", i % 60)?;
        writeln!(text, "    jobData: {{ tenant: {i} }}")?;
    }
    Ok(text)
}

pub async fn run(options: &Options) -> Result<Value> {
    let (n, mut scratch, folder) = (options.number("n", 1000)?, Scratch::new(options)?, tempfile::tempdir()?);
    let path = folder.path().join("applicationContext.yaml");
    std::fs::write(&path, file(n, 0)?)?;
    let lateness = Arc::new(Mutex::new(Vec::new()));
    let seen = lateness.clone();
    let pulse = move |context: JobContext| {
        seen.lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(now_micros() - context.scheduled_time().as_millis() * 1000);
        async {}
    };
    let start = Instant::now();
    let scheduler = scratch.builder().config(&path).target("pulse", pulse).target("idle", || async {}).build().await?;
    let (load, load_peak) = (start.elapsed(), peak_rss_bytes()?);
    scheduler.start().await?;
    tokio::time::sleep(load + Duration::from_secs(1)).await;
    lateness.lock().unwrap_or_else(PoisonError::into_inner).clear();

    let (mut events, mut micros, mut written) = (scheduler.events(), Vec::new(), 0);
    for edit in 1..=EDITS {
        std::fs::write(&path, file(n, edit)?)?;
        let saved = now_micros();
        let summary = loop {
            match events.recv().await {
                Some(Event::Reloaded(summary)) => break summary,
                Some(Event::ReloadFailed { error }) => bail!(error),
                Some(_) => {}
                None => bail!("the scheduler stopped"),
            }
        };
        micros.push(now_micros() - saved);
        written = written.max(summary.jobs.written().count() + summary.triggers.written().count());
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    scratch.close(vec![scheduler]).await?;
    let mut lateness = lateness.lock().unwrap_or_else(PoisonError::into_inner);
    let results = json!({
        "load_s": round(load.as_secs_f64()),
        "load_peak_rss_mib": round(load_peak / MIB),
        "peak_rss_mib": round(peak_rss_bytes()? / MIB),
        "live_after_ms": percentile(&mut micros, 0.5),
        "written": written,
        "other_job_p99_ms": percentile(&mut lateness, 0.99),
        "other_job_max_ms": percentile(&mut lateness, 1.0),
    });
    Ok(scratch.describe(n, results))
}
