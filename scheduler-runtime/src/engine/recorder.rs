//! Writes the ends of runs to the store. Writing one twice changes nothing, so a lost reply is simply tried again.

use std::sync::Arc;

use super::flight::Finished;
use super::outage::{Duty, OUTAGE_PAUSE};
use super::transact::Tries;
use super::{Engine, stragglers};
use crate::Result;
use crate::model::stored::{Fence, Reads, Run, Tag};
use crate::model::{JobDetail, Moment, Reason};
use crate::rules::completion::{self, Ending};
use crate::rules::{Draft, Known};
use crate::store::{Locked, Purpose};

/// For so few runs, asking about each is as quick as asking about all.
const FEW: usize = 16;

/// Stores results while the pump goes on claiming.
pub(super) async fn run(engine: Arc<Engine>) {
    loop {
        engine.clock.rest(engine.recorder_bell.notified()).await;
        while !engine.record_finished().await {
            engine.clock.sleep(OUTAGE_PAUSE).await;
        }
    }
}

impl Engine {
    /// Takes a run that has ended.
    pub(super) fn hand_in(&self, finished: Finished) {
        let mut inbox = self.inbox.lock();
        inbox.note_ended(finished);
        let is_first = inbox.finished.len() == 1;
        let makes_room = !std::mem::replace(&mut inbox.room_has_grown, true);
        drop(inbox);
        if is_first {
            (if self.store.traits().durable { &self.recorder_bell } else { &self.pump_bell }).notify_one();
        }
        if makes_room {
            self.pump_bell.notify_one();
        }
    }

    /// A store in memory has no waits for a second task to fill, so the pump writes to it too.
    pub(super) async fn record_between_claims(self: &Arc<Self>) {
        if !self.store.traits().durable && !self.inbox.lock().stuck && !self.record_finished().await {
            self.recorder_bell.notify_one();
        }
    }

    /// Writes the results that are waiting. If the store fails, it puts them back and returns false.
    async fn record_finished(self: &Arc<Self>) -> bool {
        let mut batch = {
            let mut inbox = self.inbox.lock();
            inbox.writing += inbox.finished.len();
            std::mem::take(&mut inbox.finished)
        };
        let count = batch.len();
        if count == 0 {
            return true;
        }
        let result = self.record(&batch).await;
        if result.as_ref().is_err_and(Locked::caused) {
            self.spawn(stragglers::record(self.clone(), std::mem::take(&mut batch)));
        } else {
            self.note_store(Duty::Record, &result);
        }
        let (failed, wiring) = (result.is_err() && !batch.is_empty(), self.wiring());
        let mut inbox = self.inbox.lock();
        let makes_room = !failed && inbox.backlog(&wiring.settings) > 0;
        (inbox.writing, inbox.stuck) = (inbox.writing - count, failed);
        inbox.room_has_grown |= makes_room;
        if failed {
            inbox.finished.splice(..0, batch.drain(..));
        }
        drop(inbox);
        if makes_room {
            self.pump_bell.notify_one();
        }
        self.forget(&batch);
        !failed
    }

    /// Forgets runs whose results have been stored.
    pub(super) fn forget(&self, recorded: &[Finished]) {
        let mut flights = self.flights.lock();
        recorded.iter().for_each(|finished| drop(flights.remove(&finished.flight.run.fence)));
        if flights.is_empty() {
            self.landed.notify_waiters();
        }
    }

    /// Stores the results of this node's own runs.
    pub(super) async fn record(&self, finished: &[Finished]) -> Result<()> {
        let runs: Vec<_> = finished.iter().map(|finished| &finished.flight.run).collect();
        let complete = |draft: &mut Draft<'_>, index: usize, times: &Times| {
            let Finished { flight, ending, ended } = &finished[index];
            // Only the store's clock is shared, so the end is counted back from its reading.
            let ended = times.store.checked_sub(times.node.saturating_sub(*ended)).map_or(draft.now, Moment::from);
            // What follows from a pinned run must be pinned to this life of the node, if it has joined again meanwhile.
            let pinned = flight.run.pinned.then(|| Run { node: self.me.read().incarnation, ..flight.run.clone() });
            completion::complete(draft, pinned.as_ref().unwrap_or(&flight.run), &flight.job.detail, ending, ended);
        };
        let held = self.release(&runs, complete).await?;
        for (run, _) in runs.iter().zip(held).filter(|(_, held)| !held) {
            tracing::warn!(job = %run.job(), fire_id = %run.fire.id, "the store already has an outcome for this run, which stands");
        }
        Ok(())
    }

    /// Gives up runs that no node is running, so that they are recovered or recorded as lost.
    pub(super) async fn abandon(&self, runs: &[Run], reason: Reason) -> Result<()> {
        let ending = Ending::abandoned(reason);
        let complete = |draft: &mut Draft<'_>, index: usize, _: &Times| {
            let run = &runs[index];
            let job = draft.job(run.job()).map_or_else(|| JobDetail::new(run.job(), "").into(), |job| job.detail);
            completion::complete(draft, run, &job, &ending, draft.now);
        };
        self.release(&runs.iter().collect::<Vec<_>>(), complete).await.map(drop)
    }

    /// Releases `runs`, and calls `complete` with the index of each that the store still held.
    async fn release(&self, runs: &[&Run], complete: impl Fn(&mut Draft<'_>, usize, &Times)) -> Result<Vec<bool>> {
        if runs.is_empty() {
            return Ok(Vec::new());
        }
        let fences: Vec<Fence> = runs.iter().map(|run| run.fence).collect();
        let (wiring, mut tries) = (self.wiring(), Tries::default());
        loop {
            let attempt = async {
                let node = self.clock.elapsed();
                let mut transaction = self.store.begin(Purpose::Complete).await?;
                let times = Times { node, store: transaction.now() };
                let held = transaction.release(&fences).await?;
                // Each completion asks who follows its job, and most often nobody follows any.
                let followed = runs.len() <= FEW || transaction.has_tag(&Tag::Follower).await?;
                let first = |reads: &mut Reads| {
                    runs.iter().filter(|_| followed).for_each(|run| completion::first_reads(run, reads));
                };
                let rule = |draft: &mut Draft<'_>| {
                    draft.effects.changes.history.reserve(runs.len());
                    held.iter()
                        .take(runs.len())
                        .enumerate()
                        .filter(|(_, held)| **held)
                        .for_each(|(index, _)| complete(draft, index, &times));
                    Ok(())
                };
                let ((), effects) = self.decide(&mut *transaction, &wiring, Known::new(followed), first, rule).await?;
                self.commit(transaction, &wiring, effects).await?;
                Ok(held)
            };
            match attempt.await {
                Err(error) if tries.again(&error).await => {}
                result => return result,
            }
        }
    }
}

/// One instant on two clocks. The node's is read first, so that an end is never placed earlier than it was.
struct Times {
    node: std::time::Duration,
    store: jiff::Timestamp,
}
