//! The one store for SQLite, PostgreSQL and MySQL.
//!
//! Its logic is written once, in statements that are rendered for each dialect. A driver only connects and runs them.

// Without every driver, parts of what they share are idle.
#![cfg_attr(not(all(feature = "sqlite", feature = "postgres", feature = "mysql")), allow(dead_code, unused_imports))]

mod codec;
mod dialect;
mod guest;
mod history;
mod lists;
mod nodes;
mod pool;
mod prune;
mod records;
mod remote;
mod runs;
mod schema;
mod session;
mod statement;
mod transaction;

#[cfg(any(feature = "postgres", feature = "mysql", feature = "sqlx-sqlite"))]
mod driver;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use async_trait::async_trait;
use hashbrown::HashMap;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::JoinSet;

use self::dialect::Dialect;
#[cfg(any(feature = "postgres", feature = "mysql", feature = "sqlx-sqlite"))]
pub use self::guest::Database;
pub(crate) use self::guest::Visit;
use self::nodes::Attendance;
use self::pool::Pool;
use self::runs::KnownParcels;
pub use self::schema::migration_script;
use self::session::{Access, Driver};
use self::statement::{Names, Query};
use self::transaction::SqlTransaction;
use super::{
    Activity, Census, Hints, HistoryQuery, HistoryRow, JobQuery, LaneId, Purpose, Roll, Store, StoreOptions, Traits,
    Transaction, TriggerQuery,
};
use crate::Result;
use crate::clock::Clock;
use crate::model::stored::{Incarnation, JobRecord, Lane, RowId, TriggerRecord};
use crate::model::{HistorySettings, Moment};
#[cfg(feature = "sqlite")]
pub use rusqlite;
#[cfg(any(feature = "postgres", feature = "mysql", feature = "sqlx-sqlite"))]
pub use sqlx;

/// The most connections for claims and completions, which never wait behind edits and queries for one.
const FIRING_CONNECTIONS: usize = 4;
/// The most for everything else.
const OTHER_CONNECTIONS: usize = 8;

pub(crate) struct SqlStore {
    names: Arc<Names>,
    clock: Clock,
    firing: Arc<Pool>,
    editing: Arc<Pool>,
    reading: Arc<Pool>,
    attendance: Box<dyn Attendance>,
    news: Arc<News>,
    /// A lane's number is a digest of it, so what is known of one never goes stale.
    lanes: Mutex<HashMap<LaneId, Arc<Lane>>>,
    /// The lanes that the last claim found, in order.
    last_lanes: Mutex<Vec<i64>>,
    parcels: KnownParcels,
    /// Due rows that could not be read, for the next claim to put off.
    unreadable: Mutex<Vec<RowId>>,
    /// The cap on history that this process last pruned to.
    cap: Mutex<Option<u32>>,
    /// How many runs it has stored since it last had the server clear away dead rows.
    churn: AtomicU64,
    /// Whether the jobs of the last runs to end all went with them, as in a queue of single fires.
    jobs_go_with_runs: AtomicBool,
    /// What the driver runs in the background, until this is closed or dropped.
    tasks: Mutex<JoinSet<()>>,
}

/// Work that has been committed, for this process's nodes and, where the server passes it on, for others.
#[derive(Default)]
struct News {
    hints: Hints,
    unsent: Mutex<Option<Moment>>,
    bell: Notify,
}

impl News {
    /// The PostgreSQL channel on which a cluster's nodes listen.
    const CHANNEL: &str = "scheduler_{salt}";

    fn notice(due: Moment) -> Query {
        Query::script(format!("NOTIFY {}, '{}'", Self::CHANNEL, due.as_millis()))
    }

    /// Sends what has been gathered. If that fails, the others find it when they poll.
    async fn send(&self, pool: &Arc<Pool>) {
        let Some(due) = self.unsent.lock().take() else { return };
        pool.once(Self::notice(due)).await.ok();
    }

