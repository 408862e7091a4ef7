//! The one source of time: the system's, or one that a test drives.

mod manual;
mod punctual;

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use futures_util::future::Either;
use jiff::Timestamp;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

pub(crate) use self::manual::Manual;
pub(crate) use self::punctual::PunctualAlarm;
use crate::model::Moment;

/// The longest sleep between two looks at the wall clock, which may step, and goes on while the machine sleeps.
const LONGEST_NAP: Duration = Duration::from_millis(900);

/// Where the scheduler gets the time. [`TestClock`](crate::testing::TestClock) converts into one.
#[derive(Clone, Debug, Default)]
pub struct Clock(Option<Arc<Manual>>);

impl Clock {
    /// The system's clock.
    pub fn system() -> Self {
        Self(None)
    }

    pub(crate) fn manual(manual: Arc<Manual>) -> Self {
        Self(Some(manual))
    }

    /// Whether a test drives it.
    pub fn is_manual(&self) -> bool {
        self.0.is_some()
    }

    /// The time on the wall clock, as finely as it is known.
    pub fn timestamp(&self) -> Timestamp {
        self.0.as_ref().map_or_else(Timestamp::now, |manual| manual.wall().timestamp())
    }

    /// The time on the wall clock.
    pub fn now(&self) -> Moment {
        Moment::floor(self.timestamp())
    }

    /// Waits for `duration` of elapsed time.
    pub async fn sleep(&self, duration: Duration) {
        self.rest(self.alarm(duration)).await;
    }

    /// Waits for `future`, and lets a test clock move on meanwhile. On the system's clock it only waits.
    pub fn rest<F: Future>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        manual::Resting::new(future, self.is_manual())
    }

    /// Time since some fixed point, which never steps.
    pub(crate) fn elapsed(&self) -> Duration {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        self.0.as_ref().map_or_else(|| ORIGIN.elapsed(), |manual| manual.elapsed())
    }

    /// A sleep that runs beside other work in the same task, and so does not let a test clock move on.
    pub(crate) fn alarm(&self, duration: Duration) -> impl Future<Output = ()> + use<> {
        match &self.0 {
            None => Either::Left(tokio::time::sleep(duration)),
            Some(manual) => Either::Right(manual.alarm(duration, false)),
        }
    }

    /// Sleeps for at most `duration`, and for less if the wall clock may have stepped.
    pub(crate) async fn nap(&self, duration: Duration) {
        match &self.0 {
            None => tokio::time::sleep(duration.min(LONGEST_NAP)).await,
            Some(manual) => self.rest(manual.alarm(duration, true)).await,
        }
    }

    /// Makes a test clock wait for `task` whenever it is not resting. It must be the whole of its task or thread.
    pub(crate) fn track<F: Future>(&self, task: F) -> impl Future<Output = F::Output> + use<F> {
        match &self.0 {
            None => Either::Left(task),
            Some(manual) => Either::Right(manual.track(task)),
        }
    }

    /// Spawns a task that a test clock waits for whenever it is not resting.
    pub(crate) fn spawn<F>(&self, runtime: &Handle, task: F) -> JoinHandle<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        match &self.0 {
            None => runtime.spawn(task),
            Some(manual) => runtime.spawn(manual.track(task)),
        }
    }
}
