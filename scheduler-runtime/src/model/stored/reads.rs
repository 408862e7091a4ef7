use std::fmt;

use smol_str::SmolStr;

use super::{Document, DocumentId, Incarnation, JobRecord, NodeRecord, RowId, Run, TriggerRecord};
use crate::model::Key;

/// Some jobs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum JobSelect {
    /// The one with this key.
    Key(Key),
    /// Those in this group.
    Group(SmolStr),
    /// All.
    All,
}

impl JobSelect {
    /// Every selection that holds `job`.
    pub fn holding(job: &JobRecord) -> [Self; 3] {
        [Self::Key(job.key().clone()), Self::Group(job.key().group().into()), Self::All]
    }
}

/// Some rows of triggers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TriggerSelect {
    /// This one.
    Row(RowId),
    /// All parts with this key.
    Key(Key),
    /// Those that fire this job.
    Job(Key),
    /// Those with this among their [`TriggerRecord::tags`].
    Tag(Tag),
    /// Those whose key is in this group.
    Group(SmolStr),
    /// All.
    All,
}

impl TriggerSelect {
    /// Every selection that holds `row`.
    pub fn holding(row: &TriggerRecord) -> impl Iterator<Item = Self> {
        let (key, job) = (&row.trigger.key, &row.trigger.job);
        [
            Self::Row(row.id()),
            Self::Key(key.clone()),
            Self::Job(job.clone()),
            Self::Group(key.group().into()),
            Self::All,
        ]
        .into_iter()
        .chain(row.tags().into_iter().map(Self::Tag))
    }
}

/// A label by which a few rows are found. It displays as a short text that is different for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    /// The `after` triggers that list this job.
    Follows(Key),
    /// All `after` triggers.
    Follower,
    /// The triggers that use this calendar.
    Calendar(SmolStr),
    /// The rows pinned to this node.
    Node(Incarnation),
    /// The triggers of `scope: node` jobs.
    Template,
    /// The rows that watch for overdue jobs.
    Watch,
    /// The triggers that fire at each start.
    Startup,
    /// The triggers that are no longer declared.
    Retired,
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Follows(job) => write!(f, "follows:{job}"),
            Self::Follower => f.write_str("follower"),
            Self::Calendar(name) => write!(f, "calendar:{name}"),
            Self::Node(node) => write!(f, "node:{node}"),
            Self::Template => f.write_str("template"),
            Self::Watch => f.write_str("watch"),
            Self::Startup => f.write_str("startup"),
            Self::Retired => f.write_str("retired"),
        }
    }
}

/// Some runs in flight.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RunSelect {
    /// Those of this job.
    Job(Key),
    /// Those that stem from this trigger.
    Trigger(Key),
    /// Those that this node holds.
    Node(Incarnation),
    /// All.
    All,
}

impl RunSelect {
    /// Every selection that holds `run`.
    pub fn holding(run: &Run) -> [Self; 4] {
        Self::covering(run.job(), &run.trigger.key, run.node)
    }

    /// Every selection that holds a run of this job and trigger on this node.
    pub fn covering(job: &Key, trigger: &Key, node: Incarnation) -> [Self; 4] {
        [Self::Job(job.clone()), Self::Trigger(trigger.clone()), Self::Node(node), Self::All]
    }
}

/// What to read, in one go. Any list may have a hundred thousand entries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    /// Jobs.
    pub jobs: Vec<JobSelect>,
    /// Rows of triggers.
    pub triggers: Vec<TriggerSelect>,
    /// Runs.
    pub runs: Vec<RunSelect>,
    /// Documents.
    pub documents: Vec<DocumentId>,
    /// Whether to add every calendar to the documents.
    pub calendars: bool,
    /// Whether to read all nodes.
    pub nodes: bool,
}

impl Reads {
    /// Whether there is nothing to read.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What was read: each record that any selection holds, once, in any order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// Jobs.
    pub jobs: Vec<JobRecord>,
    /// Rows of triggers.
    pub triggers: Vec<TriggerRecord>,
    /// Runs.
    pub runs: Vec<Run>,
    /// Documents.
    pub documents: Vec<Document>,
    /// Nodes.
    pub nodes: Vec<NodeRecord>,
}
