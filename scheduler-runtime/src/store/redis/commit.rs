//! Works out a commit's writes, so that the script has only to check and to run a few variadic commands.

use std::collections::BTreeMap;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use smol_str::{SmolStr, ToSmolStr, format_smolstr};

use super::batches::{Argument, Command, Tally, Writes};
use super::layout::{self, Parking, Seat};
use crate::model::stored::{
    Changes, Fence, Incarnation, JobRecord, JobWrite, Lane, NodeWrite, RowId, Run, TriggerRecord, TriggerWrite, Wake,
};
use crate::model::{Key, Moment};
use crate::store::Activity;
use crate::{Error, Result};

/// A row as it was read.
pub(super) struct Place {
    pub(super) row: TriggerRecord,
    pub(super) lane: SmolStr,
    /// Whether this transaction has taken it out of its lane.
    pub(super) reserved: bool,
}

/// What a transaction has read and done before its commit.
#[derive(Default)]
pub(super) struct Footing {
    pub(super) jobs: HashMap<Key, JobRecord>,
    pub(super) rows: HashMap<RowId, Place>,
    /// Members of lanes that were reserved and could not be read: their lane, when to try again, and why.
    pub(super) put_off: Vec<(SmolStr, SmolStr, Moment, Error)>,
    pub(super) admitted: Vec<Run>,
    /// The jobs of those runs.
    pub(super) running: HashSet<Key>,
    /// The gates that refused a run, each with its limit.
    pub(super) refused: Tally,
    pub(super) released: IndexMap<Fence, Seat, DefaultHashBuilder>,
}

/// The request for the commit script.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Commit {
    /// What no other transaction may still hold. A claim's own rows are left out: nobody else has been shown them.
    written_jobs: Vec<Key>,
    changed_jobs: Vec<Key>,
    written_rows: Vec<SmolStr>,
    /// What must be absent, and the runs that each node must still have.
    new_jobs: Vec<Key>,
    new_rows: Vec<SmolStr>,
    released: BTreeMap<SmolStr, Vec<SmolStr>>,

    unpark: Vec<SmolStr>,
    writes: Writes,
    /// The lanes whose earliest row may have changed, each with its key.
    #[serde(serialize_with = "only_keys")]
    lanes: BTreeMap<SmolStr, SmolStr>,
    parts: i64,
    nodes: Vec<(&'static str, String, String)>,
    ended: Vec<SmolStr>,
    interrupts: BTreeMap<String, String>,
    counts: BTreeMap<String, String>,
    uses: Tally,
    /// How many of the first jobs in `uses` are to be collected.
    collect: usize,
    vacated: Tally,
    occupied: Tally,
    refused: Tally,
    wake: Tally,
    wake_at_each: u32,

    now: i64,
    earliest_due: String,
    handle: String,
    #[serde(skip)]
    pub(super) earliest: Option<Moment>,
    #[serde(skip)]
    pub(super) adds_work: bool,
}

fn only_keys<S: Serializer>(map: &BTreeMap<SmolStr, SmolStr>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(map.keys())
}

fn unread(what: &str, key: &Key) -> Error {
    Error::invalid(format_args!("the {what} `{key}` is written by a transaction that has not read it"))
}

impl Commit {
    /// `inherited` are the runs that change hands, each with its new node.
    pub(super) fn new(
        mut footing: Footing,
        changes: Changes,
        inherited: Vec<(Run, Incarnation)>,
        now: Moment,
        handle: &str,
    ) -> Result<Self> {
        let mut commit = Self { earliest: changes.earliest_due(), refused: footing.refused, ..Self::default() };
        (commit.now, commit.handle) = (now.as_millis(), handle.into());
        changes.collect.iter().for_each(|job| _ = commit.uses.add(job.as_str(), 0));
        commit.collect = commit.uses.len();

        for write in changes.jobs {
            commit.write_job(write, &footing.jobs)?;
        }
        let mut lane_names = HashMap::new();
        for write in changes.triggers {
            commit.write_row(write, &mut footing.rows, &mut lane_names)?;
        }
        for Place { row, lane, .. } in footing.rows.into_values().filter(|place| place.reserved) {
            commit.earliest = commit.earliest.into_iter().chain(row.due()).min();
            commit.enqueue(&row, &lane)?;
        }
        for (lane, member, due, _) in footing.put_off {
            let lane = commit.lane_key(&lane);
            commit.writes.rank(&lane, due.as_millis(), member);
        }
        commit.write_runs(&footing.admitted, footing.released, inherited)?;
        for write in changes.nodes {
            commit.write_node(write)?;
        }
        for (id, document) in changes.documents {
            match document {
                Some(document) => commit.writes.put("documents", id.to_string(), layout::encode(&document)?),
                None => commit.writes.name(Command::Hdel, "documents", id.to_string()),
            }
        }
        for (fence, interrupt) in changes.interrupts {
            commit.interrupts.insert(fence.to_string(), layout::encode(&interrupt)?);
        }
        for entry in &changes.history {
            commit.writes.add(Command::Rpush, "history-new", [Argument::Record(layout::encode_entry(entry)?)]);
        }
        let mut counts = BTreeMap::new();
        for (outcome, count) in changes.counts {
            let total: &mut u64 = counts.entry(outcome).or_default();
            *total = total.saturating_add(count);
        }
        let minute = Activity::minute_of(now).as_millis();
        commit.counts.extend(counts.iter().map(|(outcome, count)| (format!("{minute} {outcome}"), count.to_string())));
        for wake in changes.wake {
            match wake {
                Wake::First(gate) => _ = commit.wake.add(gate.to_smolstr(), 1),
                Wake::FirstOfEach => commit.wake_at_each = commit.wake_at_each.saturating_add(1),
                Wake::All => commit.wake_at_each = u32::MAX,
            }
        }

        commit.uses.drop_zeros_after(commit.collect);
        commit.earliest_due = commit.earliest.map(|due| due.as_millis().to_string()).unwrap_or_default();
        commit.adds_work = footing.admitted.len() + commit.new_jobs.len() + commit.new_rows.len() > 0;
        Ok(commit)
    }

