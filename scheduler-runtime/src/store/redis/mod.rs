//! The store for Redis and Valkey.
//!
//! Redis has no transaction that can read, think and then write, so this module makes one from scripts. A transaction
//! leaves a note of what it has read, under a short lease, and its commit is one script that fails if the note is gone.
//! `layout` says what the keys hold, and `scripts/lib/transactions.lua` who waits for whom.

mod batches;
mod commit;
mod hints;
mod history;
mod layout;
mod link;
mod lists;
mod reading;
mod scripts;
mod server;
mod transaction;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use async_trait::async_trait;
use serde::Serialize;
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

use self::layout::StoredNode;
use self::server::Server;
use self::transaction::RedisTransaction;
use super::{
    Activity, Census, Hints, HistoryQuery, HistoryRow, JobQuery, Purpose, Roll, Store, StoreClass, StoreOptions,
    Traits, Transaction, TriggerQuery,
};
use crate::Result;
use crate::clock::Clock;
use crate::model::stored::{Incarnation, JobRecord, TriggerRecord};
use crate::model::{HistorySettings, Moment};

/// Each script looks at every transaction under way, so a crowd of edits queues here instead.
const MOST_EDITS_AT_ONCE: usize = 8;

inventory::submit! {
    StoreClass {
        schemes: &["redis", "rediss", "valkey", "valkeys"],
        open: |options| Box::pin(async move { Ok(Arc::new(RedisStore::open(options).await?) as Arc<dyn Store>) }),
    }
}

struct RedisStore {
    server: Arc<Server>,
    clock: Clock,
    hints: Arc<Hints>,
    listener: AbortOnDropHandle<()>,
    edits: Semaphore,
    /// The highest fence that this handle has been given, in case the server loses both its counter and its clock.
    last_fence: AtomicU64,
}

impl RedisStore {
    async fn open(options: StoreOptions) -> Result<Self> {
        let (server, hints) = (Arc::new(Server::open(&options).await?), Arc::<Hints>::default());
        let listener = AbortOnDropHandle::new(tokio::spawn(hints::listen(server.clone(), hints.clone())));
        let edits = Semaphore::new(MOST_EDITS_AT_ONCE);
        Ok(Self { server, clock: options.clock, hints, listener, edits, last_fence: AtomicU64::new(0) })
    }

    async fn look(&self) -> Result<RedisTransaction<'_>> {
        RedisTransaction::begin(self, Purpose::Look).await
    }
}

#[async_trait]
impl Store for RedisStore {
    fn traits(&self) -> Traits {
        Traits { shared: true, durable: true }
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    async fn begin<'a>(&'a self, purpose: Purpose) -> Result<Box<dyn Transaction + 'a>> {
        Ok(Box::new(RedisTransaction::begin(self, purpose).await?))
    }

    async fn check_in(&self, node: Incarnation) -> Result<Roll> {
        #[derive(Serialize)]
        struct Request {
            node: String,
            now: Option<i64>,
        }
        let request =
            Request { node: node.to_string(), now: self.clock.is_manual().then(|| self.clock.now().as_millis()) };
        let (now, nodes, fences, interrupts): (i64, Vec<StoredNode>, Vec<String>, Vec<String>) =
            self.server.check_in(&request).await?;
        let interrupts: HashMap<_, _> = interrupts.as_chunks().0.iter().map(|[fence, why]| (fence, why)).collect();
        let run = |fence: &String| {
            let interrupt = interrupts.get(fence).map(|why| layout::decode("interrupt", fence, why)).transpose()?;
            Ok((layout::decode("fence", fence, fence)?, interrupt))
        };
        Ok(Roll {
            now: Moment::from_millis(now),
            nodes: nodes.into_iter().map(StoredNode::decode).collect::<Result<_>>()?,
            runs: fences.iter().map(run).collect::<Result<_>>()?,
        })
    }

    async fn jobs(&self, query: &JobQuery) -> Result<Vec<JobRecord>> {
        lists::jobs(&self.server, query).await
    }

    async fn triggers(&self, query: &TriggerQuery) -> Result<Vec<TriggerRecord>> {
        lists::triggers(self, query).await
    }

    async fn history(&self, query: &HistoryQuery) -> Result<Vec<HistoryRow>> {
        history::list(&self.server, query).await
    }

    async fn activity(&self, since: Moment) -> Result<Vec<Activity>> {
        history::activity(&self.server, since).await
    }

    async fn census(&self) -> Result<Census> {
        let mut look = self.look().await?;
        let now = Moment::floor(look.now()).as_millis();
        let (jobs, triggers, running, backlog) = look.step(&scripts::CENSUS, now).await?;
        Ok(Census { jobs, triggers, running, backlog })
    }

    async fn prune(&self, policy: &HistorySettings) -> Result<bool> {
        // A setting can change under an open connection.
        self.server.link.vet_again().await?;
        history::prune(&self.server, policy, Moment::floor(self.look().await?.now())).await
    }

    async fn close(&self) {
        self.listener.abort();
        self.server.close().await;
    }
}
