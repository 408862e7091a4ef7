//! The loop that fires: it stores what has ended, claims what is due, and sleeps on one timer until there is more.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join;
use jiff::SignedDuration;

use super::claimer::{Claimed, Claimer, Launch, Room};
use super::flight::Finished;
use super::outage::Duty;
use super::{Engine, Phase, stragglers};
use crate::model::Moment;
use crate::store::{Locked, Subscription};
use crate::{ErrorKind, Result, Scheduler};

/// How often a shared store is read even if nothing has been announced.
const POLL: Duration = Duration::from_millis(500);
/// How long to leave a store alone after it has failed.
const OUTAGE_PAUSE: Duration = Duration::from_millis(250);
/// For how long after a failed claim one that only reads is no proof of health: a full store answers those, and the due
/// rows may have been in the hands of another node that is about to fail too.
const DOUBT: Duration = Duration::from_secs(5);
const CHORES_EVERY: Duration = Duration::from_secs(5);
/// How long a node that has just claimed holds back, so that the others get their turn.
const COURTESY: Duration = Duration::from_millis(3);
/// How soon to look again when due rows were all in another transaction's hands. It grows after so many looks.
const CONTENDED_PAUSE: Duration = Duration::from_millis(10);
const QUICK_LOOKS: u32 = 5;
/// How often a test clock is held still for rows that another transaction has.
const MOST_HELD_LOOKS: u32 = 500;

struct Pump {
    engine: Arc<Engine>,
    scheduler: Scheduler,
    claimer: Claimer,
    hints: Subscription,
    shared: bool,
    unwritten: Vec<Finished>,
    /// Runs that have not ended, and how many of them count against the thread pool.
    running: usize,
    pooled: usize,
    /// When there is next something to claim, by the store's clock.
    next: Moment,
    short_of_room: bool,
    /// How many claims in a row have found due rows in another transaction's hands.
    contended: u32,
    skew: SignedDuration,
    /// The rest are times on the clock that never steps.
    next_poll: Duration,
    next_write: Duration,
    earliest_claim: Duration,
    next_chores: Duration,
    doubt_until: Duration,
    claimed_lately: bool,
}

pub(super) async fn run(engine: Arc<Engine>, scheduler: Scheduler) {
    let mut pump = Pump {
        claimer: Claimer::new(&engine),
        hints: engine.store.hints().subscribe(),
        shared: engine.store.traits().shared,
        next_chores: engine.clock.elapsed() + CHORES_EVERY,
        engine,
        scheduler,
        unwritten: Vec::new(),
        running: 0,
        pooled: 0,
        next: Moment::MIN,
        short_of_room: false,
        contended: 0,
        skew: SignedDuration::ZERO,
        next_poll: Duration::ZERO,
        next_write: Duration::ZERO,
        earliest_claim: Duration::ZERO,
        doubt_until: Duration::ZERO,
        claimed_lately: false,
    };
    loop {
        pump.collect_finished();
        pump.ring_for_chores();
        let (write_in, claim_in) = (pump.until_write(), pump.until_claim());
        if write_in.is_zero() || claim_in.is_zero() {
            pump.turn(write_in.is_zero(), claim_in.is_zero()).await;
            tokio::task::yield_now().await;
        } else {
            pump.sleep(write_in.min(claim_in)).await;
        }
    }
}

impl Pump {
    fn collect_finished(&mut self) {
        let finished = std::mem::take(&mut self.engine.inbox.lock().finished);
        self.running -= finished.len();
        self.pooled -= finished.iter().filter(|finished| finished.flight.pooled).count();
        if !finished.is_empty() && std::mem::take(&mut self.short_of_room) {
            self.next = Moment::MIN;
        }
        self.unwritten.extend(finished);
        let recorded = std::mem::take(&mut self.engine.inbox.lock().recorded);
        if !recorded.is_empty() {
            self.land(&recorded);
        }
    }

    /// Chores have no timer of their own, so that a test clock can cross a year in a few steps.
    fn ring_for_chores(&mut self) {
        let elapsed = self.engine.clock.elapsed();
        if elapsed >= self.next_chores {
            self.next_chores = elapsed + CHORES_EVERY;
            self.engine.chores_bell.notify_one();
        }
    }

    fn until_write(&self) -> Duration {
        if self.unwritten.is_empty() {
            Duration::MAX
        } else {
            self.next_write.saturating_sub(self.engine.clock.elapsed())
        }
    }

    fn may_claim(&self) -> bool {
        let inbox = self.engine.inbox.lock();
        *self.engine.phase.borrow() == Phase::Started && !inbox.waiting_to_start && !inbox.unsure_of_standing
    }

    fn holds_lease(&self) -> bool {
        !self.shared || self.engine.lease_is_fresh()
    }

    fn until_claim(&self) -> Duration {
        let (clock, read_back) = (&self.engine.clock, self.engine.inbox.lock().read_back);
        if !self.holds_lease() || !(read_back || self.may_claim()) {
            return Duration::MAX;
        }
        let next = if read_back { Moment::MIN } else { self.hints.plan(self.next) };
        let until_due = next.timestamp().duration_since(clock.timestamp()).saturating_sub(self.skew);
        let mut wait = Duration::try_from(until_due).unwrap_or_default();
        if !self.shared {
            return wait.max(self.earliest_claim.saturating_sub(clock.elapsed()));
        }
        if self.claimed_lately && !wait.is_zero() && !clock.is_manual() && self.engine.has_company() {
            wait += COURTESY;
        }
        let elapsed = clock.elapsed();
        wait.min(self.next_poll.saturating_sub(elapsed)).max(self.earliest_claim.saturating_sub(elapsed))
    }