    fn write_job(&mut self, write: JobWrite, read: &HashMap<Key, JobRecord>) -> Result<()> {
        let (key, new) = match &write {
            JobWrite::Insert(job) | JobWrite::Update(job) => (job.key(), Some(job)),
            JobWrite::Delete(key) => (key, None),
        };
        let name = layout::checked(key)?;
        let facet = |job: &JobRecord| layout::origin_facet(&job.origin).map(|facet| format_smolstr!("{facet}\n{name}"));
        self.written_jobs.push(key.clone());
        if matches!(write, JobWrite::Insert(_)) {
            self.new_jobs.push(key.clone());
            self.writes.rank("job-keys", 0, name);
        } else {
            let old = read.get(key).ok_or_else(|| unread("job", key))?;
            self.changed_jobs.push(key.clone());
            self.uses.add(name, -i64::from(!old.is_transient()));
            facet(old).into_iter().for_each(|entry| self.writes.name(Command::Zrem, "job-facets", entry));
        }
        if let Some(job) = new {
            self.uses.add(name, i64::from(!job.is_transient()));
            facet(job).into_iter().for_each(|entry| self.writes.rank("job-facets", 0, entry));
            self.writes.put("jobs", name, layout::encode(job)?);
        } else {
            self.writes.name(Command::Hdel, "jobs", name);
            self.writes.name(Command::Zrem, "job-keys", name);
        }
        Ok(())
    }

    fn write_row(
        &mut self,
        write: TriggerWrite,
        read: &mut HashMap<RowId, Place>,
        lane_names: &mut HashMap<Lane, SmolStr>,
    ) -> Result<()> {
        let mut name_of = |lane: Lane| -> Result<SmolStr> {
            if let Some(name) = lane_names.get(&lane) {
                return Ok(name.clone());
            }
            let name = layout::encode(&lane)?.into();
            Ok(lane_names.entry(lane).or_insert(name).clone())
        };
        let mut take = |this: &mut Self, id: &RowId| -> Result<Place> {
            let old = read.remove(id).ok_or_else(|| unread("trigger", &id.key))?;
            this.dequeue(&old);
            Ok(old)
        };
        let (row, lane) = match write {
            TriggerWrite::Insert(row, lane) => {
                let name = layout::row_name(&row.id());
                self.parts += i64::from(!row.is_main());
                self.writes.rank("row-names", 0, name.clone());
                self.written_rows.push(name.clone());
                self.new_rows.push(name);
                self.index(&row)?;
                (row, name_of(lane)?)
            }
            TriggerWrite::Replace(row, lane) => {
                let old = take(self, &row.id())?;
                self.unindex(&old.row);
                self.index(&row)?;
                (row, name_of(lane)?)
            }
            TriggerWrite::Advance(row) => {
                let old = take(self, &row.id())?;
                (row, old.lane)
            }
            TriggerWrite::Delete(id) => {
                let (old, name) = (take(self, &id)?, layout::row_name(&id));
                self.parts -= i64::from(id.part != 0);
                self.unindex(&old.row);
                self.writes.name(Command::Zrem, "row-names", name.clone());
                self.writes.name(Command::Hdel, "rows", name);
                return Ok(());
            }
        };
        self.writes.put("rows", layout::row_name(&row.id()), layout::encode_row(&row, &lane)?);
        self.enqueue(&row, &lane)
    }

