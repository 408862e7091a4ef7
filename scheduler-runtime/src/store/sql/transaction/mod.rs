//! A transaction locks what it reads.
//!
//! A job's row is also the lock on its gates, and on whether it has any triggers. Claims pass over whatever is locked and
//! wait only for each other, at the gates of groups, so they are in no deadlock. Others lock jobs first, then triggers.

mod collect;
mod due;
mod gates;
mod read;
mod wake;
mod write;

use std::collections::BTreeMap;

use async_trait::async_trait;
use hashbrown::{HashMap, HashSet};
use jiff::Timestamp;

use super::dialect::Dialect;
use super::pool::Lease;
use super::runs::{RunRow, Runs};
use super::session::{PROMPT, Session};
use super::statement::{Handle, Lock, Query, Rows};
use super::{SqlStore, history, nodes};
use crate::model::stored::{Changes, Fence, Gate, NodeWrite, Reads, RowId, Snapshot, Tag, TriggerRecord};
use crate::model::{Key, Moment};
use crate::store::{Admission, Candidate, Due, LaneHead, LaneId, Purpose, Transaction};
use crate::{Error, Result};

enum Link {
    Own(Lease),
    /// Inside a transaction that the application began and will end.
    Guest(Session),
}

impl Link {
    fn session(&mut self) -> Result<&mut Session> {
        match self {
            Self::Own(lease) => lease.session(),
            Self::Guest(session) => Ok(session),
        }
    }
}

/// A row of triggers that the transaction has locked.
struct HeldRow {
    handle: Handle,
    /// Its job and its tags as they are stored, unless it could not be read.
    stored: Option<(Key, Vec<Tag>)>,
}

impl HeldRow {
    fn new(handle: Handle, record: Option<&TriggerRecord>) -> Self {
        Self { handle, stored: record.map(|record| (record.trigger.job.clone(), record.tags())) }
    }
}

pub(super) struct SqlTransaction<'a> {
    store: &'a SqlStore,
    link: Link,
    purpose: Purpose,
    now: Timestamp,
    /// How it locks the jobs that it reads.
    job_lock: Lock,
    /// The earliest time in each lane, before which the index holds only dead entries.
    heads: BTreeMap<i64, Moment>,
    jobs: HashMap<Key, Handle>,
    /// Of those, the ones that could not be read. They count as absent, and adding one replaces it.
    unreadable_jobs: HashSet<Key>,
    rows: HashMap<RowId, HeldRow>,
    /// The jobs of the runs that it has admitted.
    admitted: HashSet<Key>,
    /// The runs that it has released.
    released: Vec<RunRow>,
    /// Gates that refused a run while another transaction was releasing one there. Nothing is parked at them.
    opening: HashSet<Gate>,
}

impl<'a> SqlTransaction<'a> {
    pub(super) async fn begin(store: &'a SqlStore, purpose: Purpose) -> Result<Self> {
        let dialect = store.names.dialect;
        let (pool, lock, patience) = match purpose {
            Purpose::Look => (&store.reading, "SELECT 1".into(), Some(PROMPT)),
            Purpose::Complete => (&store.firing, "SELECT 1".into(), Some(PROMPT)),
            Purpose::Claim(node) => {
                let share = dialect.lock(Lock::Share);
                let permit = format!("SELECT 1 FROM {{permits t key}} WHERE t.node = {node} AND t.{{ours}}{share}");
                (&store.firing, permit, Some(PROMPT))
            }
            Purpose::Edit | Purpose::Reshape => {
                (&store.editing, dialect.edit_lock(purpose == Purpose::Reshape).into(), None)
            }
        };
        let script = format!("{}; {lock}; {}", dialect.begin(purpose), dialect.now());
        let (mut lease, rows) = pool.begin(Query::script(script), patience).await?;
        if rows.len() < 2 && matches!(purpose, Purpose::Claim(_)) {
            return Err(nodes::lease_lost());
        }
        let now = lease.session()?.time(&store.clock, rows.iter().next_back())?;
        Ok(Self::new(store, Link::Own(lease), purpose, now))
    }

    /// Joins a transaction that the application has begun. With `only_adds`, it changes no job that it reads.
    pub(super) async fn guest(
        store: &'a SqlStore,
        mut session: Session,
        purpose: Purpose,
        only_adds: bool,
    ) -> Result<Self> {
        let dialect = session.dialect();
        if dialect == Dialect::Postgres {
            session.run(Query::script(dialect.edit_lock(purpose == Purpose::Reshape))).await?;
        }
        let cluster = "WHERE id = {cluster} AND salt = {salt}";
        let enter = match (dialect, purpose) {
            // A deferred transaction that read first could not wait for the write lock.
            (Dialect::Sqlite, _) => format!("UPDATE {{clusters}} SET edition = edition {cluster} RETURNING 1"),
            // This fails if the transaction's snapshot is older than the last reshape.
            (Dialect::Postgres, _) => format!("SELECT 1 FROM {{clusters}} {cluster} FOR SHARE"),
            (Dialect::MySql, _) => {
                dialect.edit_lock(purpose == Purpose::Reshape).replace("WHERE id = {cluster}", cluster)
            }
        };
        let rows = session.run(Query::script(format!("{enter}; {}", dialect.now()))).await?;
        if rows.len() < 2 {
            return Err(Error::invalid("this transaction is not on the database that the scheduler's store is in"));
        }
        let now = session.time(&store.clock, rows.iter().next_back())?;
        let mut transaction = Self::new(store, Link::Guest(session), purpose, now);
        // So that many may add triggers to one job at once.
        transaction.job_lock = if only_adds { Lock::Share } else { Lock::Update };
        Ok(transaction)
    }

