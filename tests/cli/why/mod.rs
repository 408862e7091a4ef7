//! Every answer of `why`, on the test clock.

mod nodes;
mod slots;
mod waiting;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::MemoryStore;
use scheduler_runtime::testing::TestClock;
use scheduler_runtime::{Answer, SchedulerBuilder, Why};

use crate::harness::assert_has;

/// A time on Tuesday, 1 January 2030, which is when the clock starts.
fn today(time: &str) -> Moment {
    format!("2030-01-01T{time}Z").parse().expect("a time")
}

struct Scene {
    clock: TestClock,
    scheduler: Scheduler,
}

fn builder(clock: &TestClock, yaml: &str) -> SchedulerBuilder {
    let builder = Scheduler::builder().clock(clock).config_text(yaml).set("scheduler.timeZone", "UTC");
    builder.target("works", || async {}).target("fails", || async { Err::<(), _>(anyhow::anyhow!("no luck")) }).target(
        "takes90m",
        |context: JobContext| async move {
            context.sleep(Duration::from_secs(90 * 60)).await;
        },
    )
}

/// A clock, and a store that several schedulers can share.
fn cluster() -> (TestClock, Arc<MemoryStore>) {
    let clock = TestClock::new(today("00:00:00"));
    (clock.clone(), Arc::new(MemoryStore::shared(clock.into())))
}

impl Scene {
    async fn new(yaml: &str) -> Result<Self> {
        let clock = TestClock::new(today("00:00:00"));
        Self::of(&clock, builder(&clock, yaml)).await
    }

    async fn of(clock: &TestClock, builder: SchedulerBuilder) -> Result<Self> {
        let scheduler = builder.build().await?;
        scheduler.start().await?;
        Ok(Self { clock: clock.clone(), scheduler })
    }

    /// One job, `a`, with these keys.
    async fn job(keys: &str) -> Result<Self> {
        Self::new(&format!("jobDetails:\n  a: {{ {keys} }}")).await
    }

    async fn until(&self, time: &str) {
        self.clock.advance_to(today(time)).await;
    }

    /// Asks about the job `a`, at a time of today or else as it stands.
    async fn says(&self, at: Option<&str>, answer: Answer, words: &[&str]) -> Result<Why> {
        let why = self.scheduler.why("a", at.map(today)).await?;
        assert_eq!(why.answer(), answer, "{why}");
        assert_has(&why.to_string(), words);
        Ok(why)
    }
}
