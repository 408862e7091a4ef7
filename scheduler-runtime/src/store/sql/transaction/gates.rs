//! Letting runs through their gates.
//!
//! There are no counters to drift: a gate holds the runs that are stored, counted under its lock.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::SqlTransaction;
use super::read::jobs_by_key;
use crate::model::Key;
use crate::model::stored::{Fence, Gate, Incarnation, Run};
use crate::store::sql::dialect::STRIPES;
use crate::store::sql::runs::{RunRow, Runs, Scope};
use crate::store::sql::statement::Lock;
use crate::store::{Admission, Candidate};
use crate::{Error, Result};

/// How many fences each number from the database stands for.
const BLOCK: u64 = 4096;

/// A [`Gate`] that borrows its name: which of a run's three it is, that name, and the node that it is pinned to.
type GateName<'a> = (usize, &'a str, Option<Incarnation>);

fn gate_names<'a>(job: &'a Key, trigger: &'a Key, node: Option<Incarnation>) -> [GateName<'a>; 3] {
    [(0, job.as_str(), node), (1, trigger.as_str(), node), (2, job.group(), None)]
}

fn gates_of(run: &Run) -> [GateName<'_>; 3] {
    gate_names(run.job(), &run.trigger.key, run.pinned_to())
}

/// The runs at one gate.
#[derive(Default)]
struct Occupants {
    count: u32,
    /// Those that earlier transactions admitted.
    stored: Vec<Fence>,
}

/// The gates that limit any of a claim's candidates.
struct LimitedGates<'a> {
    gates: HashMap<GateName<'a>, Occupants>,
    /// Which of the three kinds are among them.
    kinds: [bool; 3],
    /// Those that have refused a run, with the runs that earlier transactions admitted there.
    full: HashMap<Gate, Vec<Fence>>,
}

impl<'a> LimitedGates<'a> {
    fn of(candidates: &'a [Candidate], kinds: [bool; 3]) -> Self {
        let mut gates = HashMap::with_capacity(candidates.len());
        for Candidate { run, limits } in candidates {
            for (gate, _) in gates_of(run).into_iter().zip(limits.in_order()).filter(|(_, limit)| limit.is_some()) {
                gates.insert(gate, Occupants::default());
            }
        }
        Self { gates, kinds, full: HashMap::new() }
    }

    /// Counts a run, which is `stored` under a fence unless this claim is admitting it.
    fn count(&mut self, gates: [GateName<'a>; 3], stored: Option<Fence>) {
        for gate in gates.iter().filter(|gate| self.kinds[gate.0]) {
            if let Some(occupants) = self.gates.get_mut(gate) {
                occupants.count += 1;
                occupants.stored.extend(stored);
            }
        }
    }

    /// Counts the candidate in, or returns the first gate that has no room for it.
    fn pass(&mut self, Candidate { run, limits }: &'a Candidate) -> Option<Gate> {
        let gates = gates_of(run);
        let is_full =
            |(gate, limit): (&GateName<'a>, Option<u32>)| limit.is_some_and(|it| self.gates[gate].count >= it);
        let Some(kind) = gates.iter().zip(limits.in_order()).position(is_full) else {
            self.count(gates, None);
            return None;
        };
        let full = run.gates().into_iter().nth(kind)?;
        self.full.entry(full.clone()).or_insert_with(|| self.gates[&gates[kind]].stored.clone());
        Some(full)
    }
}

fn limited_groups(candidates: &[Candidate]) -> BTreeSet<&str> {
    candidates.iter().filter(|it| it.limits.group.is_some()).map(|it| it.run.job().group()).collect()
}

impl SqlTransaction<'_> {
    pub(super) async fn admit_runs(&mut self, candidates: Vec<Candidate>) -> Result<Vec<Admission>> {
        self.lock_gates(&candidates).await?;
        let refusals = self.refusals(&candidates).await?;
        let (mut admissions, mut fences) = (Vec::with_capacity(candidates.len()), 0..0);
        self.admitted.reserve(candidates.len());
        for (Candidate { mut run, .. }, refusal) in candidates.into_iter().zip(refusals) {
            if let Some(gate) = refusal {
                admissions.push(Admission::Refused(gate));
                continue;
            }
            if fences.is_empty() {
                fences = self.next_fences().await?;
            }
            run.fence = Fence(fences.start);
            fences.start += 1;
            self.admitted.insert(run.job().clone());
            admissions.push(Admission::Admitted(run));
        }
        let admitted: Vec<_> = admissions.iter().filter_map(Admission::run).collect();
        self.store.churn.fetch_add(admitted.len() as u64, Ordering::Relaxed);
        let (known, handles) = (&self.store.parcels, &self.jobs);
        Runs { session: self.link.session()?, known }.insert(&admitted, handles).await?;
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
        let names = limited_groups(candidates).into_iter().chain(unheld.into_iter().map(Key::as_str));
        let stripes: BTreeSet<_> = names.map(|name| xxh3_64(name.as_bytes()) % STRIPES).collect();
        self.run(dialect.stripe_locks(stripes)).await.map(drop)
    }

    /// Locks jobs against everybody.
    pub(super) async fn hold_jobs(&mut self, keys: Vec<&Key>) -> Result<()> {
        let rows = self.session()?.lock("jobs", "t.job_key", jobs_by_key(keys), Lock::Update).await?;
        self.jobs.extend(rows.iter().map(|row| (row.text(1).into(), row.handle(0))));
        Ok(())
    }

    /// For each candidate in turn, the gate that refuses it.
    async fn refusals(&mut self, candidates: &[Candidate]) -> Result<Vec<Option<Gate>>> {
        let kinds = [0, 1, 2].map(|kind| candidates.iter().any(|it| it.limits.in_order()[kind].is_some()));
        let scope = match kinds {
            [false, false, false] => return Ok(vec![None; candidates.len()]),
            // A trigger may have been given to another job since its run began, so no index of jobs finds them all.
            [_, true, _] => Scope::All,
            [_, false, _] => {
                let jobs = candidates.iter().filter(|it| it.limits.job.is_some()).map(|it| it.run.job()).collect();
                Scope::Of { jobs, groups: limited_groups(candidates).into_iter().collect() }
            }
        };
        let stored = self.runs()?.in_scope(&scope).await?;
        let mut limited = LimitedGates::of(candidates, kinds);
        for run in stored.iter().flat_map(RunRow::occupants) {
            limited.count(gate_names(&run.member.job, &run.member.trigger, run.pinned_to()), Some(run.fence));
        }
        let refusals: Vec<_> = candidates.iter().map(|candidate| limited.pass(candidate)).collect();
        self.hold_occupants(limited.full).await?;
        Ok(refusals)
    }

    /// Locks the runs at full gates, so that their release comes after this commit and sees what it parks.
    ///
    /// A run that cannot be locked may be being released already, by a transaction that has looked. So the rows that its
    /// gate refused are left in their lanes, as if that release had woken them.
    async fn hold_occupants(&mut self, full: HashMap<Gate, Vec<Fence>>) -> Result<()> {
        if self.store.names.dialect.locks_rows() {
            let stored: Vec<_> = full.values().flatten().copied().collect();
            let held = self.runs()?.going(&stored, Lock::Skip).await?;
            let opening = full.into_iter().filter(|(_, stored)| !stored.iter().all(|it| held.contains(it)));
            self.opening.extend(opening.map(|(gate, _)| gate));
        }
        Ok(())
    }
}
