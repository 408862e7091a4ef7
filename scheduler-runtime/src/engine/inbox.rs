//! What a node's tasks leave for each other: the runs that have ended, and with them the room for more.

use super::flight::Finished;
use crate::model::Settings;

/// How many more runs this node can take.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    pub(super) runs: usize,
    /// Of those, blocking functions and processes.
    pub(super) pooled: usize,
}

#[derive(Default)]
pub(super) struct Inbox {
    /// Runs that have not ended, and how many of them count against the thread pool.
    running: usize,
    pooled: usize,
    /// Results that nobody has begun to write, and how many more are being written.
    pub(super) finished: Vec<Finished>,
    pub(super) writing: usize,
    /// Whether the last try at writing results failed.
    pub(super) stuck: bool,
    /// Whether there may be more room than the pump last saw.
    pub(super) room_has_grown: bool,
    /// The store may hold runs in this node's name that it has not launched.
    pub(super) read_back: bool,
    /// Reasons, besides the phase and the lease, to claim nothing.
    pub(super) waiting_to_start: bool,
    pub(super) unsure_of_standing: bool,
}

impl Inbox {
    pub(super) fn note_launched(&mut self, runs: usize, pooled: usize) {
        self.running += runs;
        self.pooled += pooled;
    }

    pub(super) fn note_ended(&mut self, finished: Finished) {
        self.running -= 1;
        self.pooled -= usize::from(finished.flight.pooled);
        self.finished.push(finished);
    }

    /// How many results take up room, as they must or they would pile up without bound.
    pub(super) fn backlog(&self, settings: &Settings) -> usize {
        let allowance = if self.stuck { 0 } else { settings.max_concurrent_jobs };
        (self.finished.len() + self.writing).saturating_sub(allowance)
    }

    pub(super) fn take_room(&mut self, settings: &Settings) -> Room {
        self.room_has_grown = false;
        Room {
            runs: settings.max_concurrent_jobs.saturating_sub(self.running + self.backlog(settings)),
            pooled: settings.thread_count.saturating_sub(self.pooled),
        }
    }
}
