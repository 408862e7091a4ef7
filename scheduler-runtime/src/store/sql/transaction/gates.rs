//! Letting runs through their gates, and taking them out again.
//!
//! There are no counters to drift: a gate holds the runs that are stored, counted under its lock.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;

use hashbrown::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::SqlTransaction;
use super::read::{distinct, jobs_by_key, runs_of};
use crate::model::Key;
use crate::model::stored::{Fence, Gate, Incarnation, Interrupt, Run};
use crate::store::sql::dialect::{Dialect, STRIPES};
use crate::store::sql::records;
use crate::store::sql::statement::Kind::{Int, Text};
use crate::store::sql::statement::{Batch, Lock, Query, Row, Rows};
use crate::store::{Admission, Candidate};
use crate::{Error, Result};

/// What says at which gates a stored run counts.
const GATES: &str = "t.fence, t.job_key, t.trigger_key, t.node, t.pinned";
/// How many fences each number from the database stands for.
const BLOCK: u64 = 4096;

pub(super) fn gates_of(run: Row<'_>) -> [Gate; 3] {
    let (job, node) = (Key::from(run.text(1)), run.flag(4).then(|| Incarnation(run.int(3))));
    let group = Gate::Group(job.group().into());
    [Gate::Job(job, node), Gate::Trigger(run.text(2).into(), node), group]
}

fn by_fence(query: Query, fences: impl IntoIterator<Item = Fence>) -> Query {
    let mut fences: Vec<_> = fences.into_iter().map(|fence| fence.0).collect();
    fences.sort_unstable();
    fences.dedup();
    query.filter("t.fence = b.fence AND t.{ours}").each(Batch::of("fence", Int, fences))
}

/// The runs at one gate.
#[derive(Default)]
struct Occupants {
    count: u32,
    /// Those that earlier transactions admitted.
    stored: Vec<Fence>,
}

