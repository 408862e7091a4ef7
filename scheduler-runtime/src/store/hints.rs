use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::model::Moment;

/// Tells sleeping nodes about work that is due sooner than they meant to wake. Polling is the guarantee; this is speed.
#[derive(Debug, Default)]
pub struct Hints {
    sleepers: Mutex<Vec<Weak<Sleeper>>>,
}

#[derive(Debug, Default)]
struct Sleeper {
    times: Mutex<Times>,
    bell: Notify,
}

#[derive(Debug, Default)]
struct Times {
    /// The earliest time announced since the node last began to look.
    announced: Option<Moment>,
    /// When it means to wake; none while it is awake.
    planned: Option<Moment>,
}

impl Hints {
    /// Says that a row which is due at `due` has been committed. [`Moment::MIN`] makes every node look now.
    pub fn announce(&self, due: Moment) {
        self.sleepers.lock().retain(|sleeper| {
            let Some(sleeper) = sleeper.upgrade() else { return false };
            let mut times = sleeper.times.lock();
            times.announced = Some(times.announced.map_or(due, |earlier| earlier.min(due)));
            if times.planned.take_if(|planned| due < *planned).is_some() {
                sleeper.bell.notify_one();
            }
            true
        });
    }

    /// Begins to listen.
    pub fn subscribe(&self) -> Subscription {
        let sleeper = Arc::default();
        self.sleepers.lock().push(Arc::downgrade(&sleeper));
        Subscription(sleeper)
    }
}

/// One node's ear for [`Hints`].
#[derive(Debug)]
pub struct Subscription(Arc<Sleeper>);

impl Subscription {
    /// Forgets earlier hints, because the node is about to read the store itself.
    pub fn begin_looking(&self) {
        *self.0.times.lock() = Times::default();
    }

    /// When to wake, given what the node found and what has been announced since it began to look.
    pub fn plan(&self, found: Moment) -> Moment {
        let mut times = self.0.times.lock();
        let planned = times.announced.map_or(found, |announced| announced.min(found));
        *times.planned.insert(planned)
    }

    /// Resolves when something has been announced that is due before the planned time.
    pub async fn sooner(&self) {
        self.0.bell.notified().await;
    }
}
