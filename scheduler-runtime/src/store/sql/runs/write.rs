//! Storing, changing and releasing runs.

use std::sync::Arc;

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::find::{beginning_at, held_by, select};
use super::record::{Claimant, RECORD_COLUMNS, Record, Records};
use super::row::{COLUMNS, GOING_LETTER, Member, RunRow};
use super::{FEWEST, KnownParcels, Runs};
use crate::Result;
use crate::model::Key;
use crate::model::stored::{Fence, Incarnation, Run};
use crate::store::sql::codec::encode;
use crate::store::sql::dialect::Dialect;
use crate::store::sql::statement::Kind::{Int, Text};
use crate::store::sql::statement::{Batch, Handle, Lock, Query};

/// A parcel ends with the run that reaches either of these.
const MOST_RUNS: usize = 500;
const MOST_BYTES: usize = 256 << 10;
/// How often a parcel is rewritten before it is unpacked. SQLite, and MySQL's binary log, copy all of it each time.
const MOST_TRIMS: i64 = 4;

/// New rows.
struct Inserts(Batch);

impl Inserts {
    fn new() -> Self {
        Self(Batch::new(&[
            ("fence", Int),
            ("node", Int),
            ("instance_id", Text),
            ("started", Int),
            ("states", Text),
            ("job_key", Text),
            ("trigger_key", Text),
            ("pinned", Int),
            ("digest", Int),
            ("members", Text),
            ("record", Text),
        ]))
    }

    /// Begins a row.
    fn add(&mut self, fence: Fence, node: Incarnation, claimant: Claimant<'_>) -> &mut Batch {
        self.0.add(fence.0).add(node.0).add(claimant.instance_id).add(claimant.started)
    }
}

/// Ends the row of a single run.
fn single(row: &mut Batch, member: &Member, record: &[u8]) {
    row.add(&*GOING_LETTER.encode_utf8(&mut [0])).add(&member.job).add(&member.trigger).add(member.pinned);
    row.add(None::<i64>).add(None::<&str>).bytes(record);
}

impl KnownParcels {
    fn insertion(&self, runs: &[&Run], jobs: &HashMap<Key, Handle>) -> Result<Query> {
        let go_together =
            |a: &&Run, b: &&Run| (a.fence.0 + 1, a.node, Claimant::of(a)) == (b.fence.0, b.node, Claimant::of(b));
        let (mut inserts, mut records) = (Inserts::new(), Vec::new());
        for mut rest in runs.chunk_by(go_together) {
            while !rest.is_empty() {
                let mut count = 0;
                records.clear();
                while count < rest.len().min(MOST_RUNS) && records.len() < MOST_BYTES {
                    encode(&Record::of(rest[count]), &mut records)?;
                    records.push(b'\n');
                    count += 1;
                }
                self.pack(&rest[..count], &records, jobs, &mut inserts)?;
                rest = &rest[count..];
            }
        }
        Ok(Query::insert("runs", inserts.0))
    }

    /// `records` has a line for each of `runs`.
    fn pack(&self, runs: &[&Run], records: &[u8], jobs: &HashMap<Key, Handle>, inserts: &mut Inserts) -> Result<()> {
        let member = |run: &Run| Member {
            job: run.job().clone(),
            trigger: run.trigger.key.clone(),
            pinned: run.pinned,
            job_handle: jobs.get(run.job()).copied(),
        };
        if runs.len() < FEWEST {
            for (run, record) in runs.iter().zip(records.split(|byte| *byte == b'\n')) {
                single(inserts.add(run.fence, run.node, Claimant::of(run)), &member(run), record);
            }
            return Ok(());
        }
        let (members, mut listed): (Arc<[_]>, _) = (runs.iter().map(|run| member(run)).collect(), Vec::new());
        encode(&members, &mut listed)?;
        let digest = xxh3_64(&listed) as i64;
        self.0.lock().insert(digest, members);
        let letters = GOING_LETTER.to_string().repeat(runs.len());
        let row = inserts.add(runs[0].fence, runs[0].node, Claimant::of(runs[0]));
        row.add(&letters).add("").add("").add(false).add(digest).bytes(&listed).bytes(records);
        Ok(())
    }
}