impl SqlTransaction<'_> {
    pub(super) async fn admit_runs(&mut self, candidates: Vec<Candidate>) -> Result<Vec<Admission>> {
        self.lock_gates(&candidates).await?;
        let mut gates = self.occupants(&candidates).await?;
        let (mut admissions, mut full, mut fences) = (Vec::with_capacity(candidates.len()), HashSet::new(), 0..0);
        let mut batch = Batch::new(&[
            ("fence", Int),
            ("job_key", Text),
            ("trigger_key", Text),
            ("node", Int),
            ("pinned", Int),
            ("interrupt", Text),
            ("record", Text),
        ]);
        self.admitted.reserve(candidates.len());
        for Candidate { mut run, limits } in candidates {
            let is_full = |(gate, limit): &(Gate, Option<u32>)| {
                limit.is_some_and(|limit| gates.get(gate).map_or(0, |occupants| occupants.count) >= limit)
            };
            if let Some((gate, _)) = run.gates().into_iter().zip(limits.in_order()).find(is_full) {
                full.insert(gate.clone());
                admissions.push(Admission::Refused(gate));
                continue;
            }
            if fences.is_empty() {
                fences = self.next_fences().await?;
            }
            run.fence = Fence(fences.start);
            fences.start += 1;
            for gate in run.gates() {
                gates.get_mut(&gate).into_iter().for_each(|occupants| occupants.count += 1);
            }
            let Run { fence, node, pinned, interrupt, .. } = run;
            batch.add(fence.0).add(run.job()).add(&run.trigger.key).add(node.0).add(pinned);
            batch.add(interrupt.map(records::interrupt_name)).record(&run)?;
            self.admitted.insert(run.job().clone());
            admissions.push(Admission::Admitted(run));
        }
        self.store.churn.fetch_add(batch.len() as u64, Ordering::Relaxed);
        self.run(Query::insert("runs", batch)).await?;
        gates.retain(|gate, _| full.contains(gate));
        self.hold_occupants(gates).await?;
        Ok(admissions)
    }

    /// Taken while the gates are locked, so they are above those of every run that passed earlier.
    async fn next_fences(&mut self) -> Result<std::ops::Range<u64>> {
        let rows = self.run(self.store.names.dialect.next_number()).await?;
        let number = rows.first().ok_or_else(|| Error::store("the store's counter of fences is missing"))?.count(0);
        Ok(number * BLOCK..(number + 1) * BLOCK)
    }

    /// Locks the jobs that did not come with their rows, and stripes for the gates that have no row.
    async fn lock_gates(&mut self, candidates: &[Candidate]) -> Result<()> {
        let dialect = self.store.names.dialect;
        if !dialect.locks_rows() {
            return Ok(());
        }
        let jobs = || candidates.iter().map(|candidate| candidate.run.job());
        let mut unheld: Vec<_> = jobs().filter(|job| !self.jobs.contains_key(*job)).collect();
        self.hold_jobs(unheld.clone()).await?;
        unheld.retain(|job| !self.jobs.contains_key(*job));
        let groups = candidates.iter().filter(|it| it.limits.group.is_some()).map(|it| it.run.job().group());
        let names = groups.chain(unheld.into_iter().map(Key::as_str));
        let stripes: BTreeSet<_> = names.map(|name| xxh3_64(name.as_bytes()) % STRIPES).collect();
        self.run(dialect.stripe_locks(stripes)).await.map(drop)
    }

    /// Locks jobs against everybody.
    pub(super) async fn hold_jobs(&mut self, keys: Vec<&Key>) -> Result<()> {
        let rows = self.session()?.lock("jobs", "t.job_key", jobs_by_key(keys), Lock::Update).await?;
        self.jobs.extend(rows.iter().map(|row| (row.text(1).into(), row.handle(0))));
        Ok(())
    }

    /// The stored runs at each gate that limits one of the candidates.
    async fn occupants(&mut self, candidates: &[Candidate]) -> Result<HashMap<Gate, Occupants>> {
        let mut gates = HashMap::with_capacity(candidates.len());
        for Candidate { run, limits } in candidates {
            let limited = run.gates().into_iter().zip(limits.in_order()).filter(|(_, limit)| limit.is_some());
            gates.extend(limited.map(|(gate, _)| (gate, Occupants::default())));
        }
        let limited = candidates.iter().filter(|it| it.limits.job.is_some());
        let mut queries = vec![runs_of(GATES, limited.map(|it| it.run.job()))];
        for gate in gates.keys() {
            if let Gate::Group(group) = gate {
                let of_group = Query::select(GATES, "{runs t job}").filter("t.{ours}").tail("ORDER BY t.job_key");
                queries.push(records::in_group(of_group, "t.job_key", group));
            }
        }
        // A trigger may have been given to another job since its run began, so no index of jobs finds them all.
        if candidates.iter().any(|it| it.limits.trigger.is_some()) {
            queries = vec![Query::select(GATES, "{runs t}").filter("t.{ours}").tail("ORDER BY t.fence")];
        }
        let mut runs = Rows::default();
        for query in queries {
            runs.append(self.run(query).await?);
        }
        for run in distinct(&runs) {
            for gate in gates_of(run) {
                if let Some(occupants) = gates.get_mut(&gate) {
                    occupants.count += 1;
                    occupants.stored.push(Fence(run.count(0)));
                }
            }
        }
        Ok(gates)
    }

    /// Locks the runs at full gates, so that their release comes after this commit and sees what it parks.
    ///
    /// A run that cannot be locked is being released already, by a transaction that may have looked. Its gate is about to
    /// open, so the rows that it refused are left in their lanes, as if that release had woken them.
    async fn hold_occupants(&mut self, full: HashMap<Gate, Occupants>) -> Result<()> {
        if self.store.names.dialect.locks_rows() {
            let held = self.hold_runs(full.values().flat_map(|occupants| &occupants.stored).copied().collect()).await?;
            let opening =
                full.into_iter().filter(|(_, occupants)| !occupants.stored.iter().all(|it| held.contains(it)));
            self.opening.extend(opening.map(|(gate, _)| gate));
        }
        Ok(())
    }

    /// Locks those of the runs that nobody else holds.
    async fn hold_runs(&mut self, fences: Vec<Fence>) -> Result<HashSet<Fence>> {
        let rows = self.run(by_fence(Query::select("t.fence", "{runs t handle}"), fences).lock(Lock::Skip)).await?;
        Ok(rows.iter().map(|row| Fence(row.count(0))).collect())
    }

    pub(super) async fn release_runs(&mut self, fences: &[Fence]) -> Result<Vec<bool>> {
        let each = |query| by_fence(query, fences.iter().copied());
        self.released = if self.store.names.dialect == Dialect::Postgres {
            self.run(each(Query::delete_returning("{runs t handle}", GATES))).await?
        } else {
            let found = self.run(each(Query::select(GATES, "{runs t handle}")).lock(Lock::Update)).await?;
            self.run(each(Query::delete("{runs t handle}"))).await?;
            found
        };
        let mut found: HashSet<_> = self.released.iter().map(|row| Fence(row.count(0))).collect();
        Ok(fences.iter().map(|fence| found.remove(fence)).collect())
    }

    pub(super) async fn write_interrupts(&mut self, interrupts: &[(Fence, Interrupt)]) -> Result<()> {
        let mut last: BTreeMap<_, _> = interrupts.iter().copied().collect();
        // A claim does not wait. It holds the runs at the gates that refused it, but for those that are ending.
        if self.is_claim() {
            let held = self.hold_runs(last.keys().copied().collect()).await?;
            last.retain(|fence, _| held.contains(fence));
        }
        let mut batch = Batch::new(&[("fence", Int), ("interrupt", Text)]);
        for (fence, interrupt) in last {
            batch.add(fence.0).add(records::interrupt_name(interrupt));
        }
        let update =
            Query::update("{runs t handle}", "interrupt = b.interrupt").filter("t.fence = b.fence AND t.{ours}");
        self.run(update.each(batch)).await.map(drop)
    }
}
