//! The store that keeps everything in the process.

mod catalog;
mod history;
mod index;
mod packed;
mod queues;
mod runs;
mod transaction;

use std::collections::BTreeMap;

use async_trait::async_trait;
use tokio::sync::Mutex;

use self::catalog::{Catalog, Slot};
use self::history::History;
use self::packed::PackedJob;
use self::runs::Runs;
use self::transaction::MemoryTransaction;
use super::{
    Activity, Census, Hints, HistoryQuery, HistoryRow, JobQuery, Purpose, Roll, Store, Traits, Transaction,
    TriggerOrder, TriggerQuery,
};
use crate::clock::Clock;
use crate::model::stored::{
    Document, DocumentId, Incarnation, JobRecord, NodeRecord, Progress, TriggerRecord, TriggerSelect,
};
use crate::model::{HistorySettings, Key, Moment};
use crate::{Error, ErrorKind, Result};

/// Keeps everything in the process, and forgets it when the process ends: Quartz's `RAMJobStore`.
pub struct MemoryStore {
    state: Mutex<State>,
    hints: Hints,
    clock: Clock,
    shared: bool,
}

#[derive(Default)]
struct State {
    catalog: Catalog,
    runs: Runs,
    history: History,
    documents: BTreeMap<DocumentId, Document>,
    nodes: BTreeMap<Incarnation, NodeRecord>,
}

impl State {
    fn living(&mut self, node: Incarnation) -> Result<&mut NodeRecord> {
        let record = self.nodes.get_mut(&node).filter(|record| !record.dead);
        record.ok_or_else(|| Error::new(ErrorKind::LeaseLost, "this node has been declared dead"))
    }
}

impl MemoryStore {
    /// A store that several schedulers in one process can be given, which makes them a cluster.
    pub fn shared(clock: Clock) -> Self {
        Self { shared: true, ..Self::private(clock) }
    }

    /// The store of one scheduler, which therefore has nobody to check in with.
    pub(super) fn private(clock: Clock) -> Self {
        Self { state: Mutex::default(), hints: Hints::default(), clock, shared: false }
    }
}

/// The first `limit` of `items`, in no particular order: the caller sorts them once it has given up the lock.
fn first<T, K: Ord>(mut items: Vec<T>, limit: usize, order: impl Fn(&T) -> K) -> impl Iterator<Item = T> {
    if items.len() > limit {
        items.select_nth_unstable_by_key(limit, order);
    }
    items.into_iter().take(limit)
}

#[async_trait]
impl Store for MemoryStore {
    fn traits(&self) -> Traits {
        Traits { shared: self.shared, durable: false }
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    async fn begin<'a>(&'a self, purpose: Purpose) -> Result<Box<dyn Transaction + 'a>> {
        let mut state = self.state.lock().await;
        if let Purpose::Claim(node) = purpose {
            state.living(node)?;
        }
        Ok(Box::new(MemoryTransaction::new(state, &self.hints, self.clock.timestamp())))
    }

    async fn check_in(&self, node: Incarnation) -> Result<Roll> {
        let mut state = self.state.lock().await;
        let now = self.clock.now();
        state.living(node)?.last_seen = now;
        let runs = state.runs.all().filter(|run| run.node == node).map(|run| (run.fence, run.interrupt)).collect();
        Ok(Roll { now, nodes: state.nodes.values().cloned().collect(), runs })
    }

    async fn jobs(&self, query: &JobQuery) -> Result<Vec<JobRecord>> {
        let state = self.state.lock().await;
        let matching = state.catalog.jobs().filter(|job| query.matches(&job.unpack()));
        let mut page: Vec<_> = first(matching.collect(), query.limit, |job| job.key()).map(PackedJob::unpack).collect();
        drop(state);
        page.sort_unstable_by(|a, b| a.key().cmp(b.key()));
        Ok(page)
    }

    async fn triggers(&self, query: &TriggerQuery) -> Result<Vec<TriggerRecord>> {
        let due = |progress: Progress| progress.due.filter(|_| query.order == TriggerOrder::Due);
        let state = self.state.lock().await;
        let (catalog, mut slots) = (&state.catalog, Vec::new());
        catalog.select(&query.job.clone().map_or(TriggerSelect::All, TriggerSelect::Job), &mut slots);
        slots.retain(|&slot| query.matches(&catalog.row(slot)));
        let order = |&slot: &Slot| {
            let row = catalog.packed_row(slot);
            (due(row.progress), &row.key, row.state.part)
        };
        let mut page: Vec<_> = first(slots, query.limit, order).map(|slot| catalog.row(slot)).collect();
        drop(state);
        page.sort_by_cached_key(|row| (due(row.progress), row.id()));
        Ok(page)
    }

    async fn history(&self, query: &HistoryQuery) -> Result<Vec<HistoryRow>> {
        let state = self.state.lock().await;
        Ok(state.history.latest_first().filter(|row| query.matches(row)).take(query.limit).cloned().collect())
    }

    async fn latest_history(&self, jobs: &[Key], each: usize) -> Result<Vec<Vec<HistoryRow>>> {
        let mut pages: hashbrown::HashMap<_, _> = jobs.iter().map(|job| (job, Vec::new())).collect();
        for row in self.state.lock().await.history.latest_first() {
            if let Some(page) = pages.get_mut(&row.job).filter(|page| page.len() < each) {
                page.push(row.clone());
            }
        }
        Ok(jobs.iter().map(|job| pages.remove(job).unwrap_or_default()).collect())
    }

    async fn activity(&self, since: Moment) -> Result<Vec<Activity>> {
        Ok(self.state.lock().await.history.activity(since))
    }

    async fn census(&self) -> Result<Census> {
        let state = self.state.lock().await;
        let (jobs, triggers) = state.catalog.sizes();
        let backlog = state.catalog.queues.backlog(self.clock.now());
        Ok(Census {
            jobs: jobs as u64,
            triggers: triggers as u64,
            running: state.runs.len() as u64,
            backlog: backlog as u64,
        })
    }

    async fn prune(&self, policy: &HistorySettings) -> Result<bool> {
        Ok(self.state.lock().await.history.prune(policy, self.clock.now()))
    }

    async fn close(&self) {}
}
