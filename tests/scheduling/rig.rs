//! A scheduler on a test clock, with a target that does what its job data says and notes each run.

use std::ops::Deref;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use scheduler_runtime::model::{HistoryEntry, Reason};
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::{MemoryStore, Store};
use scheduler_runtime::testing::TestClock;
use scheduler_runtime::{EventStream, SchedulerBuilder};
use tempfile::TempDir;

pub const STORE_VARIABLE: &str = "SCHEDULER_TEST_STORE";
pub const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;

/// Seconds after the start of each test, which is midnight UTC on Tuesday, 1 January 2030.
pub fn at(seconds: i64) -> Moment {
    Moment::from_millis((1_893_456_000 + seconds) * 1000)
}

/// The inverse of [`at`].
pub fn second_of(moment: Moment) -> i64 {
    assert_eq!(moment.as_millis() % 1000, 0, "{moment} is not a whole second");
    moment.as_seconds() - at(0).as_seconds()
}

pub fn secs(seconds: i64) -> Duration {
    Duration::from_secs(seconds.try_into().unwrap())
}

/// A job that takes `takes` seconds, fails its first `failures` attempts, and hands on `result`, as its data says.
pub fn job(key: &str) -> JobDetail {
    JobDetail::new(key, "work")
}

pub fn every(key: &str, seconds: i64) -> Trigger {
    Trigger::new(key, Schedule::FixedRate(secs(seconds)))
}

pub fn once(key: &str, second: i64) -> Trigger {
    Trigger::new(key, Schedule::at(at(second)))
}

pub fn cron(key: &str, expression: &str) -> Trigger {
    Trigger::new(key, Schedule::cron(expression).unwrap())
}

/// The kinds of the events that are waiting.
pub fn kinds(events: &mut EventStream) -> Vec<EventKind> {
    std::iter::from_fn(|| events.try_recv()).map(|event| event.kind()).collect()
}

/// Waits for something that happens in real time, on another thread.
pub async fn eventually(mut condition: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + secs(60);
    while !condition().await {
        assert!(Instant::now() < deadline, "it did not happen within a minute");
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Log {
    pub fn line_with(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.0.lock().unwrap()).lines().find(|line| line.contains(text)).unwrap().into()
    }
}

/// What every test logs from the first call on. It is global so that it also hears other threads.
pub fn log() -> &'static Log {
    static LOG: LazyLock<Log> = LazyLock::new(|| {
        let log = Log::default();
        let writer = log.clone();
        tracing_subscriber::fmt().with_ansi(false).with_writer(move || writer.clone()).init();
        log
    });
    &LOG
}

/// One call of the target.
#[derive(Clone)]
pub struct Call {
    pub context: JobContext,
    pub started: Moment,
    pub ended: Option<Moment>,
}

/// A clock, and an empty store that any number of schedulers can be built on.
pub struct Site {
    pub clock: TestClock,
    pub folder: TempDir,
    pub url: Option<String>,
    name: String,
    shared: Option<Arc<dyn Store>>,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Site {
    /// For one scheduler.
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let url = std::env::var(STORE_VARIABLE).ok().map(|url| match url.as_str() {
            "sqlite" => format!("sqlite:{}", folder.path().join("jobs.db").display()),
            _ => url,
        });
        let name = format!("test{}", fastrand::u64(..));
        Self { clock: TestClock::new(at(0)), folder, url, name, shared: None, calls: Arc::default() }
    }

    /// For several, side by side or one after another.
    pub fn shared() -> Self {
        let mut site = Self::new();
        if site.url.is_none() {
            site.shared = Some(Arc::new(MemoryStore::shared((&site.clock).into())));
        }
        site
    }

    pub fn builder(&self) -> SchedulerBuilder {
        // A call holds its scheduler, so a strong reference would keep that and its connections for ever.
        let (calls, clock) = (Arc::downgrade(&self.calls), self.clock.clone());
        let builder = Scheduler::builder()
            .clock(&self.clock)
            .annotations(false)
            .watch(false)
            .set("scheduler.timeZone", "UTC")
            .set("scheduler.instanceName", self.name.as_str())
            .set("scheduler.jobStore.url", self.url.as_deref().unwrap_or("memory"))
            // Or a year on a database would be thirty million check-ins.
            .set("scheduler.jobStore.clusterCheckinInterval", "240h")
            .target("work", move |context: JobContext| {
                work(context, calls.upgrade().unwrap_or_default(), clock.clone())
            });
        match &self.shared {
            Some(store) => builder.store(store.clone()),
            None => builder,
        }
    }

