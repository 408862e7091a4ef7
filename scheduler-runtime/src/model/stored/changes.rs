use super::{
    Document, DocumentId, Fence, Gate, Incarnation, Interrupt, JobRecord, Lane, NodeRecord, RowId, TriggerRecord,
};
use crate::model::{HistoryEntry, Key, Moment, Outcome};

/// What a transaction writes, all or nothing. It names each job, row and document at most once.
///
/// The effect is as if jobs were inserted and updated first, then rows written, then jobs deleted and collected, and
/// last of all parked rows woken.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    /// Jobs.
    pub jobs: Vec<JobWrite>,
    /// Rows of triggers.
    pub triggers: Vec<TriggerWrite>,
    /// Jobs to delete if they are [transient](JobRecord::is_transient) and are left with no row and no run. One that
    /// another transaction holds may go later: with that transaction, or at the next [prune](crate::store::Store::prune).
    pub collect: Vec<Key>,
    /// Parked rows to put back in their lanes.
    pub wake: Vec<Wake>,
    /// Runs to ask to stop. Those that have ended are passed over.
    pub interrupts: Vec<(Fence, Interrupt)>,
    /// Documents to write, or to delete. Only [`Purpose::Reshape`](crate::store::Purpose::Reshape) has any.
    pub documents: Vec<(DocumentId, Option<Document>)>,
    /// Nodes.
    pub nodes: Vec<NodeWrite>,
    /// Entries to append to history, in this order.
    pub history: Vec<HistoryEntry>,
    /// What to add to this minute's count of each outcome, whether or not history keeps it.
    pub counts: Vec<(Outcome, u64)>,
}

/// A change to one job.
#[derive(Clone, Debug, PartialEq)]
pub enum JobWrite {
    /// Adds a job that was read as absent. If it has appeared since, the commit fails as contended.
    Insert(JobRecord),
    /// Replaces a job that was read.
    Update(JobRecord),
    /// Deletes a job, whose rows this commit deletes too. Its runs and its history stay.
    Delete(Key),
}

/// A change to one row of triggers.
#[derive(Clone, Debug, PartialEq)]
pub enum TriggerWrite {
    /// Adds a row that was read as absent or has a new part. If it has appeared since, the commit fails as contended.
    Insert(TriggerRecord, Lane),
    /// Replaces a row that was read. Its job, lane and tags may all change.
    Replace(TriggerRecord, Lane),
    /// Changes only the `progress` and `state` of a row that was read. Its lane and tags stay.
    Advance(TriggerRecord),
    /// Deletes a row that was read.
    Delete(RowId),
}

impl TriggerWrite {
    /// The trigger's key.
    pub fn key(&self) -> &Key {
        match self {
            Self::Insert(record, _) | Self::Replace(record, _) | Self::Advance(record) => record.key(),
            Self::Delete(id) => &id.key,
        }
    }

    /// The row as it will be, unless it is deleted.
    pub fn record(&self) -> Option<&TriggerRecord> {
        match self {
            Self::Insert(record, _) | Self::Replace(record, _) | Self::Advance(record) => Some(record),
            Self::Delete(_) => None,
        }
    }
}

/// Which parked rows to wake. At a gate, the highest priority goes first, and then the earliest due.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wake {
    /// The first at this gate, if any waits there.
    First(Gate),
    /// The first at every gate.
    FirstOfEach,
    /// All.
    All,
}

/// A change to one node.
#[derive(Clone, Debug, PartialEq)]
pub enum NodeWrite {
    /// Adds a node, last seen now.
    Join(NodeRecord),
    /// Changes what a node says about itself. What only the store sets stays, and a node that is gone stays gone.
    Describe(NodeRecord),
    /// Declares a node dead, after any claim that it has under way. The commit fails as contended if the node has
    /// checked in since `last_seen`, or is dead or gone already.
    Bury {
        /// The node.
        node: Incarnation,
        /// Its last check-in, as the judge read it.
        last_seen: Moment,
    },
    /// Hands the runs that a dead node still holds to the same process's new incarnation.
    Inherit {
        /// The dead incarnation.
        from: Incarnation,
        /// The new one.
        to: Incarnation,
    },
    /// Removes a node.
    Remove(Incarnation),
}

impl Changes {
    /// The earliest time at which a claim could find something that these changes put in its way.
    pub fn earliest_due(&self) -> Option<Moment> {
        let rows = self.triggers.iter().filter_map(TriggerWrite::record);
        rows.filter(|row| row.state.parked.is_none()).filter_map(TriggerRecord::due).min()
    }
}
