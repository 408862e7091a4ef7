//! Drives a store the way the engine does, with no rules in between.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join, maybe_done};

use super::samples::{insert, job, node, parked, run_of, writing_nodes, writing_rows};
use crate::model::Key;
use crate::model::stored::{
    Changes, Gate, Incarnation, JobRecord, JobSelect, JobWrite, Limits, NodeRecord, NodeWrite, Reads, Run, RunSelect,
    Snapshot, TriggerRecord, TriggerSelect, TriggerWrite,
};
use crate::store::{Admission, Candidate, Due, HistoryQuery, HistoryRow, Purpose, Store, Transaction};
use crate::{ErrorKind, Result};

/// A limit that no case reaches.
pub(super) const PLENTY: usize = 100_000;
/// How long a transaction is given to get in front of another, which a store that locks makes it wait for.
const HEAD_START: Duration = Duration::from_millis(200);

pub(super) type Open<'a> = Box<dyn Transaction + 'a>;

/// Runs `other` until it ends or seems to be waiting, and then `first`, which ends a transaction begun earlier.
pub(super) async fn overlap<A, B>(first: impl Future<Output = A>, other: impl Future<Output = B>) -> (A, B) {
    let mut other = std::pin::pin!(maybe_done(other));
    let _ = tokio::time::timeout(HEAD_START, &mut other).await;
    let (first, ()) = join(first, &mut other).await;
    (first, other.take_output().expect("it has been awaited"))
}

/// `None` if the transaction lost a race.
pub(super) fn unless_contended<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Contended => Ok(None),
        result => result.map(Some),
    }
}

pub(super) async fn retrying<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    for _ in 0..200 {
        match unless_contended(attempt().await) {
            Ok(Some(value)) => return Ok(value),
            Err(error) if !crate::store::Locked::caused(&error) => return Err(error),
            _ => {}
        }
        tokio::time::sleep(Duration::from_millis(fastrand::u64(..20))).await;
    }
    attempt().await
}

pub(super) fn failure<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

pub(super) fn reading_job(key: &str) -> Reads {
    Reads { jobs: vec![JobSelect::Key(key.into())], ..Reads::default() }
}

pub(super) fn reading_rows(select: TriggerSelect) -> Reads {
    Reads { triggers: vec![select], ..Reads::default() }
}

/// What the rules would have read before making `changes`.
fn reads_for(changes: &Changes) -> Reads {
    let (mut jobs, mut reads) = (BTreeSet::new(), Reads::default());
    for write in &changes.jobs {
        jobs.insert(match write {
            JobWrite::Insert(job) | JobWrite::Update(job) => job.key(),
            JobWrite::Delete(key) => key,
        });
    }
    for write in &changes.triggers {
        jobs.extend(write.record().map(|row| &row.trigger.job));
        reads.triggers.push(TriggerSelect::Row(match write {
            TriggerWrite::Insert(row, _) | TriggerWrite::Replace(row, _) | TriggerWrite::Advance(row) => row.id(),
            TriggerWrite::Delete(id) => id.clone(),
        }));
    }
    reads.jobs = jobs.into_iter().cloned().map(JobSelect::Key).collect();
    reads.documents = changes.documents.iter().map(|(id, _)| id.clone()).collect();
    reads.nodes = !changes.nodes.is_empty();
    reads
}

/// Reads up to `limit` due rows of the lanes that `node` may claim from.
pub(super) async fn read_due(transaction: &mut Open<'_>, node: i64, limit: usize) -> Result<Vec<Due>> {
    let heads = transaction.lanes().await?;
    let mine = heads.iter().filter(|head| head.lane.node.is_none_or(|only| only.0 == node));
    let lanes: Vec<_> = mine.map(|head| head.id).collect();
    if lanes.is_empty() { Ok(Vec::new()) } else { transaction.due(&lanes, limit).await }
}

/// What a claim was told.
#[derive(Debug, Default)]
pub(super) struct Claimed {
    pub(super) runs: Vec<Run>,
    pub(super) refusals: Vec<Gate>,
}

/// A claim that has only to commit. It deletes the rows that were admitted, and parks the rest.
pub(super) struct Claiming<'a> {
    transaction: Open<'a>,
    pub(super) changes: Changes,
    pub(super) claimed: Claimed,
}

impl<'a> Claiming<'a> {
    pub(super) async fn admit(mut transaction: Open<'a>, due: Vec<Due>, node: i64, limits: Limits) -> Result<Self> {
        let candidates = due.iter().map(|due| Candidate { run: run_of(&due.row, node), limits }).collect();
        let admissions = transaction.admit(candidates).await?;
        assert_eq!(admissions.len(), due.len(), "each candidate gets an answer");
        let (mut changes, mut claimed) = (Changes::default(), Claimed::default());
        for (Due { row, .. }, admission) in due.into_iter().zip(admissions) {
            match admission {
                Admission::Admitted(run) => {
                    changes.triggers.push(TriggerWrite::Delete(row.id()));
                    claimed.runs.push(run);
                }
                Admission::Refused(gate) => {
                    changes.triggers.push(TriggerWrite::Advance(parked(row, gate.clone())));
                    claimed.refusals.push(gate);
                }
            }
        }
        Ok(Self { transaction, changes, claimed })
    }

    pub(super) async fn commit(self) -> Result<Claimed> {
        self.transaction.commit(self.changes).await.map(|()| self.claimed)
    }
}

/// One opening of the store under test.
pub(super) struct Handle(pub(super) Arc<dyn Store>);