impl Runs<'_> {
    /// Stores runs that have just been given their fences, in that order. `jobs` says where their jobs are.
    pub(in crate::store::sql) async fn insert(&mut self, runs: &[&Run], jobs: &HashMap<Key, Handle>) -> Result<()> {
        self.session.run_in_pieces(runs, |runs| self.known.insertion(runs, jobs)).await?;
        let asked: Vec<_> = runs.iter().filter_map(|run| Some((run.fence, run.interrupt?))).collect();
        self.interrupt(&asked).await
    }

    /// Deletes runs. Returns rows in which just those that were still there are going.
    pub(in crate::store::sql) async fn release(&mut self, fences: &[Fence]) -> Result<Vec<RunRow>> {
        let deletes_as_it_finds = self.session.dialect() == Dialect::Postgres;
        let singles = match deletes_as_it_finds {
            true => Query::delete_returning("{runs t handle}", COLUMNS),
            false => select(COLUMNS, Lock::Update),
        };
        let found = self.holding(fences, select(COLUMNS, Lock::Update), singles).await?;
        let mut rows: Vec<_> = found.iter().map(RunRow::read).collect();
        self.name_members(&mut rows).await?;

        let mut fences = fences.to_vec();
        fences.sort_unstable();
        let (mut gone, mut trimmed, mut unpacked) = (Vec::new(), Vec::new(), Vec::new());
        for released in &mut rows {
            let mut left = RunRow { trims: released.trims + 1, ..released.clone() };
            for place in 0..left.ended.len() {
                let ends = fences.binary_search(&left.fence(place)).is_ok();
                (if ends { &mut left } else { &mut *released }).ended[place] = true;
            }
            let going = left.going().count();
            if going == 0 {
                gone.extend((left.is_parcel() || !deletes_as_it_finds).then_some(left.first));
            } else if (going < FEWEST || left.trims > MOST_TRIMS) && !left.members.is_empty() {
                gone.push(left.first);
                unpacked.push(left);
            } else {
                trimmed.push(left);
            }
        }
        let inserts = self.unpack(&unpacked).await?;
        self.session.run(beginning_at(Query::delete("{runs t handle}"), gone)).await?;
        self.session.run(Query::insert("runs", inserts.0)).await?;
        self.rewrite(&trimmed).await?;
        Ok(rows)
    }

    /// A row for each run of these parcels that is still going.
    async fn unpack(&mut self, parcels: &[RunRow]) -> Result<Inserts> {
        let fetch = select(&format!("{COLUMNS}, {RECORD_COLUMNS}"), Lock::None);
        let fetched = self.session.run(beginning_at(fetch, parcels.iter().map(|parcel| parcel.first))).await?;
        let fetched: HashMap<_, _> = fetched.iter().map(|row| (Fence(row.count(0)), Records::read(row))).collect();
        let mut inserts = Inserts::new();
        for (parcel, records) in parcels.iter().filter_map(|parcel| Some((parcel, fetched.get(&parcel.first)?))) {
            for place in parcel.going() {
                let Some((member, line)) = parcel.members.get(place).zip(records.lines.get(place)) else { continue };
                let row = inserts.add(parcel.fence(place), parcel.node, records.claimant);
                single(row, member, line.as_bytes());
            }
        }
        Ok(inserts)
    }

    /// Hands all the runs of one node to another.
    pub(in crate::store::sql) async fn inherit(&mut self, from: Incarnation, to: Incarnation) -> Result<()> {
        let held: Vec<_> = held_by(self.session, from).await?.into_iter().map(|(fence, _)| fence).collect();
        let mut rows = self.lock(&held, Lock::Update).await?;
        rows.iter_mut().for_each(|row| row.node = to);
        self.rewrite(&rows).await
    }

    /// Writes what can change in rows that are locked.
    async fn rewrite(&mut self, rows: &[RunRow]) -> Result<()> {
        let mut batch = Batch::new(&[("fence", Int), ("node", Int), ("states", Text), ("trims", Int)]);
        for row in rows {
            batch.add(row.first.0).add(row.node.0).add(&row.letters()).add(row.trims);
        }
        let update = Query::update("{runs t handle}", "node = b.node, states = b.states, trims = b.trims");
        self.session.run(update.filter("t.fence = b.fence").each(batch)).await.map(drop)
    }
}
