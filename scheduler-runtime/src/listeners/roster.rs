//! The listeners that a scheduler has now, and their vetoes.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use indexmap::IndexMap;
use parking_lot::Mutex;
use smol_str::SmolStr;
use tokio_util::sync::CancellationToken;

use super::delivery::Delivery;
use super::{Declared, Listener};
use crate::engine::{Engine, Veto};
use crate::registry::panic_message;
use crate::{JobContext, Result};

/// How long a run waits for one listener's veto.
const VETO_LIMIT: Duration = Duration::from_secs(5);
/// How long a shutdown waits for queued events.
const DRAIN_LIMIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Roster(Mutex<Members>);

/// Code and files have names of their own, so neither removes the other's.
#[derive(Default)]
struct Members {
    from_code: IndexMap<SmolStr, (Listener, Delivery)>,
    from_files: IndexMap<SmolStr, (Arc<Declared>, Delivery)>,
    /// The [`Delivery::over`] of each that may not have ended, even if its listener has been removed.
    threads: Vec<CancellationToken>,
}

impl Members {
    fn start(&mut self, engine: &Engine, name: &SmolStr, listener: &Listener) -> Result<Delivery> {
        let delivery = Delivery::start(engine, name.clone(), listener)?;
        self.threads.retain(|over| !over.is_cancelled());
        self.threads.push(delivery.over.clone());
        Ok(delivery)
    }

    fn publish_vetoes(&self, engine: &Engine) {
        let from_code = self.from_code.iter().map(|(name, (listener, _))| (name, listener));
        let from_files = self.from_files.iter().map(|(name, (declared, _))| (name, &declared.listener));
        let vetoers = from_code.chain(from_files).filter(|(_, listener)| listener.refuse.is_some());
        let vetoers: Vec<_> = vetoers.map(|(name, listener)| (name.clone(), listener.clone())).collect();
        engine.events.set_veto((!vetoers.is_empty()).then(|| Arc::new(Vetoers(vetoers)) as _));
    }
}

impl Roster {
    pub(crate) fn add(&self, engine: &Engine, name: SmolStr, listener: Listener) -> Result<()> {
        let mut members = self.0.lock();
        let delivery = members.start(engine, &name, &listener)?;
        members.from_code.insert(name, (listener, delivery));
        members.publish_vetoes(engine);
        Ok(())
    }

    pub(crate) fn remove(&self, engine: &Engine, name: &str) -> bool {
        let mut members = self.0.lock();
        let removed = members.from_code.shift_remove(name).is_some();
        members.publish_vetoes(engine);
        removed
    }

    pub(crate) fn declared(&self) -> Vec<Arc<Declared>> {
        self.0.lock().from_files.values().map(|(declared, _)| declared.clone()).collect()
    }

    /// Makes these the file's listeners. One that is the same value as before keeps its queue.
    pub(crate) fn set_declared(&self, engine: &Engine, listeners: Vec<Arc<Declared>>) {
        let mut members = self.0.lock();
        let mut old = std::mem::take(&mut members.from_files);
        for declared in listeners {
            let name = declared.definition.name.clone();
            // The old one goes only once the new one is there, so that no event falls between them.
            let started = match old.get(&name).is_some_and(|(before, _)| Arc::ptr_eq(before, &declared)) {
                true => Ok(old.swap_remove(&name)),
                false => members.start(engine, &name, &declared.listener).map(|delivery| Some((declared, delivery))),
            };
            let member = started.unwrap_or_else(|error| {
                tracing::error!(listener = %name, %error, "a listener stays as it was until the next reload");
                old.swap_remove(&name)
            });
            members.from_files.extend(member.map(|member| (name, member)));
        }
        members.publish_vetoes(engine);
    }

    /// Gives the events that are queued a short time, in real time, and then stops every listener.
    pub(crate) async fn drain(&self) {
        let threads = std::mem::take(&mut *self.0.lock()).threads;
        if tokio::time::timeout(DRAIN_LIMIT, join_all(threads.iter().map(|over| over.cancelled()))).await.is_err() {
            tracing::warn!("shutting down before every listener has heard every event");
            threads.iter().for_each(CancellationToken::cancel);
        }
    }
}

struct Vetoers(Vec<(SmolStr, Listener)>);

impl Veto for Vetoers {
    fn veto<'a>(&'a self, context: &'a JobContext) -> BoxFuture<'a, Option<String>> {
        Box::pin(async move {
            let (job, trigger) = (Some(&context.job().key), Some(&context.trigger().key));
            for (name, listener) in self.0.iter().filter(|(_, listener)| listener.covers(job, trigger)) {
                let Some(refuse) = &listener.refuse else { continue };
                let failure = tokio::select! {
                    biased;
                    answer = AssertUnwindSafe(refuse(context.clone())).catch_unwind() => match answer {
                        Ok(true) => return Some(format!("vetoed by the listener `{name}`")),
                        Ok(false) => continue,
                        Err(panic) => panic_message(&*panic),
                    },
                    () = context.scheduler().engine().clock.alarm(VETO_LIMIT) => format!("no answer in {VETO_LIMIT:?}"),
                };
                let error = context.secrets().mask(&failure);
                tracing::error!(listener = %name, %error, "a veto has failed, so the run goes ahead");
            }
            None
        })
    }
}
