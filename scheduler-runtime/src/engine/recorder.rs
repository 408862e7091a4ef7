//! Writes the ends of runs to the store. Writing one twice changes nothing, so a lost reply is simply tried again.

use super::Engine;
use super::flight::Finished;
use super::transact::Tries;
use crate::Result;
use crate::model::stored::{Fence, Reads, Run};
use crate::model::{JobDetail, Moment, Reason};
use crate::rules::Draft;
use crate::rules::completion::{self, Ending};
use crate::store::Purpose;

impl Engine {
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
                let first = |reads: &mut Reads| runs.iter().for_each(|run| completion::first_reads(run, reads));
                let rule = |draft: &mut Draft<'_>| {
                    draft.effects.changes.history.reserve(runs.len());
                    held.iter()
                        .take(runs.len())
                        .enumerate()
                        .filter(|(_, held)| **held)
                        .for_each(|(index, _)| complete(draft, index, &times));
                    Ok(())
                };
                let ((), effects) = self.decide(&mut *transaction, &wiring, first, rule).await?;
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
