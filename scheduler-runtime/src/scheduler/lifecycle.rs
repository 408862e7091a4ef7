//! Start, standby and shutdown.

use std::sync::atomic::Ordering;

use super::Scheduler;
use crate::engine::Phase;
use crate::model::Event;
use crate::model::stored::{NodeRecord, NodeWrite};
use crate::rules::{Draft, membership};
use crate::store::Purpose;
use crate::{Error, ErrorKind, Result};

impl Scheduler {
    /// Begins to fire, after `startupDelay` the first time. Starting a started scheduler does nothing.
    ///
    /// # Errors
    ///
    /// If it has been shut down or was only [connected](crate::SchedulerBuilder::connect), or if the store fails while
    /// the `at: startup` triggers are queued.
    pub async fn start(&self) -> Result<()> {
        let (engine, _switching) = (self.engine(), self.0.switching.lock().await);
        self.ensure_member()?;
        if self.phase() == Phase::Started {
            return Ok(());
        }
        if !self.0.ever_started.load(Ordering::Relaxed) {
            let (wiring, me) = (engine.wiring(), NodeRecord { firing: true, ..engine.me() });
            let delay = wiring.settings.startup_delay;
            let rule = |draft: &mut Draft<'_>| {
                membership::fire_startup_triggers(draft, me.incarnation, delay);
                draft.effects.changes.nodes.push(NodeWrite::Describe(me.clone()));
                Ok(())
            };
            engine.transact(Purpose::Edit, &wiring, |_| {}, rule).await?;
            self.0.ever_started.store(true, Ordering::Relaxed);
            if !delay.is_zero() {
                engine.set_waiting_to_start(true);
                let (waiting, alarm) = (engine.clone(), engine.clock.rest(engine.clock.alarm(delay)));
                engine.spawn(async move {
                    alarm.await;
                    waiting.set_waiting_to_start(false);
                });
            }
        }
        self.switch(Phase::Standby, Phase::Started, Event::SchedulerStarted);
        Ok(())
    }

    /// Starts no more runs until [`Self::start`]. Those in flight go on, and what comes due meanwhile may misfire.
    pub async fn standby(&self) {
        let _switching = self.0.switching.lock().await;
        self.switch(Phase::Started, Phase::Standby, Event::SchedulerStandby);
        drop(self.engine().claiming.lock().await);
    }

    fn switch(&self, from: Phase, to: Phase, event: Event) {
        let engine = self.engine();
        if engine.phase.send_if_modified(|phase| *phase == from && std::mem::replace(phase, to) == from) {
            engine.describe(|me| me.firing = to == Phase::Started);
            engine.events.emit(|| event);
            engine.look_again();
        }
    }

    /// Stops claiming, waits up to `shutdownTimeout` for the runs in flight, and leaves the cluster.
    ///
    /// A run that is still going then is cancelled, and recovered like a crashed one. The shutdown goes on even if
    /// this future is dropped. A job that wants to stop its own scheduler should spawn this rather than wait for it.
    pub async fn shutdown(&self) {
        let engine = self.engine();
        let running = |phase: &Phase| matches!(phase, Phase::Standby | Phase::Started);
        if engine
            .phase
            .send_if_modified(|phase| running(phase) && running(&std::mem::replace(phase, Phase::ShuttingDown)))
        {
            engine.describe(|me| me.firing = false);
            let (scheduler, member) = (self.clone(), self.0.member);
            engine.clock.spawn(&engine.runtime, async move {
                scheduler.engine().wind_down(member).await;
                scheduler.0.listeners.drain().await;
                scheduler.engine().mark_shut_down();
            });
        }
        self.stopped().await;
    }

    /// Resolves when the scheduler has shut down.
    pub async fn stopped(&self) {
        let mut phase = self.engine().phase.subscribe();
        self.engine().clock.rest(phase.wait_for(|phase| *phase == Phase::ShutDown)).await.ok();
    }

    /// Where it is in its life.
    pub fn phase(&self) -> Phase {
        *self.engine().phase.borrow()
    }

    /// Runs that are finishing during a shutdown may still use the API.
    pub(super) fn ensure_open(&self) -> Result<()> {
        match self.phase() {
            Phase::ShutDown => Err(Error::new(ErrorKind::ShutDown, "the scheduler has been shut down")),
            _ => Ok(()),
        }
    }

    pub(super) fn ensure_member(&self) -> Result<()> {
        match self.phase() {
            Phase::ShuttingDown => Err(Error::new(ErrorKind::ShutDown, "the scheduler is shutting down")),
            _ if !self.0.member => {
                Err(Error::invalid("this scheduler has only connected to the store").with_help("use `build`"))
            }
            _ => self.ensure_open(),
        }
    }
}
