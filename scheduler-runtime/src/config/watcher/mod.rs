//! Notices when the files behind a configuration change.

mod events;
mod trail;
mod worker;

use std::sync::mpsc;
use std::time::Duration;

use tokio::sync::watch;

use self::worker::{Message, Worker};
use super::Inputs;

const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// Says when [`Inputs`] have changed and stood still.
///
/// File events are only a hint. A poll finds every change without them, and only content counts as a change.
#[derive(Debug)]
pub struct Watcher {
    poll_interval: Duration,
    uses_events: bool,
    /// Counts the calls of `watch`, so that word about earlier inputs is not taken for word about these.
    generation: u64,
    worker: Option<mpsc::Sender<Message>>,
    /// The generation whose inputs have a settled change.
    changes: watch::Receiver<Option<u64>>,
    announcer: watch::Sender<Option<u64>>,
}

impl Watcher {
    /// Watches `inputs` with file events and a poll every two seconds. It has no thread while they are empty.
    pub fn new(inputs: &Inputs) -> Self {
        Self::with(inputs, POLL_INTERVAL, true)
    }

    /// The same with another interval, and perhaps without file events, as on a file system that has none.
    pub fn with(inputs: &Inputs, poll_interval: Duration, uses_events: bool) -> Self {
        let (announcer, changes) = watch::channel(None);
        let mut watcher = Self { poll_interval, uses_events, generation: 0, worker: None, changes, announcer };
        watcher.watch(inputs);
        watcher
    }

    /// Watches these inputs instead. A change since they were read is not missed.
    pub fn watch(&mut self, inputs: &Inputs) {
        self.generation += 1;
        if self.worker.is_none() && !inputs.is_empty() {
            self.worker = Worker::spawn(self.poll_interval, self.uses_events, self.announcer.clone())
                .inspect_err(
                    |error| tracing::error!(%error, "cannot watch the configuration, so edits will not be noticed"),
                )
                .ok();
        }
        self.send(Message::Watch(inputs.clone(), self.generation));
    }

    /// Waits until the content differs from the watched inputs and has settled. Each such content is reported once.
    ///
    /// It is cancel-safe.
    pub async fn changed(&mut self) {
        // The channel cannot close, since `self` holds a sender.
        while self.changes.changed().await.is_ok() && *self.changes.borrow_and_update() != Some(self.generation) {}
    }

    fn send(&self, message: Message) {
        if let Some(worker) = &self.worker {
            worker.send(message).ok();
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.send(Message::Stop);
    }
}
