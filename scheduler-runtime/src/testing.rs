//! A clock that tests advance, so that a year of schedules takes milliseconds.
//!
//! ```standalone_crate
//! use std::time::Duration;
//! use scheduler_runtime::prelude::*;
//! use scheduler_runtime::testing::TestClock;
//!
//! #[scheduled(cron = "0 0 2 L * ?", zone = "Europe/Berlin")]
//! async fn close_the_month() {}
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> scheduler_runtime::Result<()> {
//! let clock = TestClock::new("2030-01-01T00:00:00Z".parse::<Moment>()?);
//! let scheduler = Scheduler::builder().clock(&clock).set("scheduler.history.retention", "400d").build().await?;
//! scheduler.start().await?;
//!
//! clock.advance(Duration::from_secs(365 * 24 * 3600)).await;
//! assert_eq!(scheduler.history(&HistoryQuery::default()).await?.len(), 12);
//! # Ok(())
//! # }
//! ```

use std::sync::Arc;
use std::time::Duration;

use crate::clock::{Clock, Manual};
use crate::model::Moment;

/// How much real time the scheduler and its runs may take over one instant before the test is failed.
const STUCK_AFTER: Duration = Duration::from_secs(60);

/// Time that stands still until the test moves it. Clones are the same clock.
///
/// A run takes no time on this clock, however long it really works, unless it sleeps with
/// [`JobContext::sleep`](crate::JobContext::sleep), waits in [`JobContext::cancelled`](crate::JobContext::cancelled),
/// or waits for something else inside [`TestClock::rest`].
#[derive(Clone, Debug)]
pub struct TestClock(Arc<Manual>);

impl TestClock {
    /// A clock that shows `now`.
    pub fn new(now: impl Into<Moment>) -> Self {
        Self(Arc::new(Manual::new(now.into())))
    }

    /// The time that it shows.
    pub fn now(&self) -> Moment {
        self.0.wall()
    }

    /// Lets `duration` pass, stopping at each instant where something is due until all of that is done.
    ///
    /// # Panics
    ///
    /// As [`Self::settle`] does.
    pub async fn advance(&self, duration: Duration) {
        let end = self.0.elapsed().saturating_add(Moment::whole(duration));
        loop {
            self.settle().await;
            let left = end.saturating_sub(self.0.elapsed());
            if left.is_zero() {
                return;
            }
            self.0.pass(self.0.until_next_alarm().map_or(left, |alarm| alarm.min(left)));
        }
    }

    /// Lets time pass until the clock shows `time`.
    pub async fn advance_to(&self, time: impl Into<Moment>) {
        self.advance(time.into().since(self.now())).await;
    }

    /// Waits until nothing is left to do at this instant.
    ///
    /// # Panics
    ///
    /// If that takes over a minute of real time, which means that a run waits for something that only the test can do.
    pub async fn settle(&self) {
        let settled = std::future::poll_fn(|context| self.0.poll_settled(context));
        assert!(
            tokio::time::timeout(STUCK_AFTER, settled).await.is_ok(),
            "the test clock cannot move on from {}: a run is waiting outside `JobContext::sleep` and `TestClock::rest`",
            self.now()
        );
    }

    /// Lets `duration` pass in one leap, as when the process is stalled. Nothing runs until the test next waits.
    pub fn jump(&self, duration: Duration) {
        self.0.pass(Moment::whole(duration));
    }

    /// Sets the wall clock, forward or back, while no time passes: a correction, or waking from sleep.
    pub fn set(&self, time: impl Into<Moment>) {
        self.0.step(time.into());
    }

    /// Inside a run, waits for `future` and lets time pass meanwhile.
    pub async fn rest<F: Future>(&self, future: F) -> F::Output {
        Clock::from(self).rest(future).await
    }
}

impl From<&TestClock> for Clock {
    fn from(clock: &TestClock) -> Self {
        Self::manual(clock.0.clone())
    }
}

impl From<TestClock> for Clock {
    fn from(clock: TestClock) -> Self {
        Self::manual(clock.0)
    }
}
