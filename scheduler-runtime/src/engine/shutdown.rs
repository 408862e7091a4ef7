//! Stopping: no more claims, a wait for runs in flight, and a clean departure.

use std::time::Duration;

use super::flight::{PROCESS_GRACE, Stop};
use super::{Engine, Phase};
use crate::model::{Event, Reason};
use crate::rules::{Draft, membership};
use crate::store::Purpose;

/// How long each of the last steps waits for a store that does not answer.
const LAST_WORDS: Duration = Duration::from_secs(1);

impl Engine {
    /// Takes a scheduler from [`Phase::ShuttingDown`] to just before its last event. `member` is whether it has joined.
    pub(crate) async fn wind_down(&self, member: bool) {
        self.events.emit(|| Event::SchedulerShuttingDown);
        let wiring = self.wiring();
        let settings = &wiring.settings;
        let patience =
            if settings.wait_for_jobs_to_complete_on_shutdown { settings.shutdown_timeout } else { Duration::ZERO };
        if !self.land(patience).await {
            let flights = self.flights();
            if !flights.is_empty() {
                tracing::warn!(runs = flights.len(), "cancelling the runs that are still going");
            }
            flights.iter().for_each(|flight| flight.stop(Stop::Shutdown));
            if !self.land(PROCESS_GRACE + LAST_WORDS).await {
                let runs = self.flights.lock().len();
                tracing::warn!(runs, "leaving runs that have not ended or could not be stored; they count as crashed");
            }
        }
        self.stop_tasks().await;
        if member {
            let leave = |draft: &mut Draft<'_>| {
                membership::forget(draft, self.me().incarnation, Reason::Shutdown);
                Ok(())
            };
            let leaving = self.transact(Purpose::Complete, &wiring, |_| {}, leave);
            if !matches!(tokio::time::timeout(LAST_WORDS * 3, leaving).await, Ok(Ok(()))) {
                tracing::warn!("could not tell the store that this node is leaving; the others will see it as dead");
            }
        }
        tokio::time::timeout(LAST_WORDS, self.store.close()).await.ok();
        self.side.stop();
        self.flights.lock().clear();
        self.inbox.lock().finished.clear();
        self.events.emit(|| Event::SchedulerShutdown);
        self.events.close();
    }

    pub(crate) fn mark_shut_down(&self) {
        self.phase.send_replace(Phase::ShutDown);
    }

    async fn stop_tasks(&self) {
        let tasks = std::mem::take(&mut *self.tasks.lock());
        tasks.iter().for_each(tokio::task::JoinHandle::abort);
        for task in tasks {
            task.await.ok();
        }
    }

    /// Waits up to `patience` until every run has ended and been stored, and says whether they all have.
    async fn land(&self, patience: Duration) -> bool {
        let all_landed = async {
            // A claim that was under way may still launch some.
            drop(self.claiming.lock().await);
            loop {
                let landed = self.landed.notified();
                if self.flights.lock().is_empty() {
                    return;
                }
                self.clock.rest(landed).await;
            }
        };
        tokio::select! {
            biased;
            () = all_landed => true,
            () = self.clock.alarm(patience) => false,
        }
    }
}
