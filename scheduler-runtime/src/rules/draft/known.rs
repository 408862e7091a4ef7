use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use crate::model::Key;
use crate::model::stored::{
    Document, DocumentId, JobRecord, JobSelect, NodeRecord, Reads, RowId, Run, RunSelect, Snapshot, TriggerRecord,
    TriggerSelect,
};

/// All that a transaction has read. `None` under a key means that it was read as absent.
#[derive(Default)]
pub(crate) struct Known {
    pub(super) jobs: HashMap<Key, Option<JobRecord>>,
    pub(super) job_sets: HashMap<JobSelect, Vec<Key>>,
    pub(super) rows: HashMap<RowId, Option<TriggerRecord>>,
    pub(super) row_sets: HashMap<TriggerSelect, Vec<RowId>>,
    pub(super) run_sets: HashMap<RunSelect, Vec<Run>>,
    pub(super) documents: HashMap<DocumentId, Option<Document>>,
    pub(super) nodes: Option<Vec<NodeRecord>>,
    /// Whether the store is known to hold no `after` trigger.
    pub(super) nobody_follows: bool,
}

/// Adds an empty entry, and says whether there was none.
fn add<K: Eq + std::hash::Hash + Clone, V: Default>(map: &mut HashMap<K, V>, key: &K) -> bool {
    match map.entry(key.clone()) {
        Entry::Occupied(_) => false,
        Entry::Vacant(entry) => {
            entry.insert(V::default());
            true
        }
    }
}

impl Known {
    /// Nothing, unless it is that the store holds no `after` trigger.
    pub(crate) fn new(may_have_followers: bool) -> Self {
        Self { nobody_follows: !may_have_followers, ..Self::default() }
    }

    /// Takes from `reads` what is known or asked twice, and counts the rest as read. [`Self::learn`] must follow.
    pub(crate) fn expect(&mut self, reads: &mut Reads) {
        reads.jobs.retain(|select| match select {
            JobSelect::Key(key) => add(&mut self.jobs, key),
            set => add(&mut self.job_sets, set),
        });
        reads.triggers.retain(|select| match select {
            TriggerSelect::Row(id) => add(&mut self.rows, id),
            set => add(&mut self.row_sets, set),
        });
        reads.runs.retain(|select| add(&mut self.run_sets, select));
        reads.documents.retain(|id| add(&mut self.documents, id));
    }

    /// Files what the store answered to `reads`.
    pub(crate) fn learn(&mut self, reads: &Reads, snapshot: Snapshot) {
        for job in snapshot.jobs {
            if !self.job_sets.is_empty() {
                for select in JobSelect::holding(&job) {
                    self.job_sets.get_mut(&select).into_iter().for_each(|keys| keys.push(job.key().clone()));
                }
            }
            self.jobs.insert(job.key().clone(), Some(job));
        }
        for row in snapshot.triggers {
            if !self.row_sets.is_empty() {
                for select in TriggerSelect::holding(&row) {
                    self.row_sets.get_mut(&select).into_iter().for_each(|ids| ids.push(row.id()));
                }
            }
            self.rows.insert(row.id(), Some(row));
        }
        for run in snapshot.runs {
            for select in RunSelect::holding(&run) {
                self.run_sets.get_mut(&select).into_iter().for_each(|runs| runs.push(run.clone()));
            }
        }
        for runs in self.run_sets.values_mut() {
            runs.sort_by_key(|run| run.fence);
            runs.dedup_by_key(|run| run.fence);
        }
        self.documents.extend(snapshot.documents.into_iter().map(|document| (document.id(), Some(document))));
        if reads.nodes {
            self.nodes = Some(snapshot.nodes);
        }
    }
}
