use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{Activity, Census, Hints, HistoryQuery, HistoryRow, JobQuery, TriggerQuery};
use crate::Result;
use crate::model::stored::{
    Changes, Fence, Gate, Incarnation, Interrupt, JobRecord, Lane, Limits, NodeRecord, Reads, Run, Snapshot, Tag,
    TriggerRecord,
};
use crate::model::{HistorySettings, Key, Moment};

/// One cluster's state.
///
/// No method waits for ever: each fails with [`ErrorKind::Store`](crate::ErrorKind::Store) when the store is away, and
/// works again, unaided, once it is back. Any future may be dropped part of the way through.
#[async_trait]
pub trait Store: Any + Send + Sync {
    /// What kind of store this is.
    fn traits(&self) -> Traits;

    /// Where the store announces work, so that nodes need not wait for their next poll.
    fn hints(&self) -> &Hints;

    /// Opens a transaction. Dropping it without a commit undoes it.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::LeaseLost`](crate::ErrorKind::LeaseLost), here or from a later step, for a claim by a node that is
    /// dead or unknown.
    async fn begin<'a>(&'a self, purpose: Purpose) -> Result<Box<dyn Transaction + 'a>>;

    /// Marks a node as seen now, and reports on the cluster.
    ///
    /// It must get through however busy the node is. It is called from a runtime of its own, so it needs a connection
    /// that nothing else uses. From the first check-in on, the loss of that connection shows as
    /// [`NodeRecord::disconnected`] where the store can tell.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::LeaseLost`](crate::ErrorKind::LeaseLost) if the node is dead or unknown.
    async fn check_in(&self, node: Incarnation) -> Result<Roll>;

    /// A page of jobs, in the byte order of their keys. It locks nothing.
    async fn jobs(&self, query: &JobQuery) -> Result<Vec<JobRecord>>;

    /// A page of rows of triggers. It locks nothing.
    async fn triggers(&self, query: &TriggerQuery) -> Result<Vec<TriggerRecord>>;

    /// A page of history, latest first.
    async fn history(&self, query: &HistoryQuery) -> Result<Vec<HistoryRow>>;

    /// The latest `each` entries of history of each of these different jobs, latest first.
    ///
    /// A store that has no index of history by job should find them all in one pass.
    async fn latest_history(&self, jobs: &[Key], each: usize) -> Result<Vec<Vec<HistoryRow>>> {
        let mut pages = Vec::with_capacity(jobs.len());
        for job in jobs {
            let query = HistoryQuery { job: Some(job.clone()), limit: each, ..HistoryQuery::default() };
            pages.push(self.history(&query).await?);
        }
        Ok(pages)
    }

    /// The counts of outcomes for each minute from `since` on, earliest first. They are kept for a day.
    async fn activity(&self, since: Moment) -> Result<Vec<Activity>>;

    /// How much the store holds.
    async fn census(&self) -> Result<Census>;

    /// Deletes some of the history that is too old or too much, without holding up firing. Returns whether to call again.
    async fn prune(&self, policy: &HistorySettings) -> Result<bool>;

    /// Gives up connections and locks.
    async fn close(&self);
}

/// Reads, then one commit.
///
/// The jobs and rows that it has read cannot change under it: the store either locks them, or finds at the commit that
/// they have changed and fails with [`ErrorKind::Contended`](crate::ErrorKind::Contended), as any step may. Runs and
/// nodes are read without a lock. So are documents, which only [`Purpose::Reshape`] writes.
#[async_trait]
pub trait Transaction: Send {
    /// The store's clock, read after the transaction began and got any lock that its purpose takes.
    fn now(&self) -> Timestamp;

    /// Reads whatever `reads` selects.
    async fn read(&mut self, reads: &Reads) -> Result<Snapshot>;

    /// Whether any row has this tag. It locks nothing.
    async fn has_tag(&mut self, tag: &Tag) -> Result<bool>;

    /// The lanes that hold a row which has a due time and is not parked, each with the earliest such time.
    async fn lanes(&mut self) -> Result<Vec<LaneHead>>;

