//! Start-up and reload, which are one operation: read, validate the whole, compare with the store, apply.

use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::declare::{Declaring, Held};
use super::prepare::{self, Prepared, off_thread};
use super::{ConfigStatus, Outranked, Scheduler};
use crate::config::{Inputs, Location, Place, Sources, Watcher};
use crate::engine::{Phase, Sighting};
use crate::model::{Declarations, Event, Key, ReloadSummary};
use crate::rules::reconcile::{Culprit, Plan};
use crate::rules::revision::{self, Standing};
use crate::store::Purpose;
use crate::{Error, ErrorKind, Result, registry};

/// A file that was cut short may still be valid, so a change that removes anything must first stand still this long.
const REMOVAL_PAUSE: Duration = Duration::from_secs(3);
const STORE_RETRY: Duration = Duration::from_secs(1);
/// Every so many check-ins, a node makes sure that the store still follows the revision that it should.
const LEDGER_CHECK_EVERY: u32 = 5;
/// Reading this many jobs and triggers takes several megabytes more than keeping them.
const LARGE: usize = 10_000;

pub(super) struct Reloader {
    sources: Sources,
    /// A digest of the annotations that declare.
    pub(super) program: u64,
    /// Locked throughout each apply, so that they happen one at a time.
    held: tokio::sync::Mutex<Held>,
    /// The files as they were when last read, whether or not they were accepted.
    inputs: Mutex<Inputs>,
    requested: Notify,
    pub(super) status: Mutex<ConfigStatus>,
    pub(super) places: Mutex<HashMap<Key, Location>>,
}

impl Reloader {
    pub(super) fn new(sources: Sources) -> Self {
        let status = Mutex::new(ConfigStatus { files: sources.files.clone(), ..ConfigStatus::default() });
        let annotations = if sources.annotations { registry::annotations() } else { Vec::new() };
        Self {
            program: registry::digest_of(&annotations),
            sources,
            status,
            held: Default::default(),
            inputs: Mutex::default(),
            requested: Notify::new(),
            places: Mutex::default(),
        }
    }
}

fn removes_anything(old: &Declarations, new: &Declarations) -> bool {
    old.jobs.keys().any(|key| !new.jobs.contains_key(key))
        || old.triggers.keys().any(|key| !new.triggers.contains_key(key))
}

/// glibc keeps what a thread has freed for that thread, and the next load may well run on another.
fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "nix has no wrapper for this")]
    // SAFETY: it takes no pointer, and touches only memory that is free.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}

async fn is_current(inputs: &Inputs) -> bool {
    let inputs = inputs.clone();
    off_thread(move || inputs.is_current()).await
}

impl Scheduler {
    /// Reads the configuration again and applies it now. The caller vouches that the files are whole.
    ///
    /// # Errors
    ///
    /// If it is invalid, clashes with the store, or the store fails. Nothing has changed then.
    pub async fn reload(&self) -> Result<Arc<ReloadSummary>> {
        self.ensure_member()?;
        let mut held = self.0.reloader.held.lock().await;
        let prepared = self.read_again(held.declarations.clone()).await;
        let result = async { self.apply_prepared(&mut held, prepared?).await }.await;
        self.report(result)
    }

    /// Reloads in the background, as a change to a file does. This is what SIGHUP does under [`cli`](crate::cli).
    pub fn request_reload(&self) {
        self.0.reloader.requested.notify_one();
    }

    async fn read_again(&self, earlier: Arc<Declarations>) -> Result<Prepared> {
        let reloader = &self.0.reloader;
        let loaded = prepare::load_after(earlier, &reloader.sources).await;
        *reloader.inputs.lock() =
            loaded.as_ref().map_or_else(|refusal| &refusal.inputs, |context| &context.inputs).clone();
        let context = loaded?;
        self.engine().secrets.absorb(&context.secrets);
        Prepared::new(context, self).await
    }

