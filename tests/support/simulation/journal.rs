//! The one target of the simulation, and its own record of each call, which owes nothing to the store.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use scheduler_runtime::model::FireId;
use scheduler_runtime::prelude::*;
use scheduler_runtime::testing::TestClock;

use super::link::{Link, Wire};

pub struct Call {
    pub job: Key,
    pub trigger: Key,
    pub slot: Moment,
    pub fire_id: FireId,
    pub attempt: u32,
    pub fence: u64,
    pub node: String,
    /// When the store says that it was claimed.
    pub claimed: Moment,
    /// The latest time that the clock had shown when it began.
    pub began: Moment,
    /// The other calls that were going on when it began.
    pub beside: Vec<usize>,
    /// Whether it succeeded, if it ran to its end.
    pub succeeded: Option<bool>,
}

pub struct Journal {
    seed: u64,
    clock: TestClock,
    latest: Moment,
    going: Vec<(usize, Arc<Link>)>,
    pub calls: Vec<Call>,
    /// Once this is set, every run succeeds at once.
    pub calm: bool,
}

impl Journal {
    pub fn new(seed: u64, clock: &TestClock) -> Self {
        Self { seed, clock: clock.clone(), latest: clock.now(), going: Vec::new(), calls: Vec::new(), calm: false }
    }

    /// The latest time that the clock has shown. It must be asked before each step back.
    pub fn latest(&mut self) -> Moment {
        self.latest = self.latest.max(self.clock.now());
        self.latest
    }

    /// Notes a call, and returns its index, how long it takes and whether it fails.
    fn begin(&mut self, context: &JobContext, link: &Arc<Link>) -> (usize, Duration, bool) {
        self.going.retain(|(_, link)| link.wire() != Wire::Dead);
        let call = Call {
            job: context.job().key.clone(),
            trigger: context.trigger().key.clone(),
            slot: context.scheduled_time(),
            fire_id: context.fire_id(),
            attempt: context.attempt(),
            fence: context.fence(),
            node: context.instance_id().into(),
            claimed: context.fire_time(),
            began: self.latest(),
            beside: self.going.iter().map(|(index, _)| *index).collect(),
            succeeded: None,
        };
        let mut hasher = DefaultHasher::new();
        (self.seed, &call.trigger, call.slot, call.attempt).hash(&mut hasher);
        let mut chance = fastrand::Rng::with_seed(hasher.finish());
        let longest = if self.calm { 0 } else { chance.choice([0, 0, 4, 12, 60]).unwrap() };
        self.going.push((self.calls.len(), link.clone()));
        self.calls.push(call);
        (self.calls.len() - 1, Duration::from_millis(250 * chance.u64(..=longest)), !self.calm && chance.u8(..5) == 0)
    }
}

/// Ends a call, however its future ends.
struct Going(Arc<Mutex<Journal>>, usize);

impl Drop for Going {
    fn drop(&mut self) {
        self.0.lock().unwrap().going.retain(|(index, _)| *index != self.1);
    }
}

pub async fn work(context: JobContext, journal: Arc<Mutex<Journal>>, link: Arc<Link>) -> Result<(), &'static str> {
    if link.wire() == Wire::Dead {
        return Err("a crashed node runs nothing");
    }
    let (index, takes, fails) = journal.lock().unwrap().begin(&context, &link);
    let _going = Going(journal.clone(), index);
    context.sleep(takes).await;
    journal.lock().unwrap().calls[index].succeeded = Some(!fails);
    match (fails, index % 2) {
        (false, _) => Ok(()),
        (true, 0) => Err("it failed"),
        // A panic that prints nothing.
        (true, _) => std::panic::resume_unwind(Box::new("it panicked")),
    }
}
