//! The cost of each feature, in microseconds for one fire or one operation, at a size of `n`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::instruments::round;
use crate::options::Options;
use crate::scratch::{Scratch, in_batches, now};

const FEATURES: [&str; 19] = [
    "one_shot",
    "recurring",
    "cron",
    "calendar",
    "job_data",
    "stateful",
    "listener",
    "blocking",
    "command",
    "retry",
    "per_trigger",
    "serial",
    "group_limit",
    "after_chain",
    "beside_idle",
    "beside_paused",
    "beside_blocked",
    "schedule",
    "pause_group",
];
/// How many fires are timed where each waits for the one before it, or starts a process.
const FEW: usize = 1000;
const HOUR: Duration = Duration::from_secs(3600);

pub async fn run(options: &Options) -> Result<Value> {
    let (n, only, mut scratch) = (options.number("n", 10_000)?, options.text("only", ""), Scratch::new(options)?);
    ensure!(only.is_empty() || FEATURES.contains(&only), "only= takes one of {FEATURES:?}");
    let mut results = json!({});
    for feature in FEATURES.into_iter().filter(|feature| only.is_empty() || only == *feature) {
        let bench = Bench::new(&scratch).await?;
        for (name, micros) in bench.time(feature, n).await? {
            results[format!("{name}_us")] = round(micros).into();
        }
        scratch.close(vec![bench.scheduler]).await?;
    }
    Ok(scratch.describe(n, results))
}

/// Counts fires down to zero.
#[derive(Default)]
struct Countdown {
    left: AtomicUsize,
    done: Notify,
}

impl Countdown {
    fn tick(&self) {
        if self.left.fetch_sub(1, Relaxed) == 1 {
            self.done.notify_one();
        }
    }
}

struct Bench {
    scheduler: Scheduler,
    countdown: Arc<Countdown>,
    /// The most fires that are timed of those that queue for their turn. On a durable store each waits for a commit.
    queued: usize,
}

#[derive(serde::Deserialize)]
struct Order {
    tenant: usize,
    region: String,
}

type Counter = Bean<Arc<Countdown>>;

impl Bench {
    async fn new(scratch: &Scratch) -> Result<Self> {
        let countdown = Arc::new(Countdown::default());
        let builder = scratch
            .builder()
            .set("scheduler.groups.narrow.maxConcurrent", 2)
            .set("scheduler.waitForJobsToCompleteOnShutdown", false)
            .bean(countdown.clone())
            .target("probe", async |counter: Counter| counter.tick())
            .blocking_target("blocking", |counter: Counter| counter.tick())
            .target("typed", async |counter: Counter, Data(order): Data<Order>| {
                std::hint::black_box((order.tenant, order.region));
                counter.tick();
            })
            .target("stateful", async |counter: Counter, context: JobContext| {
                context.put("cursor", 1).map(|()| counter.tick())
            })
            .target("flaky", async |counter: Counter, context: JobContext| {
                counter.tick();
                if context.attempt() == 1 { Err("once") } else { Ok(()) }
            })
            .target("stuck", async |context: JobContext| context.cancelled().await);
        let queued = if scratch.is_memory() { usize::MAX } else { FEW };
        Ok(Self { scheduler: builder.build().await?, countdown, queued })
    }

