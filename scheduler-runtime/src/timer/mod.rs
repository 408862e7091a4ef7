//! Timers for closures. They are never stored, and need no scheduler.

mod queue;
mod task;

use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use self::queue::{Due, Queue, Repeat};
pub use self::task::{Blocking, OnceTask, RepeatingTask};
use crate::model::Moment;
use crate::{Clock, Error, Result};

/// Runs closures later or again and again, as Java's `Timer` and `ScheduledExecutorService` do. Clones are the same.
///
/// One task waits for all of its timers. Each run is a task of its own, whose panic is logged and stops nothing.
/// Dropping the `Timer` or a [`TimerHandle`] cancels nothing.
///
/// ```
/// use std::time::Duration;
/// use scheduler_runtime::{Blocking, Timer};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> scheduler_runtime::Result<()> {
/// let timer = Timer::new();
/// let reminder = timer.after(Duration::from_secs(30), || async { println!("still there?") });
/// timer.fixed_rate(Duration::ZERO, Duration::from_secs(5), Blocking(|| println!("tick")))?;
///
/// assert!(reminder.cancel());
/// assert_eq!(timer.cancel_all(), 1);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Timer(Arc<Queue>);

/// Cancels one timer.
#[derive(Clone, Debug)]
pub struct TimerHandle {
    queue: Weak<Queue>,
    id: u64,
}

impl Timer {
    /// A timer on the system's clock and the current tokio runtime.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime. Once made, it can be used from any thread.
    pub fn new() -> Self {
        Self::with_clock(Clock::system())
    }

    /// As [`Self::new`], on another clock, such as a [`TestClock`](crate::testing::TestClock).
    pub fn with_clock(clock: impl Into<Clock>) -> Self {
        Self(Arc::new(Queue::new(clock.into())))
    }

    /// Runs `task` once, after `delay` of elapsed time.
    pub fn after(&self, delay: Duration, task: impl OnceTask) -> TimerHandle {
        self.handle(self.0.add(self.0.after(delay), None, task.into_work()))
    }

    /// Runs `task` once, when the wall clock reaches `time`, or at once if it has.
    pub fn at(&self, time: impl Into<Moment>, task: impl OnceTask) -> TimerHandle {
        self.handle(self.0.add(Due::Wall(time.into()), None, task.into_work()))
    }

    /// Runs `task` after `initial_delay`, and then at each `period` from that time.
    ///
    /// Runs never overlap. Those that fell behind are made up, one straight after another.
    ///
    /// # Errors
    ///
    /// If `period` is zero.
    pub fn fixed_rate(
        &self,
        initial_delay: Duration,
        period: Duration,
        task: impl RepeatingTask,
    ) -> Result<TimerHandle> {
        self.repeat(initial_delay, Repeat::Rate(positive("period", period)?), task)
    }

    /// Runs `task` after `initial_delay`, and then `delay` after the end of each run.
    ///
    /// # Errors
    ///
    /// If `delay` is zero.
    pub fn fixed_delay(
        &self,
        initial_delay: Duration,
        delay: Duration,
        task: impl RepeatingTask,
    ) -> Result<TimerHandle> {
        self.repeat(initial_delay, Repeat::Delay(positive("delay", delay)?), task)
    }

    /// Cancels every timer, and says how many there were. Runs in flight finish, and new timers may be added.
    pub fn cancel_all(&self) -> usize {
        self.0.cancel_all()
    }

    /// How many timers have a run to come.
    pub fn pending(&self) -> usize {
        self.0.len()
    }

    fn repeat(&self, initial_delay: Duration, repeat: Repeat, task: impl RepeatingTask) -> Result<TimerHandle> {
        Ok(self.handle(self.0.add(self.0.after(initial_delay), Some(repeat), task.into_work())))
    }

    fn handle(&self, id: u64) -> TimerHandle {
        TimerHandle { queue: Arc::downgrade(&self.0), id }
    }
}

fn positive(what: &str, duration: Duration) -> Result<Duration> {
    if duration.is_zero() {
        return Err(Error::invalid(format_args!("a timer's {what} must be longer than zero")));
    }
    Ok(duration)
}

impl Default for Timer {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timer").field("pending", &self.pending()).finish()
    }
}

impl TimerHandle {
    /// Cancels the timer and drops its closure. A run in flight finishes. Returns whether a run was still to come.
    pub fn cancel(&self) -> bool {
        self.queue.upgrade().is_some_and(|queue| queue.cancel(self.id))
    }
}
