//! Hands events to subscribers without ever waiting for one.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::task::{Context, Poll};

use futures_util::Stream;
use futures_util::future::BoxFuture;
use parking_lot::RwLock;
use tokio::sync::mpsc;

use crate::JobContext;
use crate::model::Event;

/// How many events may wait for one subscriber. The queue takes memory only as it fills.
const BACKLOG: usize = 65_536;

/// Is shown each event where it happens, so it must be quick. Returns whether it wants more.
type Observer = Box<dyn Fn(&Event) -> bool + Send + Sync>;

/// Is asked before each run, in the run's own task. An answer is the reason for refusing it.
pub(crate) trait Veto: Send + Sync {
    fn veto<'a>(&'a self, context: &'a JobContext) -> BoxFuture<'a, Option<String>>;
}

#[derive(Default)]
pub(crate) struct Events {
    observers: RwLock<Vec<Arc<Observer>>>,
    /// Whether there are any, so that a scheduler without listeners makes no events.
    observed: AtomicBool,
    veto: RwLock<Option<Arc<dyn Veto>>>,
}

impl Events {
    pub(crate) fn is_observed(&self) -> bool {
        self.observed.load(Ordering::Acquire)
    }

    pub(crate) fn emit(&self, event: impl FnOnce() -> Event) {
        if !self.is_observed() {
            return;
        }
        let event = event();
        let done: Vec<_> = self.observers.read().iter().filter(|observer| !observer(&event)).cloned().collect();
        if !done.is_empty() {
            let mut observers = self.observers.write();
            observers.retain(|observer| !done.iter().any(|done| Arc::ptr_eq(done, observer)));
            self.observed.store(!observers.is_empty(), Ordering::Release);
        }
    }

    pub(crate) fn observe(&self, observer: impl Fn(&Event) -> bool + Send + Sync + 'static) {
        let mut observers = self.observers.write();
        observers.push(Arc::new(Box::new(observer)));
        self.observed.store(true, Ordering::Release);
    }

    /// The events that `wanted` accepts. Others take no room in the subscriber's queue.
    pub(crate) fn subscribe(&self, wanted: impl Fn(&Event) -> bool + Send + Sync + 'static) -> EventStream {
        self.subscribe_within(BACKLOG, wanted)
    }

    /// As [`Self::subscribe`], with room for only so many events.
    pub(crate) fn subscribe_within(
        &self,
        backlog: usize,
        wanted: impl Fn(&Event) -> bool + Send + Sync + 'static,
    ) -> EventStream {
        let (sender, queue) = mpsc::channel(backlog);
        let missed = Arc::new(AtomicU64::new(0));
        let stream = EventStream { queue, missed: missed.clone() };
        self.observe(move |event| {
            if wanted(event) && matches!(sender.try_send(event.clone()), Err(mpsc::error::TrySendError::Full(_))) {
                missed.fetch_add(1, Ordering::Relaxed);
            }
            !sender.is_closed()
        });
        stream
    }

    pub(crate) fn set_veto(&self, veto: Option<Arc<dyn Veto>>) {
        *self.veto.write() = veto;
    }

    pub(super) fn veto(&self) -> Option<Arc<dyn Veto>> {
        self.veto.read().clone()
    }

    /// Ends every stream, once it has been read out.
    pub(super) fn close(&self) {
        self.observers.write().clear();
        self.observed.store(false, Ordering::Release);
        self.set_veto(None);
    }
}

/// The events of one scheduler, in order, until it has shut down.
///
/// A reader that falls 65,536 events behind loses the newer ones and is told so by [`Event::Lagged`]. It never slows
/// the scheduler.
#[derive(Debug)]
pub struct EventStream {
    queue: mpsc::Receiver<Event>,
    missed: Arc<AtomicU64>,
}

impl EventStream {
    /// The next event, or `None` after the last.
    pub async fn recv(&mut self) -> Option<Event> {
        futures_util::StreamExt::next(self).await
    }

    /// The next event, if one is waiting.
    pub fn try_recv(&mut self) -> Option<Event> {
        self.lag().or_else(|| self.queue.try_recv().ok())
    }

    fn lag(&self) -> Option<Event> {
        let missed = self.missed.swap(0, Ordering::Relaxed);
        (missed > 0).then_some(Event::Lagged { missed })
    }
}

impl Stream for EventStream {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Event>> {
        // Queued events go first, or a reader that is always behind would see nothing but reports of that.
        if self.queue.len() < self.queue.max_capacity() / 2
            && let Some(lag) = self.lag()
        {
            return Poll::Ready(Some(lag));
        }
        self.queue.poll_recv(context)
    }
}
