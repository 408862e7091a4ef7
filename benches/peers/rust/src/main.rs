//! The Rust peers on the workloads of `benches/README.md`: `peers PEER WORKLOAD [n=…]`.

#[path = "../../../workloads/cron_mix.rs"]
mod cron_mix;
#[path = "../../../workloads/instruments.rs"]
#[allow(dead_code, reason = "the workloads use more of it")]
mod instruments;

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use chrono::{DateTime, TimeZone, Utc};
use cron_mix::{ALL, CHAIN_LENGTH, PLAIN, rate_per_second};
use instruments::{MIB, cpu_seconds, eventually, now_micros, round, rss_bytes};
use serde_json::{Value, json};
use tokio_cron_scheduler::{Job, JobScheduler};

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let n = arguments.iter().find_map(|argument| argument.strip_prefix("n=")).map_or(Ok(10_000), str::parse)?;
    let line = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["cron", "cron-next", ..] => cron_next(&[("plain", PLAIN)], |text| Ok(text.parse::<cron::Schedule>()?))?,
        ["croner", "cron-next", ..] => {
            let quartz = croner::parser::CronParser::builder().alternative_weekdays(true).sloppy_ranges(true).build();
            cron_next(&[("plain", PLAIN), ("all", ALL)], |text| Ok(quartz.parse(text)?))?
        }
        ["tokio-cron-scheduler", "burst", ..] => burst(n).await?,
        ["tokio-cron-scheduler", "register", ..] => register(n).await?,
        ["tokio-cron-scheduler", "idle", ..] => idle(n).await?,
        _ => bail!("usage: peers cron|croner cron-next, or peers tokio-cron-scheduler burst|register|idle [n=…]"),
    };
    println!("{line}");
    // Dropping a scheduler with many jobs takes long and is not measured.
    std::process::exit(0)
}

trait Next {
    fn next<Z: TimeZone>(&self, after: &DateTime<Z>) -> Option<DateTime<Z>>;
}

impl Next for cron::Schedule {
    fn next<Z: TimeZone>(&self, after: &DateTime<Z>) -> Option<DateTime<Z>> {
        self.after(after).next()
    }
}

impl Next for croner::Cron {
    fn next<Z: TimeZone>(&self, after: &DateTime<Z>) -> Option<DateTime<Z>> {
        self.find_next_occurrence(after, false).ok()
    }
}

fn cron_next<C: Next>(mixes: &[(&str, &[&str])], parse: impl Fn(&str) -> Result<C>) -> Result<Value> {
    fn walk<C: Next, Z: TimeZone>(expressions: &[C], start: &DateTime<Z>) -> i64 {
        let chain = |cron| std::iter::successors(Some(start.clone()), move |time| C::next(cron, time)).skip(1);
        expressions.iter().flat_map(|cron| chain(cron).take(CHAIN_LENGTH)).map(|time| time.timestamp()).sum()
    }
    let (mut results, utc) = (json!({}), "2030-01-01T00:00:00Z".parse::<DateTime<Utc>>()?);
    let new_york = utc.with_timezone(&chrono_tz::America::New_York);
    for (name, mix) in mixes {
        let parse_all = || mix.iter().map(|text| parse(black_box(text))).collect::<Result<Vec<_>>>();
        results[format!("{name}_parse_per_s")] = rate_per_second(mix.len(), parse_all).into();
        let parsed = parse_all()?;
        let walks: [(&str, &dyn Fn() -> i64); 2] =
            [("utc", &|| walk(black_box(&parsed), &utc)), ("new_york", &|| walk(black_box(&parsed), &new_york))];
        for (place, walk) in walks {
            results[format!("{name}_{place}_next_per_s")] = rate_per_second(mix.len() * CHAIN_LENGTH, walk).into();
            results[format!("{name}_{place}_checksum")] = walk().into();
        }
    }
    Ok(results)
}

/// It fires on a tick of half a second, so the rate is counted from its first fire rather than from the due time.
async fn burst(n: usize) -> Result<Value> {
    // At its default size the channel drops fires.
    let scheduler = JobScheduler::new_with_channel_size(2 * n).await?;
    let tally = Arc::new((AtomicUsize::new(0), AtomicI64::new(i64::MAX), AtomicI64::new(0)));
    let due_second = now_micros() / 1_000_000 + 3 + n as i64 / 10_000;
    for _ in 0..n {
        let tally = tally.clone();
        let wait = Duration::from_secs((due_second - now_micros() / 1_000_000).try_into()?);
        let job = Job::new_one_shot_async(wait, move |_, _| {
            let ((fired, first, last), now) = (&*tally, now_micros());
            first.fetch_min(now, Relaxed);
            last.fetch_max(now, Relaxed);
            fired.fetch_add(1, Relaxed);
            Box::pin(async {})
        });
        scheduler.add(job?).await?;
    }
    ensure!(now_micros() / 1_000_000 < due_second, "registration ran past the first fire time");
    scheduler.start().await?;
    let (fired, first, last) = &*tally;
    let finished = eventually(Duration::from_secs(150), async || Ok(fired.load(Relaxed) >= n)).await?;
    let elapsed = (last.load(Relaxed) - first.load(Relaxed)) as f64 / 1e6;
    Ok(json!({ "n": n, "finished": finished, "fires_per_s": (fired.load(Relaxed) as f64 / elapsed) as u64 }))
}

/// It has no start time, so its pairs are due on the coming first of January.
async fn add_distant(scheduler: &JobScheduler, n: usize) -> Result<()> {
    for i in 0..n {
        let expression = format!("{} {} {} 1 1 *", i % 60, i / 60 % 60, i / 3600 % 24);
        scheduler.add(Job::new_async(expression, |_, _| Box::pin(async {}))?).await?;
    }
    Ok(())
}

async fn register(n: usize) -> Result<Value> {
    let scheduler = JobScheduler::new().await?;
    scheduler.start().await?;
    let (rss_before, start) = (rss_bytes()?, Instant::now());
    add_distant(&scheduler, n).await?;
    let (seconds, rss) = (start.elapsed().as_secs_f64(), rss_bytes()?);
    Ok(
        json!({ "n": n, "pairs_per_s": (n as f64 / seconds) as u64, "rss_bytes_per_pair": ((rss - rss_before) / n as f64) as i64 }),
    )
}

async fn idle(n: usize) -> Result<Value> {
    let scheduler = JobScheduler::new().await?;
    add_distant(&scheduler, n).await?;
    scheduler.start().await?;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let cpu_before = cpu_seconds()?;
    tokio::time::sleep(Duration::from_secs(10)).await;
    Ok(json!({ "n": n, "cpu_ms": round((cpu_seconds()? - cpu_before) * 1e3), "rss_mib": round(rss_bytes()? / MIB) }))
}