    async fn time(&self, feature: &'static str, n: usize) -> Result<Vec<(&'static str, f64)>> {
        let job = |i: usize, target: &str| JobDetail::new(format!("job-{i}"), target);
        let once = |i: usize| Trigger::new(format!("trigger-{i}"), Schedule::now());
        let hourly = |i: usize| Trigger::new(format!("trigger-{i}"), Schedule::FixedRate(HOUR));
        let later = |i: usize| hourly(i).start_time(now() + HOUR);
        let (scheduler, few) = (&self.scheduler, n.min(FEW));
        let pairs = async |n, pair: &dyn Fn(usize) -> (JobDetail, Trigger)| {
            in_batches(scheduler, n, |batch, i| {
                let (job, trigger) = pair(i);
                batch.schedule(job, trigger)
            })
            .await
            .map(|()| n)
        };
        let triggers_of = async |job: JobDetail, n| {
            scheduler.add_job(job.clone().durable(true)).await?;
            let trigger = |i| Trigger::new(format!("{}-{i}", job.key), Schedule::now()).for_job(&job.key);
            in_batches(scheduler, n, |batch, i| batch.add_trigger(trigger(i))).await.map(|()| n)
        };
        let fires = match feature {
            "one_shot" => pairs(n, &|i| (job(i, "probe"), once(i))).await?,
            "recurring" => pairs(n, &|i| (job(i, "probe"), hourly(i))).await?,
            "cron" => {
                let (start, zone) = (now() - HOUR / 2, Zone::get("Europe/Berlin")?);
                let schedule = Schedule::cron(&format!("0 {} * * * ?", (start + HOUR / 4).in_zone(zone).minute()))?;
                let trigger = |i| Trigger::new(format!("trigger-{i}"), schedule.clone()).zone(zone).start_time(start);
                pairs(n, &|i| (job(i, "probe"), trigger(i))).await?
            }
            "calendar" => {
                let holidays = Calendar::holidays((1..=28).map(|day| jiff::civil::date(2090, 2, day)));
                scheduler.upsert_calendar("holidays", holidays.clone().base(holidays)).await?;
                pairs(n, &|i| (job(i, "probe"), hourly(i).calendar("holidays"))).await?
            }
            "job_data" => pairs(n, &|i| (job(i, "typed").data("region", "eu"), hourly(i).data("tenant", i))).await?,
            "stateful" => pairs(n, &|i| (job(i, "stateful").persist_job_data(true), hourly(i))).await?,
            "blocking" => pairs(n, &|i| (job(i, "blocking"), once(i))).await?,
            "retry" => {
                2 * pairs(n, &|i| (job(i, "flaky").retry(Retry::attempts(2).backoff(Duration::ZERO)), once(i))).await?
            }
            "per_trigger" => triggers_of(job(0, "probe").concurrent(Concurrency::PerTrigger), n).await?,
            "serial" => triggers_of(job(0, "probe"), n).await?.min(self.queued),
            "group_limit" => {
                pairs(n, &|i| (JobDetail::new(format!("narrow/{i}"), "probe"), once(i))).await?.min(self.queued)
            }
            "listener" => {
                let count = pairs(n, &|i| (job(i, "probe"), hourly(i))).await?;
                self.count_successes();
                2 * count
            }
            "command" => {
                self.count_successes();
                pairs(few, &|i| (JobDetail::new(format!("job-{i}"), Target::command(["true"])), once(i))).await?
            }
            "after_chain" => {
                let after = |i: usize| {
                    Trigger::new(
                        format!("trigger-{i}"),
                        Schedule::after([format!("job-{}", i - 1)], Condition::Success),
                    )
                };
                pairs(n, &|i| (job(i, "probe"), if i == 0 { hourly(i) } else { after(i) })).await?.min(FEW)
            }
            "beside_idle" | "beside_paused" | "beside_blocked" => {
                match feature {
                    "beside_idle" => pairs(n, &|i| (job(i, "probe"), later(i))).await?,
                    "beside_blocked" => triggers_of(job(0, "stuck"), n).await?,
                    _ => {
                        scheduler.pause(Selection::JobGroup("held".into())).await?;
                        pairs(n, &|i| (JobDetail::new(format!("held/{i}"), "probe"), hourly(i))).await?
                    }
                };
                // Whatever is due gets parked first, untimed.
                scheduler
                    .schedule(JobDetail::new("first", "probe"), Trigger::new("first", Schedule::now()).priority(0))
                    .await?;
                self.fire(1).await?;
                scheduler.standby().await;
                triggers_of(JobDetail::new("timed", "probe"), FEW).await?
            }
            "schedule" => {
                let batched = timed(n, pairs(n, &|i| (job(i, "probe"), later(i)))).await?;
                let singly = async {
                    for i in n..n + few {
                        scheduler.schedule(job(i, "probe"), later(i)).await?;
                    }
                    Ok(())
                };
                return Ok(vec![("schedule_batch", batched), ("schedule_single", timed(few, singly).await?)]);
            }
            "pause_group" => {
                pairs(n, &|i| (job(i, "probe"), later(i))).await?;
                let group = || Selection::TriggerGroup(Key::DEFAULT_GROUP.into());
                let pause = timed(n, async { Ok(scheduler.pause(group()).await?) }).await?;
                return Ok(vec![
                    (feature, pause),
                    ("resume_group", timed(n, async { Ok(scheduler.resume(group()).await?) }).await?),
                ]);
            }
            _ => bail!("no feature {feature}"),
        };
        // A listener's count is of each fire and its event.
        let per_fire = if feature == "listener" { 2.0 } else { 1.0 };
        Ok(vec![(feature, per_fire * timed(fires, self.fire(fires)).await?)])
    }

    fn count_successes(&self) {
        let (mut events, countdown) = (self.scheduler.events(), self.countdown.clone());
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                if event.kind() == EventKind::JobSucceeded {
                    countdown.tick();
                }
            }
        });
    }

    async fn fire(&self, fires: usize) -> Result<()> {
        self.countdown.left.store(fires, Relaxed);
        self.scheduler.start().await?;
        Ok(tokio::time::timeout(Duration::from_secs(600), self.countdown.done.notified()).await?)
    }
}

async fn timed<T>(count: usize, work: impl Future<Output = Result<T>>) -> Result<f64> {
    let start = Instant::now();
    work.await?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / count as f64)
}