    fn index(&mut self, row: &TriggerRecord) -> Result<()> {
        // Whoever has read all rows of this trigger or this job would have missed it.
        self.written_rows.extend([layout::checked(row.key())?.into(), layout::job_facet(&row.trigger.job)]);
        self.uses.add(layout::checked(&row.trigger.job)?, 1);
        layout::row_index_entries(row).into_iter().for_each(|(index, entry)| self.writes.rank(index, 0, entry));
        Ok(())
    }

    fn unindex(&mut self, row: &TriggerRecord) {
        self.uses.add(row.trigger.job.as_str(), -1);
        layout::row_index_entries(row)
            .into_iter()
            .for_each(|(index, entry)| self.writes.name(Command::Zrem, index, entry));
    }

    fn lane_key(&mut self, lane: &SmolStr) -> SmolStr {
        self.lanes.entry(lane.clone()).or_insert_with(|| format_smolstr!("lane:{lane}")).clone()
    }

    fn dequeue(&mut self, Place { row, lane, reserved }: &Place) {
        if *reserved {
            return;
        }
        let name = layout::row_name(&row.id());
        self.unpark.extend(row.state.parked.is_some().then(|| name.clone()));
        self.written_rows.push(name);
        // Even a row that was read as parked may have been woken since.
        if row.due().is_some() {
            let lane = self.lane_key(lane);
            self.writes.name(Command::Zrem, &lane, layout::lane_member(row));
        }
    }

    fn enqueue(&mut self, row: &TriggerRecord, lane: &SmolStr) -> Result<()> {
        let due = row.due().map(Moment::as_millis);
        if let Some(gate) = &row.state.parked {
            let (name, parking) = (layout::row_name(&row.id()), Parking::new(row, gate, lane));
            self.writes.put("parked", name.clone(), layout::encode(&parking)?);
            if let Some(due) = due {
                self.writes.rank("parked-due", due, name);
                self.writes.rank(&format!("waiting:{gate}"), -i64::from(row.trigger.options.priority), parking.ticket);
                self.writes.name(Command::Sadd, "crowded-gates", parking.gate);
            }
        } else if let Some(due) = due {
            let lane = self.lane_key(lane);
            self.writes.rank(&lane, due, layout::lane_member(row));
        }
        Ok(())
    }

    fn write_runs(
        &mut self,
        admitted: &[Run],
        released: impl IntoIterator<Item = (Fence, Seat)>,
        inherited: Vec<(Run, Incarnation)>,
    ) -> Result<()> {
        for run in admitted {
            self.uses.add(run.job().as_str(), 1);
            self.hand_over(run)?;
        }
        for (fence, seat) in released {
            let fence = fence.to_smolstr();
            self.uses.add(seat.job.as_str(), -1);
            seat.gates().into_iter().for_each(|gate| _ = self.vacated.add(gate, 1));
            self.take_from(seat.node, fence.clone());
            self.writes.name(Command::Hdel, "runs", fence.clone());
            self.ended.push(fence);
        }
        for (mut run, heir) in inherited {
            self.take_from(run.node, run.fence.to_smolstr());
            Seat::of(&run).gates().into_iter().for_each(|gate| _ = self.occupied.add(gate, -1));
            run.node = heir;
            Seat::of(&run).gates().into_iter().for_each(|gate| _ = self.occupied.add(gate, 1));
            self.hand_over(&run)?;
        }
        for (node, fences) in &self.released {
            let key = format!("runs-of:{node}");
            fences.iter().for_each(|fence| self.writes.name(Command::Srem, &key, fence.clone()));
        }
        Ok(())
    }

    fn take_from(&mut self, node: Incarnation, fence: SmolStr) {
        self.released.entry(node.to_smolstr()).or_default().push(fence);
    }

    fn hand_over(&mut self, run: &Run) -> Result<()> {
        let fence = run.fence.to_smolstr();
        self.writes.name(Command::Sadd, &format!("runs-of:{}", run.node), fence.clone());
        self.writes.put("runs", fence, layout::encode_run(run)?);
        Ok(())
    }

    fn write_node(&mut self, write: NodeWrite) -> Result<()> {
        let (action, node, detail) = match write {
            NodeWrite::Join(node) => ("join", node.incarnation, layout::encode(&node)?),
            NodeWrite::Describe(node) => ("describe", node.incarnation, layout::encode(&node)?),
            NodeWrite::Bury { node, last_seen } => ("bury", node, last_seen.as_millis().to_string()),
            NodeWrite::Remove(node) => ("remove", node, String::new()),
            NodeWrite::Inherit { .. } => return Ok(()),
        };
        self.nodes.push((action, node.to_string(), detail));
        Ok(())
    }
}
