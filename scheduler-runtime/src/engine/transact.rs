//! Running a rule inside a store's transaction.

use std::sync::Arc;
use std::time::Duration;

use super::flight::Stop;
use super::{Engine, Wiring};
use crate::model::stored::{Changes, Reads};
use crate::model::{Event, Keep, Moment, Outcome};
use crate::rules::{Draft, Effects, Known};
use crate::store::{Locked, Purpose, Transaction};
use crate::{Error, ErrorKind, Result};

const MOST_TRIES: u32 = 30;
/// Each of these has already waited for a while.
const MOST_TRIES_WHILE_LOCKED: u32 = 10;

/// Counts the tries of a transaction that others keep getting in front of.
#[derive(Default)]
pub(super) struct Tries(u32);

impl Tries {
    /// Whether to try again after `error`. It first waits a little, by a different amount on each node.
    pub(super) async fn again(&mut self, error: &Error) -> bool {
        self.0 += 1;
        let again = error.kind() == ErrorKind::Contended && self.0 < MOST_TRIES;
        if again && self.0 > 1 {
            // Real time even under a test clock: the wait is for another transaction, not for a schedule.
            tokio::time::sleep(Duration::from_millis(fastrand::u64(..=1 << self.0.min(7)))).await;
        }
        again
    }
}

impl Engine {
    /// Runs `rule` in a transaction of its own and commits what it decides. `first` is what it is sure to read.
    pub(crate) async fn transact<T>(
        &self,
        purpose: Purpose,
        wiring: &Wiring,
        first: impl Fn(&mut Reads),
        mut rule: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut tries = Tries::default();
        loop {
            let attempt = async {
                let mut transaction = self.store.begin(purpose).await?;
                let (value, effects) =
                    self.decide(&mut *transaction, wiring, Known::default(), &first, &mut rule).await?;
                if purpose != Purpose::Look {
                    self.commit(transaction, wiring, effects).await?;
                }
                Ok(value)
            };
            match attempt.await {
                Err(error) if tries.again(&error).await => {}
                Err(error)
                    if purpose == Purpose::Complete && Locked::caused(&error) && tries.0 < MOST_TRIES_WHILE_LOCKED => {}
                result => return result,
            }
        }
    }

    /// Runs `rule` until it has read all that it asks for and that is not `known` already.
    pub(crate) async fn decide<T>(
        &self,
        transaction: &mut (dyn Transaction + '_),
        wiring: &Wiring,
        mut known: Known,
        first: impl FnOnce(&mut Reads),
        mut rule: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<(T, Effects)> {
        let mut reads = Reads::default();
        let (now, seed) = (Moment::floor(transaction.now()), fresh_seed());
        first(&mut reads);
        loop {
            known.expect(&mut reads);
            if !reads.is_empty() {
                let snapshot = transaction.read(&reads).await?;
                known.learn(&reads, snapshot);
            }
            let mut draft = Draft::new(&known, &wiring.env, now, seed, self.events.is_observed());
            let result = rule(&mut draft);
            match draft.finish() {
                Ok(effects) => return result.map(|value| (value, effects)),
                Err(missing) => reads = missing,
            }
        }
    }

    /// Commits, and then tells this node's runs and listeners.
    pub(crate) async fn commit(
        &self,
        transaction: Box<dyn Transaction + '_>,
        wiring: &Wiring,
        effects: Effects,
    ) -> Result<()> {
        let Effects { mut changes, events, .. } = effects;
        let observed = self.events.is_observed();
        let unrun = |outcome| matches!(outcome, Outcome::Missed | Outcome::Skipped | Outcome::Lost);
        let told = changes.history.iter().filter(|entry| observed || unrun(entry.outcome));
        let told: Vec<_> = told.cloned().map(Arc::new).collect();
        let interrupts = changes.interrupts.clone();
        keep_history(&mut changes, wiring.settings.history.keep);
        transaction.commit(changes).await?;

        for (fence, interrupt) in interrupts {
            self.flights.lock().get(&fence).into_iter().for_each(|flight| flight.stop(Stop::Interrupted(interrupt)));
        }
        for entry in told {
            if let Some(reason) = entry.detail.reason.filter(|_| unrun(entry.outcome)) {
                let (job, slots) = (&entry.job, entry.settled_slots());
                tracing::warn!(%job, trigger = %entry.trigger, scheduled = %entry.scheduled_time, slots, "{}: {reason}", entry.outcome);
            }
            self.events.emit(|| Event::Recorded(entry));
        }
        for event in events {
            if let Event::JobOverdue { job, .. } = &event {
                tracing::warn!(%job, "overdue: it has not succeeded within its expectSuccessWithin");
            }
            self.events.emit(|| event);
        }
        Ok(())
    }
}

/// Counts every outcome, and leaves in history those that the setting keeps.
pub(crate) fn keep_history(changes: &mut Changes, keep: Keep) {
    for entry in &changes.history {
        let slots = entry.detail.count.unwrap_or(1);
        match changes.counts.iter_mut().find(|(outcome, _)| *outcome == entry.outcome) {
            Some((_, count)) => *count = count.saturating_add(slots),
            None => changes.counts.push((entry.outcome, slots)),
        }
    }
    match keep {
        Keep::All => {}
        // Without the success that made it good, a failure would stand as the last word on its slot.
        Keep::Failures => changes
            .history
            .retain(|entry| entry.outcome != Outcome::Succeeded || entry.attempt > 1 || entry.detail.rerun),
        Keep::None => changes.history.clear(),
    }
}

/// A number that no other process is likely to draw, however the application seeds its own generators.
pub(crate) fn fresh_seed() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
}
