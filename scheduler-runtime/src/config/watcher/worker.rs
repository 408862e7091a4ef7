//! The thread that decides when a change has settled.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::events::{Events, Stamp};
use super::trail::Trail;
use crate::config::Inputs;
use crate::config::inputs::{Content, matching_files};

/// The wait from an event to a first look, which lets the events of one save arrive.
const GATHER: Duration = Duration::from_millis(10);
/// How long new content must stand still, when events would tell of more writing.
const QUIET: Duration = Duration::from_millis(60);
/// The same without events, for content that has been seen growing, and for a file that is missing or empty.
const LONG_QUIET: Duration = Duration::from_millis(500);
/// Every so many polls the files are read even though their metadata is unchanged.
const POLLS_PER_READ: u32 = 15;

pub enum Message {
    Watch(Inputs, u64),
    Event { ends_write: bool },
    Stop,
}

/// Content that differs from the watched inputs.
struct Change {
    content: Inputs,
    stands_until: Instant,
    is_announced: bool,
}

pub struct Worker {
    poll_interval: Duration,
    events: Option<Events>,
    announcer: watch::Sender<Option<u64>>,
    watched: Inputs,
    generation: u64,
    /// As they were just before the last read.
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    change: Option<Change>,
    next_look: Option<Instant>,
    /// Whether an event, rather than the poll, led to the next look.
    was_told: bool,
}

impl Worker {
    pub fn spawn(
        poll_interval: Duration,
        uses_events: bool,
        announcer: watch::Sender<Option<u64>>,
    ) -> io::Result<mpsc::Sender<Message>> {
        let (sender, messages) = mpsc::channel();
        let events = uses_events.then(|| Events::new(&sender)).and_then(|events| {
            events
                .inspect_err(
                    |error| tracing::warn!(%error, "no file events, so edits take a few seconds to be noticed"),
                )
                .ok()
        });
        let worker = Self {
            poll_interval,
            events,
            announcer,
            watched: Inputs::default(),
            generation: 0,
            stamps: Vec::new(),
            change: None,
            next_look: None,
            was_told: false,
        };
        std::thread::Builder::new().name("scheduler-watch".into()).spawn(move || worker.run(&messages))?;
        Ok(sender)
    }

    fn run(mut self, messages: &mpsc::Receiver<Message>) {
        let (mut next_poll, mut polls) = (Instant::now() + self.poll_interval, 0);
        loop {
            let wake = self.next_look.map_or(next_poll, |look| look.min(next_poll));
            match messages.recv_timeout(wake.saturating_duration_since(Instant::now())) {
                Ok(Message::Watch(inputs, generation)) => {
                    (self.watched, self.generation, self.change) = (inputs, generation, None);
                    self.was_told = self.events.is_some();
                    self.look();
                }
                Ok(Message::Event { ends_write }) => self.hear(ends_write),
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
            }
            let now = Instant::now();
            if self.next_look.is_some_and(|look| look <= now) {
                self.look();
            } else if next_poll <= now {
                (next_poll, polls) = (now + self.poll_interval, (polls + 1) % POLLS_PER_READ);
                if self.next_look.is_none() && (polls == 0 || self.stamps != self.stamps_now()) {
                    self.look();
                }
            }
        }
    }

    fn hear(&mut self, ends_write: bool) {
        self.was_told = true;
        let soon = Instant::now() + GATHER;
        self.next_look = Some(self.next_look.map_or(soon, |look| look.min(soon)));
        // Word that has not been picked up yet is taken back, since the file may be half written again.
        if let Some(change) = self.change.as_mut().filter(|change| change.is_announced && !ends_write) {
            change.is_announced = false;
            self.announcer.send_replace(None);
        }
    }

    fn stamps_now(&self) -> Vec<(PathBuf, Option<Stamp>)> {
        let matches = self.watched.globs.keys().flat_map(|pattern| matching_files(pattern));
        let paths = self.watched.files.keys().cloned().chain(matches);
        paths.map(|path| (path.clone(), Stamp::of(&path))).collect()
    }

    fn look(&mut self) {
        let was_told = std::mem::take(&mut self.was_told);
        self.next_look = None;
        // Watches come first, so that whatever happens after the read below makes an event.
        if let Some(events) = &mut self.events {
            events.follow(Trail::of(&self.watched));
            if events.has_writer() {
                self.next_look = Some(Instant::now() + LONG_QUIET);
                return;
            }
        }
        self.stamps = self.stamps_now();
        let content = self.watched.afresh();
        let now = Instant::now();
        match &mut self.change {
            _ if content == self.watched => {
                self.change = None;
                self.announcer.send_replace(None);
            }
            Some(change) if change.content == content => {
                if now < change.stands_until {
                    self.next_look = Some(change.stands_until);
                } else if !std::mem::replace(&mut change.is_announced, true) {
                    self.announcer.send_replace(Some(self.generation));
                }
            }
            earlier => {
                let is_growing = earlier.as_ref().is_some_and(|change| {
                    now < change.stands_until && !has_lost_a_file(&self.watched, &change.content)
                });
                let is_in_doubt = !was_told || is_growing || has_lost_a_file(&self.watched, &content);
                let stands_until = now + if is_in_doubt { LONG_QUIET } else { QUIET };
                *earlier = Some(Change { content, stands_until, is_announced: false });
                self.next_look = Some(stands_until);
                self.announcer.send_replace(None);
            }
        }
    }
}

/// Whether a file has gone missing or empty, as it does for a moment in some ways of saving.
fn has_lost_a_file(before: &Inputs, now: &Inputs) -> bool {
    now.files
        .iter()
        .any(|(path, content)| !matches!(content, Content::Digest(_)) && before.files.get(path) != Some(content))
}
