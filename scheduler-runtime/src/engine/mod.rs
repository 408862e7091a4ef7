//! One node at work: it claims what is due, runs it, writes the results back, and keeps its place in the cluster.
//!
//! Four tasks do that, whatever the number of triggers: the [`pump`] fires, the [`recorder`] stores results, the [`lease`]
//! checks in, and the [`warden`] clears up after others. Every decision is one of the rules'; this layer adds time, I/O
//! and tasks.

mod chores;
mod claimer;
mod events;
pub(crate) mod flight;
mod inbox;
mod lease;
mod membership;
mod outage;
mod pump;
mod recorder;
mod shutdown;
mod side;
mod stragglers;
mod transact;
mod warden;
mod wiring;

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};
use serde::Serialize;
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;

pub use self::events::EventStream;
pub(crate) use self::events::{Events, Veto};
use self::flight::Flight;
use self::inbox::Inbox;
use self::lease::Lease;
pub(crate) use self::lease::Sighting;
use self::outage::Outage;
use self::side::SideRuntime;
pub(crate) use self::transact::{fresh_seed, keep_history};
pub(crate) use self::wiring::Wiring;
use crate::clock::Clock;
use crate::context::SchedulerContext;
use crate::model::Moment;
use crate::model::stored::{Fence, NodeRecord};
use crate::store::Store;
use crate::{Scheduler, Secrets};

/// Where a scheduler is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    /// It starts no runs. A new scheduler is here until it is started.
    Standby,
    /// It fires triggers.
    Started,
    /// It is waiting for its runs to end.
    ShuttingDown,
    /// It has stopped for good.
    ShutDown,
}

pub(crate) struct Engine {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) clock: Clock,
    pub(crate) runtime: Handle,
    pub(crate) events: Events,
    pub(crate) secrets: Secrets,
    pub(crate) context: SchedulerContext,
    /// Who sees what processes and servers say, as they say it.
    pub(crate) output_watcher: std::sync::OnceLock<crate::targets::echo::Watcher>,
    pub(crate) phase: watch::Sender<Phase>,
    /// What the last check-in saw.
    pub(crate) sightings: watch::Sender<Option<Arc<Sighting>>>,
    /// Held during each claim. Whoever takes it knows that no run starts meanwhile.
    pub(crate) claiming: tokio::sync::Mutex<()>,
    /// Held during each try at results that have been set aside.
    straggling: tokio::sync::Mutex<()>,
    wiring: RwLock<Arc<Wiring>>,
    me: RwLock<NodeRecord>,
    lease: Lease,
    /// This node's runs, from their launch until their results are stored.
    flights: Mutex<HashMap<Fence, Arc<Flight>>>,
    inbox: Mutex<Inbox>,
    pump_bell: Notify,
    recorder_bell: Notify,
    chores_bell: Notify,
    /// Rung when the last flight has been stored.
    landed: Notify,
    outage: Outage,
    side: SideRuntime,
    tasks: Mutex<Vec<JoinHandle<()>>>,
}

impl Engine {
    pub(crate) fn new(store: Arc<dyn Store>, clock: Clock, wiring: Wiring, secrets: Secrets) -> Self {
        Self {
            me: RwLock::new(membership::newcomer(&wiring)),
            context: SchedulerContext::new(&wiring.settings.context),
            wiring: RwLock::new(Arc::new(wiring)),
            store,
            clock,
            secrets,
            runtime: Handle::current(),
            events: Events::default(),
            output_watcher: Default::default(),
            phase: watch::Sender::new(Phase::Standby),
            sightings: watch::Sender::new(None),
            claiming: tokio::sync::Mutex::default(),
            straggling: tokio::sync::Mutex::default(),
            lease: Lease::default(),
            flights: Mutex::default(),
            inbox: Mutex::default(),
            pump_bell: Notify::new(),
            recorder_bell: Notify::new(),
            chores_bell: Notify::new(),
            landed: Notify::new(),
            outage: Outage::default(),
            side: SideRuntime::default(),
            tasks: Mutex::default(),
        }
    }

    /// Starts the tasks of a node that has joined. `scheduler` is what its runs are handed.
    pub(crate) fn launch(self: &Arc<Self>, scheduler: Scheduler) {
        self.spawn(pump::run(self.clone(), scheduler));
        self.spawn(recorder::run(self.clone()));
        self.spawn(chores::run(self.clone()));
        if self.store.traits().shared {
            self.spawn(warden::run(self.clone()));
        }
    }

    /// Spawns a task that ends with the scheduler.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut tasks = self.tasks.lock();
        tasks.retain(|task| !task.is_finished());
        tasks.push(self.clock.spawn(&self.runtime, task));
    }

    pub(crate) fn wiring(&self) -> Arc<Wiring> {
        self.wiring.read().clone()
    }

    pub(crate) fn rewire(&self, wiring: Arc<Wiring>) {
        let old = std::mem::replace(&mut *self.wiring.write(), wiring.clone());
        self.context.reconfigure(&old.settings.context, &wiring.settings.context);
        if old.settings.history != wiring.settings.history {
            self.chores_bell.notify_one();
        }
        self.look_again();
    }

    /// This node as it last described itself.
    pub(crate) fn me(&self) -> NodeRecord {
        self.me.read().clone()
    }

    /// Makes the pump read the store now, because something that it decided by has changed.
    pub(crate) fn look_again(&self) {
        self.store.hints().announce(Moment::MIN);
        self.pump_bell.notify_one();
    }

    pub(crate) fn set_waiting_to_start(&self, waiting: bool) {
        self.inbox.lock().waiting_to_start = waiting;
        self.look_again();
    }

    pub(crate) fn set_unsure_of_standing(&self, unsure: bool) {
        if std::mem::replace(&mut self.inbox.lock().unsure_of_standing, unsure) != unsure {
            self.look_again();
        }
    }

    /// This node's runs that have not ended.
    pub(crate) fn flights(&self) -> Vec<Arc<Flight>> {
        self.flights.lock().values().filter(|flight| !flight.has_ended()).cloned().collect()
    }
}