    fn room(&self) -> Room {
        let settings = &self.claimer.wiring.settings;
        // Results that cannot be written take up room, or they would pile up without bound.
        let stuck = if self.next_write.is_zero() { 0 } else { self.unwritten.len() };
        Room {
            runs: settings.max_concurrent_jobs.saturating_sub(self.running + stuck),
            pooled: settings.thread_count.saturating_sub(self.pooled),
        }
    }

    /// Writes and claims side by side. Nothing else changes the flights meanwhile, so a read-back sees them whole.
    async fn turn(&mut self, write: bool, claim: bool) {
        let engine = self.engine.clone();
        let batch = if write { std::mem::take(&mut self.unwritten) } else { Vec::new() };
        let claiming = async {
            if claim {
                self.claim().await;
            }
        };
        let (written, ()) = join(engine.record(&batch), claiming).await;
        if written.as_ref().is_err_and(Locked::caused) {
            engine.spawn(stragglers::record(engine.clone(), batch));
        } else if write {
            engine.note_store(Duty::Record, &written);
            self.note_written(batch, &written);
        }
    }

    fn note_written(&mut self, batch: Vec<Finished>, result: &Result<()>) {
        if result.is_err() {
            self.unwritten = batch;
            self.next_write = self.engine.clock.elapsed() + OUTAGE_PAUSE;
            return;
        }
        if !std::mem::take(&mut self.next_write).is_zero() {
            self.next = Moment::MIN;
        }
        self.land(&batch);
    }

    /// Forgets runs whose results have been stored.
    fn land(&self, batch: &[Finished]) {
        let mut flights = self.engine.flights.lock();
        batch.iter().for_each(|finished| drop(flights.remove(&finished.flight.run.fence)));
        if flights.is_empty() {
            self.engine.landed.notify_waiters();
        }
    }

    async fn claim(&mut self) {
        let engine = self.engine.clone();
        let _claiming = engine.claiming.lock().await;
        self.claimer.refresh(&engine);
        let reads_back = std::mem::take(&mut engine.inbox.lock().read_back);
        let result = if reads_back {
            self.claimer.read_back(&engine).await
        } else if self.may_claim() {
            self.hints.begin_looking();
            let room = self.room();
            self.claimer.claim(&engine, room).await.map(|claimed| self.note_claimed(claimed))
        } else {
            return;
        };
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Store) {
            self.doubt_until = engine.clock.elapsed() + DOUBT;
        }
        let wrote_nothing = result.as_ref().is_ok_and(|launches| reads_back || launches.is_empty());
        if !wrote_nothing || engine.clock.elapsed() >= self.doubt_until {
            engine.note_store(Duty::Claim, &result);
        }
        match result {
            Ok(launches) if launches.is_empty() => {}
            Ok(launches) if self.holds_lease() && self.claimer.me == engine.me.read().incarnation => {
                self.running += launches.len();
                self.pooled += self.claimer.launch(&engine, &self.scheduler, launches);
            }
            // The process has been held up since the claim, and others may have taken the runs over.
            Ok(_) => engine.inbox.lock().read_back = true,
            Err(error) if error.kind() == ErrorKind::Contended => self.next = Moment::MIN,
            Err(_) => {
                // The commit may have gone through.
                engine.inbox.lock().read_back = true;
                self.next = Moment::MIN;
                self.earliest_claim = engine.clock.elapsed() + OUTAGE_PAUSE;
            }
        }
    }

    fn note_claimed(&mut self, claimed: Claimed) -> Vec<Launch> {
        (self.next, self.short_of_room) = (claimed.next, claimed.short_of_room);
        self.contended = if claimed.contended.is_some() { self.contended.saturating_add(1) } else { 0 };
        if let Some(now) = claimed.contended {
            // Another node's claim is over in milliseconds, but an application's transaction may last.
            let pause = CONTENDED_PAUSE * (1 + self.contended / QUICK_LOOKS);
            self.next = self.next.min(now + if self.engine.clock.is_manual() { CONTENDED_PAUSE } else { pause });
        }
        self.claimed_lately |= !claimed.launches.is_empty();
        if self.shared {
            self.skew = if self.engine.clock.is_manual() { SignedDuration::ZERO } else { claimed.skew };
            // A test that spaces out check-ins, to cross a year on a database, means polls too.
            let poll = if self.engine.clock.is_manual() { self.engine.me.read().checkin_interval / 2 } else { POLL };
            self.next_poll = self.engine.clock.elapsed() + poll;
        }
        claimed.launches
    }

    async fn sleep(&mut self, duration: Duration) {
        let engine = &self.engine;
        // Another transaction ends in real time. A test clock that moved on meanwhile would show the run as late.
        if engine.clock.is_manual() && (1..MOST_HELD_LOOKS).contains(&self.contended) && self.next != Moment::MIN {
            self.next = Moment::MIN;
            return tokio::time::sleep(CONTENDED_PAUSE).await;
        }
        tokio::select! {
            biased;
            () = engine.pump_bell.notified() => {}
            () = self.hints.sooner() => {}
            () = engine.clock.nap(duration) => self.claimed_lately = false,
        }
    }
}