    /// Builds and starts a scheduler.
    pub async fn node(&self, configure: impl FnOnce(SchedulerBuilder) -> SchedulerBuilder) -> Scheduler {
        let scheduler = configure(self.builder()).build().await.unwrap();
        scheduler.start().await.unwrap();
        scheduler
    }

    pub async fn until(&self, second: i64) {
        self.clock.advance_to(at(second)).await;
    }

    /// The calls for one job, or with `*` for all, in the order in which they started.
    pub fn calls(&self, job: &str) -> Vec<Call> {
        self.calls.lock().unwrap().iter().filter(|call| job == "*" || call.context.job().key == job).cloned().collect()
    }

    pub fn starts(&self, job: &str) -> Vec<i64> {
        self.calls(job).iter().map(|call| second_of(call.started)).collect()
    }

    pub fn slots(&self, job: &str) -> Vec<i64> {
        self.calls(job).iter().map(|call| second_of(call.context.scheduled_time())).collect()
    }
}

async fn work(context: JobContext, calls: Arc<Mutex<Vec<Call>>>, clock: TestClock) -> anyhow::Result<()> {
    let index = {
        let mut calls = calls.lock().unwrap();
        calls.push(Call { context: context.clone(), started: clock.now(), ended: None });
        calls.len() - 1
    };
    if let Some(takes) = context.get("takes")? {
        tokio::select! {
            () = context.sleep(secs(takes)) => {}
            () = context.cancelled() => context.sleep(secs(context.get("windsDown")?.unwrap_or(0))).await,
        }
    }
    calls.lock().unwrap()[index].ended = Some(clock.now());
    if let Some(result) = context.get::<serde_json::Value>("result")? {
        context.set_result(result)?;
    }
    anyhow::ensure!(context.attempt() > context.get("failures")?.unwrap_or(0), "attempt {} failed", context.attempt());
    Ok(())
}

/// A site with one scheduler, to which it dereferences.
pub struct Rig {
    pub site: Site,
    pub scheduler: Scheduler,
}

impl Deref for Rig {
    type Target = Scheduler;

    fn deref(&self) -> &Scheduler {
        &self.scheduler
    }
}

impl Rig {
    pub async fn start() -> Self {
        Self::with(|builder| builder).await
    }

    pub async fn with(configure: impl FnOnce(SchedulerBuilder) -> SchedulerBuilder) -> Self {
        let site = Site::new();
        Self { scheduler: site.node(configure).await, site }
    }

    /// A scheduler that has this job and trigger.
    pub async fn of(job: JobDetail, trigger: Trigger) -> Self {
        let rig = Self::start().await;
        rig.add(job, trigger).await;
        rig
    }

    pub async fn add(&self, job: JobDetail, trigger: Trigger) {
        self.schedule(job, trigger).await.unwrap();
    }

    pub async fn until(&self, second: i64) {
        self.site.until(second).await;
    }

    pub fn starts(&self, job: &str) -> Vec<i64> {
        self.site.starts(job)
    }

    pub fn slots(&self, job: &str) -> Vec<i64> {
        self.site.slots(job)
    }

    /// A job's history, earliest first.
    pub async fn entries(&self, job: &str) -> Vec<HistoryEntry> {
        entries(self, job).await
    }

    /// The slot and the outcome of each entry.
    pub async fn outcomes(&self, job: &str) -> Vec<(i64, Outcome)> {
        self.entries(job).await.iter().map(|entry| (second_of(entry.scheduled_time), entry.outcome)).collect()
    }

    /// The first slot, the number of slots and the reason of each entry with this outcome.
    pub async fn unrun(&self, job: &str, outcome: Outcome) -> Vec<(i64, u64, Reason)> {
        let entries = self.entries(job).await.into_iter().filter(|entry| entry.outcome == outcome);
        entries.map(|it| (second_of(it.scheduled_time), it.settled_slots(), it.detail.reason.unwrap())).collect()
    }
}

pub async fn entries(scheduler: &Scheduler, job: &str) -> Vec<HistoryEntry> {
    let query = HistoryQuery { job: Some(job.into()), limit: 100_000, ..HistoryQuery::default() };
    scheduler.history(&query).await.unwrap().into_iter().rev().map(|row| row.entry).collect()
}