impl std::ops::Deref for Handle {
    type Target = dyn Store;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl Handle {
    /// Begins a transaction and reads.
    pub(super) async fn begin_with(&self, purpose: Purpose, reads: &Reads) -> Result<(Open<'_>, Snapshot)> {
        let mut transaction = self.begin(purpose).await?;
        let snapshot = transaction.read(reads).await?;
        Ok((transaction, snapshot))
    }

    /// Begins the transaction in which the engine would make `changes`.
    pub(super) async fn prepare(&self, changes: &Changes) -> Result<Open<'_>> {
        let joins = changes.nodes.iter().any(|write| matches!(write, NodeWrite::Join(_)));
        let purpose = match (joins || !changes.documents.is_empty(), changes.nodes.is_empty()) {
            (true, _) => Purpose::Reshape,
            (false, true) => Purpose::Edit,
            (false, false) => Purpose::Complete,
        };
        Ok(self.begin_with(purpose, &reads_for(changes)).await?.0)
    }

    /// Makes `changes`, in one try.
    pub(super) async fn write(&self, changes: Changes) -> Result<()> {
        self.prepare(&changes).await?.commit(changes).await
    }

    pub(super) async fn join(&self, number: i64) -> Result<()> {
        self.write(writing_nodes([NodeWrite::Join(node(number))])).await
    }

    /// Inserts rows, and a transient job for each that has none.
    pub(super) async fn add(&self, rows: impl IntoIterator<Item = TriggerRecord>) -> Result<()> {
        let mut changes = writing_rows(rows.into_iter().map(insert));
        let reads = reads_for(&changes);
        let (transaction, snapshot) = self.begin_with(Purpose::Edit, &reads).await?;
        let rows = changes.triggers.iter().filter_map(TriggerWrite::record);
        let mut missing: BTreeSet<&Key> = rows.map(|row| &row.trigger.job).collect();
        missing.retain(|&key| snapshot.jobs.iter().all(|job| job.key() != key));
        changes.jobs = missing.into_iter().map(|key| JobWrite::Insert(job(key.as_str()))).collect();
        transaction.commit(changes).await
    }

    /// Reads, and sorts what it finds.
    pub(super) async fn look(&self, reads: Reads) -> Result<Snapshot> {
        let mut snapshot = self.begin_with(Purpose::Look, &reads).await?.1;
        snapshot.jobs.sort_by(|a, b| a.key().cmp(b.key()));
        snapshot.triggers.sort_by_cached_key(TriggerRecord::id);
        snapshot.runs.sort_by_key(|run| (run.trigger.key.clone(), run.fence));
        snapshot.documents.sort_by_key(|document| document.id());
        snapshot.nodes.sort_by_key(|node| node.incarnation);
        Ok(snapshot)
    }

    pub(super) async fn all_jobs(&self) -> Result<Vec<JobRecord>> {
        Ok(self.look(Reads { jobs: vec![JobSelect::All], ..Reads::default() }).await?.jobs)
    }

    pub(super) async fn rows(&self, select: TriggerSelect) -> Result<Vec<TriggerRecord>> {
        Ok(self.look(reading_rows(select)).await?.triggers)
    }

    pub(super) async fn all_rows(&self) -> Result<Vec<TriggerRecord>> {
        self.rows(TriggerSelect::All).await
    }

    pub(super) async fn runs(&self, select: RunSelect) -> Result<Vec<Run>> {
        Ok(self.look(Reads { runs: vec![select], ..Reads::default() }).await?.runs)
    }

    pub(super) async fn all_runs(&self) -> Result<Vec<Run>> {
        self.runs(RunSelect::All).await
    }

    pub(super) async fn all_nodes(&self) -> Result<Vec<NodeRecord>> {
        Ok(self.look(Reads { nodes: true, ..Reads::default() }).await?.nodes)
    }

    pub(super) async fn all_history(&self) -> Result<Vec<HistoryRow>> {
        self.history(&HistoryQuery { limit: usize::MAX, ..HistoryQuery::default() }).await
    }

    /// The keys of the rows that are parked.
    pub(super) async fn waiting(&self) -> Result<Vec<String>> {
        Ok(super::samples::names(self.all_rows().await?.iter().filter(|row| row.state.parked.is_some())))
    }

    pub(super) async fn begin_claim(&self, node: i64, limit: usize, limits: Limits) -> Result<Claiming<'_>> {
        let mut transaction = self.begin(Purpose::Claim(Incarnation(node))).await?;
        let due = read_due(&mut transaction, node, limit).await?;
        Claiming::admit(transaction, due, node, limits).await
    }

    /// Claims all that is due.
    pub(super) async fn claim(&self, node: i64, limits: Limits) -> Result<Claimed> {
        retrying(async || self.begin_claim(node, PLENTY, limits).await?.commit().await).await
    }

    /// Claims until there is something to claim, as a store may take a moment to undo a dropped transaction.
    pub(super) async fn claim_soon(&self, node: i64, limits: Limits) -> Result<Claimed> {
        loop {
            let claimed = self.claim(node, limits).await?;
            if !claimed.runs.is_empty() || !claimed.refusals.is_empty() {
                return Ok(claimed);
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Begins a completion, and says which of `runs` it has released.
    pub(super) async fn begin_release(&self, runs: &[Run]) -> Result<(Open<'_>, Vec<bool>)> {
        let mut transaction = self.begin(Purpose::Complete).await?;
        let held = transaction.release(&runs.iter().map(|run| run.fence).collect::<Vec<_>>()).await?;
        Ok((transaction, held))
    }

    pub(super) async fn release_with(&self, runs: &[Run], changes: Changes) -> Result<Vec<bool>> {
        retrying(async || {
            let (transaction, held) = self.begin_release(runs).await?;
            transaction.commit(changes.clone()).await.map(|()| held)
        })
        .await
    }

    pub(super) async fn release(&self, runs: &[Run]) -> Result<Vec<bool>> {
        self.release_with(runs, Changes::default()).await
    }
}
