//! Turns [`Reads`] into a request for the read script, and its reply into records.

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, format_smolstr};

use super::layout::{self, StoredNode};
use crate::Result;
use crate::model::Key;
use crate::model::stored::{JobSelect, Reads, Run, RunSelect, Snapshot, TriggerSelect};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Selection {
    jobs: Names,
    rows: Names,
    parts_of: Vec<Key>,
    facets: Vec<SmolStr>,
    tags: Vec<SmolStr>,
    runs: Runs,
    documents: Vec<String>,
    calendars: bool,
    nodes: bool,
    default_group: &'static str,
}

#[derive(Default, Serialize)]
struct Names {
    names: Vec<SmolStr>,
    groups: Vec<SmolStr>,
    all: bool,
}

impl Names {
    fn add_group(&mut self, group: &SmolStr) {
        self.groups.extend((!group.contains('/')).then(|| group.clone()));
    }
}

#[derive(Default, Serialize)]
struct Runs {
    jobs: Vec<Key>,
    triggers: Vec<Key>,
    nodes: Vec<String>,
    all: bool,
}

impl Selection {
    pub(super) fn new(reads: &Reads) -> Self {
        let documents = reads.documents.iter().map(ToString::to_string).collect();
        let (calendars, nodes, default_group) = (reads.calendars, reads.nodes, Key::DEFAULT_GROUP);
        let mut this = Self { documents, calendars, nodes, default_group, ..Self::default() };
        for select in &reads.jobs {
            match select {
                JobSelect::Key(key) => this.jobs.names.push(key.as_str().into()),
                JobSelect::Group(group) => this.jobs.add_group(group),
                JobSelect::All => this.jobs.all = true,
            }
        }
        for select in &reads.triggers {
            match select {
                TriggerSelect::Row(id) => this.rows.names.push(layout::row_name(id)),
                TriggerSelect::Key(key) => {
                    this.rows.names.push(key.as_str().into());
                    this.parts_of.push(key.clone());
                }
                // The row of the job's own name is in no index. If it is another job's, it is left out later.
                TriggerSelect::Job(job) => {
                    this.rows.names.push(job.as_str().into());
                    this.facets.push(layout::job_facet(job));
                }
                TriggerSelect::Tag(tag) => this.tags.push(format_smolstr!("{tag}")),
                TriggerSelect::Group(group) => this.rows.add_group(group),
                TriggerSelect::All => this.rows.all = true,
            }
        }
        for select in &reads.runs {
            match select {
                RunSelect::Job(job) => this.runs.jobs.push(job.clone()),
                RunSelect::Trigger(trigger) => this.runs.triggers.push(trigger.clone()),
                RunSelect::Node(node) => this.runs.nodes.push(node.to_string()),
                RunSelect::All => this.runs.all = true,
            }
        }
        this
    }
}

/// Fields of a hash, and their values.
#[derive(Deserialize)]
struct Fields(Vec<String>, Vec<String>);

impl Fields {
    fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().zip(&self.1).map(|(field, value)| (&**field, &**value))
    }

    fn decode<T: serde::de::DeserializeOwned>(&self, what: &str) -> Result<Vec<T>> {
        self.iter().map(|(name, text)| layout::decode(what, name, text)).collect()
    }
}

#[derive(Deserialize)]
pub(super) struct Found {
    jobs: Fields,
    rows: Fields,
    parked: Fields,
    runs: Fields,
    interrupts: Fields,
    documents: Fields,
    nodes: Vec<StoredNode>,
}

impl Found {
    /// The records, and the lane of each row.
    pub(super) fn decode(self, reads: &Reads) -> Result<(Snapshot, Vec<SmolStr>)> {
        let mut snapshot = Snapshot {
            jobs: self.jobs.decode("job")?,
            documents: self.documents.decode("document")?,
            nodes: self.nodes.into_iter().map(StoredNode::decode).collect::<Result<_>>()?,
            ..Snapshot::default()
        };
        let wanted: HashSet<_> = reads.triggers.iter().filter(|_| !self.rows.0.is_empty()).collect();
        let (parked, mut lanes) = (self.parked.iter().collect::<HashMap<_, _>>(), Vec::<SmolStr>::new());
        for (name, text) in self.rows.iter() {
            let row = layout::decode_row(name, text, parked.get(name).copied())?;
            if TriggerSelect::holding(&row).any(|select| wanted.contains(&select)) {
                snapshot.triggers.push(row);
                let lane = layout::lane_in(text);
                lanes.push(lanes.last().filter(|last| *last == lane).cloned().unwrap_or_else(|| lane.into()));
            }
        }
        let interrupts: HashMap<_, _> = self.interrupts.iter().collect();
        for (fence, text) in self.runs.iter() {
            let run: Run = layout::decode("run", fence, text)?;
            let asked = interrupts.get(fence).map(|why| layout::decode("interrupt", fence, why)).transpose()?;
            snapshot.runs.push(Run { interrupt: asked.or(run.interrupt), ..run });
        }
        Ok((snapshot, lanes))
    }
}
