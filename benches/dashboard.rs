//! How quickly the admin API answers on a full store, and whether an open dashboard delays firing.
//!
//! `cargo bench --bench dashboard -- [store=URL] [n=100000] [history=1000000] [seconds=20]` prints one JSON object.
//! Without `store` it uses a new SQLite file. Give it only an empty database that you can throw away.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Context;
use scheduler_runtime::model::HistoryEntry;
use scheduler_runtime::model::stored::Changes;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::{self, Purpose, Store, StoreOptions};
use serde_json::{Value, json};

const TOKEN: &str = "benchmark-token";
const BATCH: usize = 2000;
/// The API reuses a dear answer for up to five seconds, and a reused one would flatter it.
const UNTIL_COLD: Duration = Duration::from_millis(5100);

/// What each page asks for. Every page also asks for `overview`.
const OVERVIEW: &[&str] = &["overview", "activity", "timeline", "nodes", "running?limit=8"];
const JOBS: &[&str] = &["overview", "jobs?retired=false&limit=25"];
const OTHERS: &[&str] = &[
    "activity?minutes=1440",
    "jobs",
    "jobs?after=group9/job9",
    "jobs?group=group50",
    "jobs?search=nowhere",
    "jobs?retired=true",
    "jobs/group7/job7",
    "jobs/group7/job7/why",
    "triggers",
    "triggers?search=nowhere",
    "runs",
    "runs?after=100",
    "runs?job=group7/job7",
    "runs?outcome=failed,timedOut,interrupted,lost,abandoned",
    "runs?outcome=paused,resumed",
    "config",
];

fn key(n: usize) -> Key {
    format!("group{}/job{n}", n % 100).into()
}

async fn fill(scheduler: &Scheduler, store: &dyn Store, jobs: usize, history: usize) -> anyhow::Result<()> {
    let now = scheduler.now().await?;
    for first in (0..jobs).step_by(BATCH) {
        let add = |batch: Batch, n: usize| {
            let daily = Trigger::new(key(n), Schedule::FixedRate(Duration::from_secs(86_400)));
            let start = now + Duration::from_secs(3600 + n as u64 % 80_000);
            batch.schedule(JobDetail::new(key(n), "nothing"), daily.start_time(start))
        };
        scheduler.apply((first..jobs.min(first + BATCH)).fold(Batch::new(), add)).await?;
    }
    for first in (0..history).step_by(BATCH) {
        let entry = |n: usize| {
            let time = now - Duration::from_millis((history - n) as u64 * 80);
            let outcome = if n.is_multiple_of(97) { Outcome::Failed } else { Outcome::Succeeded };
            let mut entry = HistoryEntry::new(key(n % jobs), key(n % jobs), time, outcome, "earlier".into(), time);
            (entry.attempt, entry.started) = (1, Some(time));
            entry
        };
        let history = (first..history.min(first + BATCH)).map(entry).collect();
        store.begin(Purpose::Complete).await?.commit(Changes { history, ..Changes::default() }).await?;
    }
    Ok(())
}

struct Browser(reqwest::Client, String);

impl Browser {
    async fn time(&self, path: &str) -> anyhow::Result<Duration> {
        let began = Instant::now();
        let reply = self.0.get(format!("{}/api/{path}", self.1)).bearer_auth(TOKEN).send().await?;
        reply.error_for_status()?.bytes().await?;
        Ok(began.elapsed())
    }

    /// The median of three rounds, in milliseconds, for each address.
    async fn survey(&self) -> anyhow::Result<Value> {
        let mut times: HashMap<_, Vec<_>> = HashMap::new();
        for _ in 0..3 {
            tokio::time::sleep(UNTIL_COLD).await;
            for &path in OVERVIEW.iter().chain(&JOBS[1..]).chain(OTHERS) {
                times.entry(path).or_default().push(self.time(path).await?);
            }
        }
        Ok(times.into_iter().map(|(path, mut times)| (path, percentile(&mut times, 50))).collect())
    }

    /// Keeps a page open, at the pace of the real one.
    async fn watch(&self, page: &[&str]) -> anyhow::Result<()> {
        loop {
            let began = Instant::now();
            for path in page {
                self.time(path).await?;
            }
            tokio::time::sleep((began.elapsed() * 10).clamp(Duration::from_secs(1), Duration::from_secs(15))).await;
        }
    }
}

fn percentile(times: &mut [Duration], rank: usize) -> Option<f64> {
    times.sort();
    times.get(times.len() * rank / 100).map(|time| time.as_micros() as f64 / 1000.0)
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().collect();
    let options: HashMap<_, _> = arguments.iter().filter_map(|argument| argument.split_once('=')).collect();
    let number = |name, default: usize| options.get(name).map_or(Ok(default), |text| text.parse());
    let (jobs, history, seconds) = (number("n", 100_000)?, number("history", 1_000_000)?, number("seconds", 20)?);
    let folder = tempfile::tempdir()?;
    let file = format!("sqlite:{}", folder.path().join("jobs.db").display());
    let url = options.get("store").copied().unwrap_or(&file);

    let store = store::open(StoreOptions::new(url)).await?;
    let lateness = Arc::new(Mutex::new(Vec::new()));
    let noted = lateness.clone();
    let tick = move |context: JobContext| {
        let late = std::time::SystemTime::now().duration_since(context.scheduled_time().into()).unwrap_or_default();
        noted.lock().into_iter().for_each(|mut noted| noted.push(late));
        async {}
    };
    let settings = json!({ "jobStore": { "url": url }, "admin": { "listen": "127.0.0.1:0", "token": TOKEN } });
    let builder = Scheduler::builder().store(store.clone()).set("scheduler", settings);
    let scheduler = builder.target("nothing", || async {}).target("tick", tick).build().await?;
    anyhow::ensure!(scheduler.census().await?.jobs == 0, "the store is not empty");
    fill(&scheduler, &*store, jobs.max(8), history).await?;
    // Fifty fires a second, from enough triggers that one late fire does not make the next one late.
    let first = scheduler.now().await? + Duration::from_secs(1);
    for n in 0..50 {
        let (name, start) = (format!("tick{n}"), first + Duration::from_millis(20 * n));
        let secondly = Trigger::new(&name, Schedule::FixedRate(Duration::from_secs(1))).start_time(start);
        scheduler.schedule(JobDetail::new(name, "tick"), secondly).await?;
    }
    scheduler.start().await?;

    #[allow(deprecated, reason = "the client needs some provider, though it uses no TLS")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let address = scheduler.admin_address().context("the admin API is not served")?;
    let browser = Browser(reqwest::Client::builder().no_proxy().build()?, format!("http://{address}"));
    let mut report = json!({ "jobs": jobs, "history": history, "answer_ms": browser.survey().await? });
    for (name, open) in [("closed", false), ("open", true), ("closed_again", false)] {
        lateness.lock().into_iter().for_each(|mut lateness| lateness.clear());
        tokio::select! {
            failed = async { tokio::try_join!(browser.watch(OVERVIEW), browser.watch(JOBS)) }, if open => drop(failed?),
            () = tokio::time::sleep(Duration::from_secs(seconds as u64)) => {}
        }
        let mut times = lateness.lock().map(|lateness| lateness.clone()).unwrap_or_default();
        report["lateness_ms"][name] = json!({ "p50": percentile(&mut times, 50), "p99": percentile(&mut times, 99) });
    }
    scheduler.shutdown().await;
    println!("{report:#}");
    Ok(())
}