    pub(super) async fn declare_first(&self, mut prepared: Prepared) -> Result<()> {
        let (engine, inputs) = (self.engine(), prepared.context.inputs.clone());
        *self.0.reloader.inputs.lock() = inputs.clone();
        let declarations = Arc::new(std::mem::take(&mut prepared.context.declarations));
        let (plan, edition) = self.compare(&declarations).await?;
        let removes = !plan.summary.jobs.retired.is_empty() || !plan.summary.triggers.retired.is_empty();
        if removes && !inputs.is_empty() && !engine.clock.is_manual() {
            engine.clock.sleep(REMOVAL_PAUSE).await;
            if !is_current(&inputs).await {
                return Err(Error::invalid("the configuration is still being written")
                    .with_help("start again when it is whole"));
            }
        }
        let mut held = self.0.reloader.held.lock().await;
        let summary = self.apply_declarations(&mut held, declarations, prepared, Some((plan, edition))).await?;
        if !engine.store.traits().durable {
            engine.store.prune(&engine.wiring().settings.history).await?;
        }
        let mut status = self.0.reloader.status.lock();
        (status.applied_at, status.last_change) = (Some(engine.clock.now()), Arc::new(summary));
        Ok(())
    }

    async fn apply_prepared(&self, held: &mut Held, mut prepared: Prepared) -> Result<ReloadSummary> {
        let declarations = Arc::new(std::mem::take(&mut prepared.context.declarations));
        self.apply_declarations(held, declarations, prepared, None).await
    }

    async fn apply_declarations(
        &self,
        held: &mut Held,
        declarations: Arc<Declarations>,
        Prepared { context, wiring, listeners, digest, places, needs_restart }: Prepared,
        compared: Option<(Plan, u64)>,
    ) -> Result<ReloadSummary> {
        let next = Held { declarations, digest };
        let summary = self.take_note(self.declare(&next, &wiring, compared).await?).map_err(|refusals| {
            prepare::located(&context, refusals.iter().map(|(culprit, error)| (place_of(culprit), error.clone())))
        })?;
        self.0.listeners.set_declared(self.engine(), listeners);
        let places = std::mem::replace(&mut *self.0.reloader.places.lock(), places);
        let is_large = next.declarations.jobs.len() + next.declarations.triggers.len() >= LARGE;
        let litter = (std::mem::replace(held, next), places, context);
        tokio::task::spawn_blocking(move || {
            drop(litter);
            if is_large {
                return_free_memory();
            }
        });
        Ok(ReloadSummary { needs_restart, ..summary })
    }

    fn take_note(&self, declaring: Declaring) -> Result<ReloadSummary, Vec<(Culprit, Error)>> {
        let (summary, revision, standing) = match declaring {
            Declaring::Done { summary, revision, standing } => (summary, revision, standing),
            Declaring::Refused(refusals) => return Err(refusals),
        };
        let mut status = self.0.reloader.status.lock();
        (status.revision, status.in_force) = (revision, standing == Standing::InForce);
        note_standing(&mut status, standing);
        Ok(summary)
    }

    /// Tells the log, health and listeners how a reload went.
    fn report(&self, result: Result<ReloadSummary>) -> Result<Arc<ReloadSummary>> {
        let (engine, result) = (self.engine(), result.map(Arc::new));
        let mut status = self.0.reloader.status.lock();
        let event = match &result {
            Ok(summary) => {
                let count = |of: &crate::model::Difference<Key>| {
                    format!("+{} ~{} -{}", of.added.len(), of.changed.len(), of.retired.len())
                };
                tracing::info!(revision = status.revision, jobs = %count(&summary.jobs), triggers = %count(&summary.triggers), "reloaded");
                summary
                    .needs_restart
                    .iter()
                    .for_each(|setting| tracing::warn!("{setting} has changed, which needs a restart"));
                (status.applied_at, status.last_change, status.error) =
                    (Some(engine.clock.now()), summary.clone(), None);
                Event::Reloaded(summary.clone())
            }
            Err(error) => {
                let error = engine.secrets.mask(&error.to_string()).into_owned();
                if status.error.replace(error.clone()).as_ref() != Some(&error) {
                    tracing::error!("the reload was refused, and the last good configuration runs on:\n{error}");
                }
                Event::ReloadFailed { error }
            }
        };
        drop(status);
        engine.events.emit(|| event);
        result
    }

    /// Starts the tasks that follow the files and the cluster's revisions.
    pub(super) fn follow_configuration(&self, watch: bool) {
        let watcher = Watcher::new(&if watch { self.0.reloader.inputs.lock().clone() } else { Inputs::default() });
        self.engine().spawn(self.clone().follow_files(watcher, watch));
        if self.engine().store.traits().shared {
            self.engine().spawn(self.clone().follow_revisions());
        }
    }