    fn new(store: &'a SqlStore, link: Link, purpose: Purpose, now: Timestamp) -> Self {
        let job_lock = match purpose {
            Purpose::Look => Lock::None,
            // It may store a job's data, which is nothing to those who are adding triggers to that job.
            Purpose::Complete => Lock::Change,
            Purpose::Claim(_) | Purpose::Edit | Purpose::Reshape => Lock::Update,
        };
        let (heads, jobs, unreadable_jobs, rows, admitted, released, opening) = Default::default();
        Self { store, link, purpose, now, job_lock, heads, jobs, unreadable_jobs, rows, admitted, released, opening }
    }

    pub(super) fn session(&mut self) -> Result<&mut Session> {
        self.link.session()
    }

    async fn run(&mut self, query: Query) -> Result<Rows> {
        self.session()?.run(query).await
    }

    pub(super) fn runs(&mut self) -> Result<Runs<'_>> {
        let known = &self.store.parcels;
        Ok(Runs { session: self.session()?, known })
    }

    fn is_claim(&self) -> bool {
        matches!(self.purpose, Purpose::Claim(_))
    }

    /// Commits what has been run.
    pub(super) async fn finish(self) -> Result<()> {
        match self.link {
            Link::Own(lease) => lease.commit().await,
            Link::Guest(_) => Ok(()),
        }
    }
}

#[async_trait]
impl Transaction for SqlTransaction<'_> {
    fn now(&self) -> Timestamp {
        self.now
    }

    async fn read(&mut self, reads: &Reads) -> Result<Snapshot> {
        let store = self.store;
        Ok(Snapshot {
            jobs: self.read_jobs(&reads.jobs).await?,
            triggers: self.read_triggers(&reads.triggers).await?,
            runs: self.read_runs(&reads.runs).await?,
            documents: self.read_documents(reads).await?,
            nodes: if reads.nodes { store.attendance.nodes(self.session()?).await? } else { Vec::new() },
        })
    }

    async fn has_tag(&mut self, tag: &Tag) -> Result<bool> {
        let first = Query::select("1", "{tags t key}").filter("t.tag = :tag AND t.{ours}").tail("LIMIT 1");
        Ok(!self.run(first.bind("tag", &tag.to_string())).await?.is_empty())
    }

    async fn lanes(&mut self) -> Result<Vec<LaneHead>> {
        self.read_lanes().await
    }

    async fn due(&mut self, lanes: &[LaneId], limit: usize) -> Result<Vec<Due>> {
        self.read_due(lanes, limit).await
    }

    async fn admit(&mut self, candidates: Vec<Candidate>) -> Result<Vec<Admission>> {
        self.admit_runs(candidates).await
    }

    async fn release(&mut self, fences: &[Fence]) -> Result<Vec<bool>> {
        self.released = self.runs()?.release(fences).await?;
        let mut found: HashSet<_> = self.released.iter().flat_map(RunRow::fences_going).collect();
        Ok(fences.iter().map(|fence| found.remove(fence)).collect())
    }

    async fn commit(mut self: Box<Self>, changes: Changes) -> Result<()> {
        let (store, now, is_claim) = (self.store, Moment::floor(self.now), self.is_claim());
        let emptied = self.write_catalog(&changes).await?;
        self.runs()?.interrupt(&changes.interrupts).await?;
        self.write_documents(&changes.documents).await?;
        history::append(self.session()?, &changes.history).await?;
        history::count(self.session()?, now, &changes.counts).await?;
        let has_leftovers = self.collect(&changes.collect, &emptied).await? || self.holds_leftovers(&changes).await?;
        let woke = self.wake(&changes.wake).await?;
        let due = if woke || !self.opening.is_empty() { Some(Moment::MIN) } else { changes.earliest_due() };
        if let Link::Guest(session) = &mut self.link {
            // The server holds this back until the application commits. Elsewhere, the next poll finds the work.
            if let (Some(due), Dialect::Postgres) = (due, session.dialect()) {
                session.run(super::News::notice(due)).await?;
            }
            return Ok(());
        }
        let guards = nodes::write(store, self.session()?, &changes.nodes, now).await?;
        self.finish().await?;
        drop(guards);
        for write in &changes.nodes {
            if let NodeWrite::Remove(node) = write {
                store.attendance.forget(store.names.salt, *node).await;
            }
        }

        if let Some(due) = due {
            store.news.hints.announce(due);
            // What a claim moves on was due already, so the other nodes are about to look.
            if woke || !is_claim {
                store.news.broadcast(due);
            }
        }
        if has_leftovers {
            store.collect_leftovers_promptly().await;
        }
        Ok(())
    }
}
