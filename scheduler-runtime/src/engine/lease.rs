//! Checking in, and acting on what that shows about this node's own runs.

use std::sync::Arc;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Engine;
use super::flight::Stop;
use super::outage::Duty;
use crate::model::stored::{Fence, Incarnation, NodeRecord};
use crate::model::{Moment, OnLeaseLoss};
use crate::rules::liveness::{self, Judge};
use crate::store::Roll;
use crate::{ErrorKind, Result};

/// What a check-in showed.
pub(crate) enum Sighting {
    Cluster {
        now: Moment,
        nodes: Vec<NodeRecord>,
        judge: Judge,
    },
    /// This incarnation has been declared dead, or the store has forgotten it.
    Outcast(Incarnation),
}

#[derive(Default)]
pub(super) struct Lease {
    /// When the last check-in that worked was sent, on both of this node's clocks: only the wall clock counts sleep.
    renewed: Mutex<Option<(Duration, Moment)>>,
    /// Asks for a check-in now.
    pub(super) bell: Notify,
}

impl Engine {
    /// Begins to check in, away from the application's runtime.
    pub(super) fn keep_lease(self: &Arc<Self>) -> Result<()> {
        let runtime = if self.clock.is_manual() { self.runtime.clone() } else { self.side.handle()? };
        let keeper = Keeper { engine: self.clone(), judge: None, strangers: HashSet::new() };
        let tasks =
            [self.clock.spawn(&runtime, keeper.run()), self.clock.spawn(&runtime, guard_careful_runs(self.clone()))];
        self.tasks.lock().extend(tasks);
        Ok(())
    }

    fn lease_age(&self) -> Duration {
        let Some((elapsed, wall)) = *self.lease.renewed.lock() else { return Duration::MAX };
        self.clock.elapsed().saturating_sub(elapsed).max(self.clock.now().since(wall))
    }

    /// Whether no other node can have declared this one dead yet.
    pub(super) fn lease_is_fresh(&self) -> bool {
        self.lease_age() < liveness::sure_span(&self.me.read())
    }

    pub(super) fn has_company(&self) -> bool {
        let sighting = self.sightings.borrow();
        matches!(sighting.as_deref(), Some(Sighting::Cluster { nodes, .. }) if nodes.iter().filter(|node| !node.dead).count() > 1)
    }
}

struct Keeper {
    engine: Arc<Engine>,
    judge: Option<Judge>,
    /// The runs that the last check-in listed and this node did not know.
    strangers: HashSet<Fence>,
}

impl Keeper {
    async fn run(mut self) {
        let engine = self.engine.clone();
        loop {
            let (me, sent) = (engine.me(), (engine.clock.elapsed(), engine.clock.now()));
            let result = engine.store.check_in(me.incarnation).await;
            let mut wait = me.checkin_interval.saturating_sub(engine.clock.elapsed().saturating_sub(sent.0));
            match &result {
                Ok(roll) => wait = wait.min(self.renewed(&me, roll, sent)),
                Err(error) => {
                    self.judge = self.judge.map(Judge::interrupted);
                    if error.kind() == ErrorKind::LeaseLost {
                        *engine.lease.renewed.lock() = None;
                        engine.sightings.send_replace(Some(Arc::new(Sighting::Outcast(me.incarnation))));
                    }
                }
            }
            engine.note_store(Duty::CheckIn, &result);
            // A node that has stopped claiming will not find out any other way that claims work again.
            if result.is_ok() && *engine.phase.borrow() != super::Phase::Started {
                engine.note_store(Duty::Claim, &result);
            }
            tokio::select! {
                () = engine.lease.bell.notified() => {}
                () = engine.clock.sleep(wait) => {}
            }
        }
    }

    /// Returns how soon another node's time runs out.
    fn renewed(&mut self, me: &NodeRecord, roll: &Roll, sent: (Duration, Moment)) -> Duration {
        let engine = &self.engine;
        let held: HashMap<_, _> = roll.runs.iter().copied().collect();
        let flights = engine.flights.lock().clone();
        for (fence, flight) in &flights {
            match held.get(fence) {
                Some(Some(interrupt)) => flight.stop(Stop::Interrupted(*interrupt)),
                None if flight.pad.launched < sent.0 => flight.stop(Stop::LeaseLost),
                _ => {}
            }
        }
        // A run that is unknown once is being launched or stored. One that is unknown twice was claimed unawares.
        let strangers: HashSet<_> = held.into_keys().filter(|fence| !flights.contains_key(fence)).collect();
        let read_back = !strangers.is_disjoint(&self.strangers);
        self.strangers = strangers;
        engine.inbox.lock().read_back |= read_back;

        let was_stale = !engine.lease_is_fresh();
        *engine.lease.renewed.lock() = Some(sent);
        if was_stale || read_back {
            engine.pump_bell.notify_one();
        }
        let judge = *self.judge.insert(Judge::observe(self.judge, roll.now, me.checkin_interval));
        engine.sightings.send_replace(Some(Arc::new(Sighting::Cluster {
            now: roll.now,
            nodes: roll.nodes.clone(),
            judge,
        })));
        let others = roll.nodes.iter().filter(|node| !node.dead && node.incarnation != me.incarnation);
        others.map(|node| judge.patience(node)).filter(|patience| !patience.is_zero()).min().unwrap_or(Duration::MAX)
    }
}

/// Cancels `onLeaseLoss: cancel` runs before anybody else may take them over, even while a check-in hangs.
async fn guard_careful_runs(engine: Arc<Engine>) {
    let mut renewed = engine.clock.elapsed();
    loop {
        let me = engine.me();
        // An outcast has no lease, but its careful runs are safe for as long as the last one would have lasted.
        let lease = engine.lease.renewed.lock().map(|(elapsed, _)| elapsed);
        renewed = lease.unwrap_or(renewed);
        let age = if lease.is_some() { engine.lease_age() } else { engine.clock.elapsed().saturating_sub(renewed) };
        let left = liveness::safe_span(&me).saturating_sub(age);
        if left.is_zero() {
            let careful = engine
                .flights()
                .into_iter()
                .filter(|flight| flight.job.detail.options.on_lease_loss == OnLeaseLoss::Cancel);
            careful.for_each(|flight| flight.stop(Stop::LeaseLost));
        }
        engine.clock.nap(if left.is_zero() { me.checkin_interval } else { left }).await;
    }
}
