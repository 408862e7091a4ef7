//! A sleep that ends on time. Tokio's ends up to two milliseconds late, so a thread times the last stretch.

use std::time::{Duration, Instant};

use tokio::task::JoinHandle;

use super::{Clock, LONGEST_NAP};

const LAST_STRETCH: Duration = Duration::from_millis(2);
/// Two wishes to wake that are this close are the same one, worked out twice.
const SAME_TIME: Duration = Duration::from_micros(20);

/// One task's alarm. It keeps its thread when a nap is broken off and taken up again.
pub(crate) struct PunctualAlarm {
    clock: Clock,
    sleeper: Option<(Instant, JoinHandle<()>)>,
}

impl PunctualAlarm {
    pub(crate) fn new(clock: Clock) -> Self {
        Self { clock, sleeper: None }
    }

    /// As [`Clock::nap`], except that it may end a few microseconds early.
    pub(crate) async fn nap(&mut self, duration: Duration) {
        if self.clock.is_manual() {
            return self.clock.nap(duration).await;
        }
        if duration > LONGEST_NAP {
            return self.clock.nap(duration - LAST_STRETCH).await;
        }
        let end = Instant::now() + duration;
        if duration > LAST_STRETCH {
            tokio::time::sleep(duration - LAST_STRETCH).await;
        }
        self.sleeper.take_if(|(planned, _)| end.max(*planned) - end.min(*planned) > SAME_TIME);
        let sleep = move || std::thread::sleep(end.saturating_duration_since(Instant::now()));
        let (_, sleeper) = self.sleeper.get_or_insert_with(|| (end, tokio::task::spawn_blocking(sleep)));
        // The application may be using every blocking thread.
        tokio::time::timeout_at(end.into(), sleeper).await.ok();
        self.sleeper = None;
    }
}
