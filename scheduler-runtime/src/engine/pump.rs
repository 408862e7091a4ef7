//! The loop that fires: it claims what is due, and sleeps on one timer until there is more.

use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;

use super::claimer::{Claimed, Claimer, Launch};
use super::outage::{Duty, OUTAGE_PAUSE};
use super::{Engine, Phase};
use crate::clock::PunctualAlarm;
use crate::model::Moment;
use crate::store::Subscription;
use crate::{ErrorKind, Scheduler};

/// How often a shared store is read even if nothing has been announced.
const POLL: Duration = Duration::from_millis(500);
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
    alarm: PunctualAlarm,
    /// When there is next something to claim, by the store's clock.
    next: Moment,
    short_of_room: bool,
    /// How many claims in a row have found due rows in another transaction's hands.
    contended: u32,
    skew: SignedDuration,
    /// The rest are times on the clock that never steps.
    next_poll: Duration,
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
        alarm: PunctualAlarm::new(engine.clock.clone()),
        engine,
        scheduler,
        next: Moment::MIN,
        short_of_room: false,
        contended: 0,
        skew: SignedDuration::ZERO,
        next_poll: Duration::ZERO,
        earliest_claim: Duration::ZERO,
        doubt_until: Duration::ZERO,
        claimed_lately: false,
    };
    loop {
        pump.engine.record_between_claims().await;
        pump.notice_room();
        pump.ring_for_chores();
        match pump.until_claim() {
            Duration::ZERO => {
                pump.claim().await;
                tokio::task::yield_now().await;
            }
            wait => pump.sleep(wait).await,
        }
    }
}

impl Pump {
    fn notice_room(&mut self) {
        if self.short_of_room && self.engine.inbox.lock().room_has_grown {
            (self.next, self.short_of_room) = (Moment::MIN, false);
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

    async fn claim(&mut self) {
        let engine = self.engine.clone();
        let _claiming = engine.claiming.lock().await;
        self.claimer.refresh(&engine);
        let reads_back = std::mem::take(&mut engine.inbox.lock().read_back);
        let result = if reads_back {
            self.claimer.read_back(&engine).await
        } else if self.may_claim() {
            self.hints.begin_looking();
            let room = engine.inbox.lock().take_room(&self.claimer.wiring.settings);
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
                self.claimer.launch(&engine, &self.scheduler, launches);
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
            () = self.alarm.nap(duration) => self.claimed_lately = false,
        }
    }
}
