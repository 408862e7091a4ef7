//! The timers in order, and the one task that waits for the first.
//!
//! Users' closures are called and dropped only while the lock is free, since they may use the timer themselves.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::task::Work;
use crate::Clock;
use crate::model::Moment;
use crate::registry::panic_message;

/// How many runs are launched before other tasks get a turn.
const BATCH: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Due {
    /// On the clock that never steps.
    Elapsed(Duration),
    Wall(Moment),
}

#[derive(Clone, Copy)]
pub(super) enum Repeat {
    Rate(Duration),
    Delay(Duration),
}

struct Entry {
    due: Due,
    repeat: Option<Repeat>,
    /// Absent during a run.
    work: Option<Work>,
}

pub(super) struct Queue {
    state: Mutex<State>,
    clock: Clock,
    runtime: Handle,
    bell: Notify,
}

#[derive(Default)]
struct State {
    /// A tree, so that it gives its memory back as it empties.
    timers: BTreeMap<u64, Entry>,
    by_elapsed: BTreeSet<(Duration, u64)>,
    by_wall: BTreeSet<(Moment, u64)>,
    last_id: u64,
    /// Whether the task is there. It ends when there are no timers.
    driven: bool,
}

/// Puts `place` in `order`, and says whether it comes first.
fn leads<T: Ord + Copy>(order: &mut BTreeSet<T>, place: T) -> bool {
    order.insert(place);
    order.first() == Some(&place)
}

impl Queue {
    pub(super) fn new(clock: Clock) -> Self {
        Self { state: Mutex::default(), clock, runtime: Handle::current(), bell: Notify::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.state.lock().timers.len()
    }

    pub(super) fn after(&self, delay: Duration) -> Due {
        Due::Elapsed(self.clock.elapsed().saturating_add(delay))
    }

    pub(super) fn add(self: &Arc<Self>, due: Due, repeat: Option<Repeat>, work: Work) -> u64 {
        let mut state = self.state.lock();
        state.last_id += 1;
        let id = state.last_id;
        self.enqueue(&mut state, id, Entry { due, repeat, work: Some(work) });
        if !std::mem::replace(&mut state.driven, true) {
            drop(state);
            self.clock.spawn(&self.runtime, self.clone().drive());
        }
        id
    }

    fn enqueue(&self, state: &mut State, id: u64, entry: Entry) {
        let is_first = match entry.due {
            Due::Elapsed(due) => leads(&mut state.by_elapsed, (due, id)),
            Due::Wall(due) => leads(&mut state.by_wall, (due, id)),
        };
        state.timers.insert(id, entry);
        if is_first {
            self.bell.notify_one();
        }
    }

    fn remove(&self, state: &mut State, id: u64) -> Option<Entry> {
        let entry = state.timers.remove(&id)?;
        match entry.due {
            Due::Elapsed(due) => state.by_elapsed.remove(&(due, id)),
            Due::Wall(due) => state.by_wall.remove(&(due, id)),
        };
        if state.timers.is_empty() {
            self.bell.notify_one();
        }
        Some(entry)
    }

    pub(super) fn cancel(&self, id: u64) -> bool {
        let entry = self.remove(&mut self.state.lock(), id);
        entry.is_some()
    }

    pub(super) fn cancel_all(&self) -> usize {
        let mut state = self.state.lock();
        let timers = std::mem::take(&mut state.timers);
        state.by_elapsed.clear();
        state.by_wall.clear();
        drop(state);
        self.bell.notify_one();
        timers.len()
    }

    async fn drive(self: Arc<Self>) {
        while let Some((due, wait)) = self.take_due() {
            for id in due {
                self.clock.spawn(&self.runtime, self.clone().run(id));
            }
            if wait.is_zero() {
                tokio::task::yield_now().await;
                continue;
            }
            tokio::select! {
                () = self.bell.notified() => {}
                () = self.clock.nap(wait) => {}
            }
        }
    }

    /// Some timers that are due and the time until the next, unless there are no timers at all.
    fn take_due(&self) -> Option<(Vec<u64>, Duration)> {
        let mut state = self.state.lock();
        state.driven = !state.timers.is_empty();
        let State { by_elapsed, by_wall, driven, .. } = &mut *state;
        let (elapsed, wall) = (self.clock.elapsed(), self.clock.now());
        let due = (by_wall.extract_if(..=(wall, u64::MAX), |_| true).take(BATCH).map(|(_, id)| id))
            .chain(by_elapsed.extract_if(..=(elapsed, u64::MAX), |_| true).take(BATCH).map(|(_, id)| id))
            .collect();
        let waits = [
            by_elapsed.first().map(|(due, _)| due.saturating_sub(elapsed)),
            by_wall.first().map(|(due, _)| due.since(wall)),
        ];
        driven.then(|| (due, waits.into_iter().flatten().min().unwrap_or(Duration::MAX)))
    }

    /// Takes a timer's closure for a run, unless it has just been cancelled.
    fn begin(&self, id: u64) -> Option<Work> {
        let mut state = self.state.lock();
        match state.timers.get_mut(&id)? {
            Entry { repeat: Some(_), work, .. } => work.take(),
            Entry { repeat: None, .. } => self.remove(&mut state, id)?.work,
        }
    }

    async fn run(self: Arc<Self>, id: u64) {
        let Some(mut work) = self.begin(id) else { return };
        if let Err(panic) = AssertUnwindSafe(async { work().await }).catch_unwind().await {
            tracing::error!("a timer's run {}", panic_message(&*panic));
        }
        let mut state = self.state.lock();
        let Some(&Entry { due, repeat: Some(repeat), .. }) = state.timers.get(&id) else { return };
        let due = match (repeat, due) {
            (Repeat::Rate(period), Due::Elapsed(last)) => Due::Elapsed(last.saturating_add(period)),
            (Repeat::Rate(period), Due::Wall(last)) => Due::Wall(last + period),
            (Repeat::Delay(delay), _) => self.after(delay),
        };
        self.enqueue(&mut state, id, Entry { due, repeat: Some(repeat), work: Some(work) });
    }
}