    /// Reads up to `limit` rows of these lanes that are due by `now` and not parked, earliest first, with their jobs.
    ///
    /// It may pass over rows that another transaction has locked. A transaction asks each lane at most once.
    async fn due(&mut self, lanes: &[LaneId], limit: usize) -> Result<Vec<Due>>;

    /// Lets runs through their gates, in order, and stores those that pass. It is called at most once.
    ///
    /// A run passes if each of its [gates](Run::gates) that has a limit holds fewer runs than that, counting every
    /// stored run (even one admitted under other limits) and those that passed before it here. If a row is then parked
    /// at the gate that refused it, the release of a run there must not miss it, however the two transactions overlap.
    async fn admit(&mut self, candidates: Vec<Candidate>) -> Result<Vec<Admission>>;

    /// Deletes runs, and says for each whether it was still there. It is called at most once, before anything else.
    ///
    /// For each deleted run, the commit wakes the first row at each of its [gates](Run::gates).
    async fn release(&mut self, fences: &[Fence]) -> Result<Vec<bool>>;

    /// Writes `changes` and makes the whole transaction last.
    async fn commit(self: Box<Self>, changes: Changes) -> Result<()>;
}

/// What a transaction is for, which decides what it waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Only reads. It locks nothing and is never committed.
    Look,
    /// This node starts runs. It cannot be buried while the transaction lasts.
    Claim(Incarnation),
    /// Ends runs, or looks after nodes. Like a claim, it takes no cluster-wide lock.
    Complete,
    /// Changes some jobs and triggers. Many go on at once, but none beside a `Reshape`.
    Edit,
    /// Changes what other edits rely on: documents, whole groups, dependencies, or who is a member. It excludes every
    /// `Edit` and every other `Reshape`, but not claims, completions or check-ins.
    Reshape,
}

/// The [cause](crate::Error::cause) of a [`Store`](crate::ErrorKind::Store) error that only means that another transaction
/// has been holding what this one needs. Nothing was written.
///
/// A [`Purpose::Complete`] should give up with this after about a second, so that the other jobs' results can go ahead.
#[derive(Clone, Copy, Debug)]
pub struct Locked;

impl Locked {
    /// Whether this is the cause of `error`.
    pub fn caused(error: &crate::Error) -> bool {
        error.cause().is_some_and(|cause| cause.is::<Self>())
    }
}

impl std::fmt::Display for Locked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("another transaction has been holding what this one needs")
    }
}

impl std::error::Error for Locked {}

/// What kind of store this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    /// Whether other schedulers may use it too, so that nodes must check in and poll.
    pub shared: bool,
    /// Whether it outlives the process.
    pub durable: bool,
}

/// A store's own number for a [`Lane`]. It means the same lane throughout one transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId(pub i64);

/// A lane and its earliest row.
#[derive(Clone, Debug, PartialEq)]
pub struct LaneHead {
    /// The store's number for it.
    pub id: LaneId,
    /// The lane.
    pub lane: Arc<Lane>,
    /// When its earliest row is due.
    pub due: Moment,
}

/// A row that is due, with its job.
#[derive(Clone, Debug, PartialEq)]
pub struct Due {
    /// The lane that it was in.
    pub lane: LaneId,
    /// The row.
    pub row: TriggerRecord,
    /// Its job.
    pub job: JobRecord,
}

/// A run that asks to start.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The run, still without its fence.
    pub run: Run,
    /// What its gates allow.
    pub limits: Limits,
}

/// A store's answer to a [`Candidate`].
#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    /// The run is stored, with its fence set.
    Admitted(Run),
    /// This gate, the first to be full, refused it.
    Refused(Gate),
}

impl Admission {
    /// The run, if it was admitted.
    pub fn run(&self) -> Option<&Run> {
        match self {
            Self::Admitted(run) => Some(run),
            Self::Refused(_) => None,
        }
    }
}

/// What a node learns by checking in.
#[derive(Clone, Debug, PartialEq)]
pub struct Roll {
    /// The store's clock.
    pub now: Moment,
    /// Every node, this one included.
    pub nodes: Vec<NodeRecord>,
    /// The runs that this node holds, and whether each has been asked to stop.
    pub runs: Vec<(Fence, Option<Interrupt>)>,
}