    fn broadcast(&self, due: Moment) {
        let mut unsent = self.unsent.lock();
        *unsent = Some(unsent.map_or(due, |earlier| earlier.min(due)));
        self.bell.notify_one();
    }
}

impl SqlStore {
    async fn open(options: &StoreOptions, driver: Arc<dyn Driver>, attendance: Box<dyn Attendance>) -> Result<Self> {
        let pool = |names: &Arc<Names>, access, size| Pool::new(driver.clone(), names.clone(), access, size);
        let mut session = pool(&Arc::new(schema::names(options)?), Access::Write, 1).connect().await?;
        let names = if options.must_exist {
            schema::find(&mut session, &options.instance_name).await
        } else {
            schema::prepare(&mut session, &options.instance_name).await
        };
        session.close().await;
        let names = Arc::new(names?);
        let (firing, editing, reading) = if names.dialect == Dialect::Sqlite {
            // Writers take turns anyway, and a queue for one connection is fair.
            let writer = pool(&names, Access::Write, 1);
            (writer.clone(), writer, pool(&names, Access::Read, OTHER_CONNECTIONS))
        } else {
            let other = pool(&names, Access::Write, OTHER_CONNECTIONS);
            (pool(&names, Access::Write, FIRING_CONNECTIONS), other.clone(), other)
        };
        let (news, lanes, last_lanes, parcels, unreadable, cap, churn, jobs_go_with_runs, tasks) = Default::default();
        let clock = options.clock.clone();
        Ok(Self {
            names,
            clock,
            firing,
            editing,
            reading,
            attendance,
            news,
            lanes,
            last_lanes,
            parcels,
            unreadable,
            cap,
            churn,
            jobs_go_with_runs,
            tasks,
        })
    }
}

#[async_trait]
impl Store for SqlStore {
    fn traits(&self) -> Traits {
        Traits { shared: true, durable: true }
    }

    fn hints(&self) -> &Hints {
        &self.news.hints
    }

    async fn begin<'a>(&'a self, purpose: Purpose) -> Result<Box<dyn Transaction + 'a>> {
        if matches!(purpose, Purpose::Claim(_)) {
            self.put_off_unreadable().await?;
        }
        Ok(Box::new(SqlTransaction::begin(self, purpose).await?))
    }

    async fn check_in(&self, node: Incarnation) -> Result<Roll> {
        if self.reading.is_closed() {
            return Err(pool::closed());
        }
        self.attendance.check_in(self, node).await
    }

    async fn jobs(&self, query: &JobQuery) -> Result<Vec<JobRecord>> {
        lists::jobs(self.reading.get().await?.session()?, query).await
    }

    async fn triggers(&self, query: &TriggerQuery) -> Result<Vec<TriggerRecord>> {
        lists::triggers(self.reading.get().await?.session()?, query).await
    }

    async fn history(&self, query: &HistoryQuery) -> Result<Vec<HistoryRow>> {
        history::page(self.reading.get().await?.session()?, query).await
    }

    async fn activity(&self, since: Moment) -> Result<Vec<Activity>> {
        history::activity(self.reading.get().await?.session()?, since).await
    }

    async fn census(&self) -> Result<Census> {
        lists::census(self.reading.get().await?.session()?, &self.clock).await
    }

    async fn prune(&self, policy: &HistorySettings) -> Result<bool> {
        let more_leftovers = self.collect_leftovers().await?;
        self.vacuum().await?;
        Ok(self.prune_history(policy).await? || more_leftovers)
    }

    async fn close(&self) {
        let tasks = std::mem::take(&mut *self.tasks.lock());
        if !tasks.is_empty() {
            self.news.send(&self.editing).await;
        }
        drop(tasks);
        self.attendance.close().await;
        for pool in [&self.reading, &self.firing, &self.editing] {
            pool.close().await;
        }
    }
}