    async fn follow_files(self, mut watcher: Watcher, watch: bool) {
        let (reloader, clock) = (&self.0.reloader, &self.engine().clock);
        let mut wait = Duration::MAX;
        loop {
            tokio::select! {
                () = watcher.changed() => {}
                () = reloader.requested.notified() => {}
                () = clock.sleep(wait) => {}
            }
            wait = Duration::MAX;
            let earlier = reloader.held.lock().await.declarations.clone();
            let prepared = self.read_again(earlier).await;
            let inputs = reloader.inputs.lock().clone();
            if watch {
                watcher.watch(&inputs);
            }
            let removes = match &prepared {
                Ok(prepared) => {
                    removes_anything(&reloader.held.lock().await.declarations, &prepared.context.declarations)
                }
                Err(_) => false,
            };
            if removes {
                tokio::select! {
                    () = watcher.changed() => wait = Duration::ZERO,
                    () = clock.sleep(REMOVAL_PAUSE) => {}
                }
            }
            let mut held = reloader.held.lock().await;
            // Whatever was read before a newer edit, or a newer reload, must not be applied after it.
            if wait.is_zero() || *reloader.inputs.lock() != inputs || (removes && !is_current(&inputs).await) {
                wait = Duration::ZERO;
                continue;
            }
            let result = async { self.apply_prepared(&mut held, prepared?).await }.await;
            if self.report(result).is_err_and(|error| matches!(error.kind(), ErrorKind::Store | ErrorKind::Contended)) {
                wait = STORE_RETRY;
            }
        }
    }

    /// Applies this node's declarations again whenever the store should follow them and does not.
    async fn follow_revisions(self) {
        let engine = self.engine();
        let (mut sightings, mut countdown, mut life) =
            (engine.sightings.subscribe(), LEDGER_CHECK_EVERY, engine.me().incarnation);
        while engine.clock.rest(sightings.changed()).await.is_ok() {
            let sighting = sightings.borrow_and_update().clone();
            let Some(Sighting::Cluster { now, nodes, .. }) = sighting.as_deref() else { continue };
            let held = self.0.reloader.held.lock().await;
            let me = engine.me();
            let standing = revision::standing(&me, nodes, *now);
            let was_in_force = self.0.reloader.status.lock().in_force;
            if standing != Standing::InForce {
                engine.set_unsure_of_standing(standing == Standing::Unsure);
                note_standing(&mut self.0.reloader.status.lock(), standing);
                continue;
            }
            countdown = countdown.saturating_sub(1);
            // A node on its way out rolls nothing back: it would leave nobody holding what it wrote.
            if (was_in_force && countdown > 0 && life == me.incarnation) || self.phase() == Phase::ShuttingDown {
                continue;
            }
            (countdown, life) = (LEDGER_CHECK_EVERY, me.incarnation);
            let wiring = engine.wiring();
            let follows =
                |draft: &mut crate::rules::Draft<'_>| Ok(revision::is_in_force(&draft.ledger(), &held.digest));
            if was_in_force && engine.transact(Purpose::Look, &wiring, |_| {}, follows).await.unwrap_or(true) {
                continue;
            }
            let Ok(declaring) = self.declare(&held, &wiring, None).await else { continue };
            match self.take_note(declaring) {
                Ok(summary) if summary.is_empty() => {}
                Ok(summary) => drop(self.report(Ok(summary))),
                Err(refusals) => {
                    // It runs what the store holds, and tries again at the next check of the ledger.
                    engine.set_unsure_of_standing(false);
                    self.0.reloader.status.lock().in_force = true;
                    refusals.into_iter().take(1).for_each(|(_, error)| drop(self.report(Err(error))));
                }
            }
        }
    }
}

fn note_standing(status: &mut ConfigStatus, standing: Standing) {
    status.in_force &= standing == Standing::InForce;
    let outranked = match standing {
        Standing::Outranked { by, revision } => Some(Outranked { by, revision }),
        Standing::InForce | Standing::Unsure => None,
    };
    if let Some(Outranked { by, revision }) = outranked.as_ref().filter(|_| status.outranked.is_none()) {
        tracing::warn!(%by, revision, ours = status.revision, "another node holds newer declarations, which the store follows");
    }
    status.outranked = outranked;
}

fn place_of(culprit: &Culprit) -> Place<'_> {
    match culprit {
        Culprit::Job(key) => Place::Job(key),
        Culprit::Trigger(key) => Place::Trigger(key),
        Culprit::Calendar(name) => Place::Calendar(name),
        Culprit::Whole => Place::Settings,
    }
}
