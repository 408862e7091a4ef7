//! Finding runs, wherever they are stored.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::record::{RECORD_COLUMNS, Records};
use super::row::{COLUMNS, Member, RunRow};
use super::{FEWEST, Runs, interrupts};
use crate::model::Key;
use crate::model::stored::{Fence, Incarnation, Interrupt, Run};
use crate::store::sql::codec::decode;
use crate::store::sql::session::Session;
use crate::store::sql::statement::Kind::{Int, Text};
use crate::store::sql::statement::{Batch, Lock, Query, Rows};
use crate::store::sql::{nodes, records};
use crate::{Error, Result};

/// For so many jobs, reading a table that is most likely small beats a probe for each.
const MANY_JOBS: usize = 512;
/// How many parcels that are gone may still be remembered.
const FORGETTABLE: usize = 32;

/// Which runs must be among those found.
pub(in crate::store::sql) enum Scope<'k> {
    /// Those of these jobs, and of the jobs in these groups.
    Of {
        jobs: Vec<&'k Key>,
        groups: Vec<&'k str>,
    },
    All,
}

fn in_order() -> Query {
    Query::select(COLUMNS, "{runs t}").filter("t.{ours}").tail("ORDER BY t.fence")
}

/// The parcels, and the rows of these jobs.
fn of_jobs(jobs: &[&Key]) -> Query {
    let mut keys: Vec<_> = jobs.iter().map(|job| job.as_str()).chain([""]).collect();
    keys.sort_unstable();
    keys.dedup();
    Query::select(COLUMNS, "{runs t job}").filter("t.{ours}").among("t.job_key", Batch::of("job_key", Text, keys))
}

/// Narrows `query` to the rows that begin with these fences.
pub(super) fn beginning_at(query: Query, fences: impl IntoIterator<Item = Fence>) -> Query {
    query.filter("t.{ours}").among("t.fence", Batch::of("fence", Int, fences.into_iter().map(|fence| fence.0)))
}

pub(super) fn select(columns: &str, lock: Lock) -> Query {
    Query::select(columns, "{runs t handle}").lock(lock)
}

/// The runs that `node` holds, and whether each has been asked to stop.
pub(in crate::store::sql) async fn held_by(
    session: &mut Session,
    node: Incarnation,
) -> Result<Vec<(Fence, Option<Interrupt>)>> {
    let rows: Vec<_> = session.run(nodes::of(node, in_order())).await?.iter().map(RunRow::read).collect();
    let asked = if rows.is_empty() { HashMap::new() } else { interrupts::read(session).await? };
    Ok(rows.iter().flat_map(RunRow::fences_going).map(|fence| (fence, asked.get(&fence).copied())).collect())
}

impl Runs<'_> {
    /// Rows that hold, once each, at least the runs of `scope`.
    pub(in crate::store::sql) async fn in_scope(&mut self, scope: &Scope<'_>) -> Result<Vec<RunRow>> {
        let (mut parcels, mut singles): (Vec<_>, Vec<_>) =
            self.list(scope).await?.into_iter().partition(RunRow::is_parcel);
        parcels.sort_unstable_by_key(|parcel| parcel.first);
        parcels.dedup_by_key(|parcel| parcel.first);
        self.forget_all_but(&parcels);
        // Passing over its runs would open their gates.
        if let Some(first) = self.name_members(&mut parcels).await?.first() {
            return Err(Error::store(format_args!("the `members` of the runs from fence {first} on cannot be read")));
        }
        if parcels.iter().any(|parcel| parcel.members.is_empty()) {
            // One has been unpacked meanwhile.
            parcels.retain(|parcel| !parcel.members.is_empty());
            singles = self.list(scope).await?.into_iter().filter(|row| !row.is_parcel()).collect();
        }
        singles.sort_unstable_by_key(|single| single.first);
        singles.dedup_by_key(|single| single.first);
        singles.retain(|single| {
            let before = &parcels[..parcels.partition_point(|parcel| parcel.first <= single.first)];
            before.last().is_none_or(|parcel| !parcel.fences().contains(&single.first))
        });
        parcels.append(&mut singles);
        Ok(parcels)
    }

    async fn list(&mut self, scope: &Scope<'_>) -> Result<Vec<RunRow>> {
        let read = |rows: Rows| rows.iter().map(RunRow::read).collect();
        let Scope::Of { jobs, groups } = scope else { return self.session.run(in_order()).await.map(read) };
        if jobs.len() >= MANY_JOBS {
            let all = in_order().tail("ORDER BY t.fence LIMIT :limit").bind("limit", jobs.len());
            let all = self.session.run(all).await?;
            if all.len() < jobs.len() {
                return Ok(read(all));
            }
        }
        let mut rows = self.session.run(of_jobs(jobs)).await?;
        for group in groups {
            let select = Query::select(COLUMNS, "{runs t job}").filter("t.{ours}").tail("ORDER BY t.job_key");
            rows.append(self.session.run(records::in_group(select, "t.job_key", group)).await?);
        }
        Ok(read(rows))
    }

    fn forget_all_but(&self, parcels: &[RunRow]) {
        let mut known = self.known.0.lock();
        if known.len() > parcels.len() + FORGETTABLE {
            let current: HashSet<_> = parcels.iter().filter_map(|parcel| parcel.digest).collect();
            known.retain(|digest, _| current.contains(digest));
        }
    }

    /// Fills in the members of the parcels among `rows` that are still there. Returns those that it could not read.
    pub(super) async fn name_members(&mut self, rows: &mut [RunRow]) -> Result<Vec<Fence>> {
        let fill = |rows: &mut [RunRow], known: &HashMap<i64, Arc<[Member]>>| {
            for row in rows.iter_mut() {
                if let Some(members) = row.digest.and_then(|digest| known.get(&digest)) {
                    row.members = members.clone();
                }
            }
            rows.iter().filter(|row| row.members.is_empty()).map(|row| row.first).collect::<Vec<_>>()
        };
        let unknown = fill(rows, &self.known.0.lock());
        let fetch = select("t.digest, t.members, t.fence", Lock::None).filter("t.job_key = ''");
        let fetched = self.session.run(beginning_at(fetch, unknown)).await?;
        let (mut read, mut unreadable) = (HashMap::new(), Vec::new());
        for row in fetched.iter() {
            match decode(row.text(1), "runs", row.int(2)) {
                Some(members) => drop(read.insert(row.int(0), members)),
                None => unreadable.push(Fence(row.count(2))),
            }
        }
        fill(rows, &read);
        self.known.0.lock().extend(read);
        Ok(unreadable)
    }

    /// The rows that hold these runs. `parcels` and `singles` are each given a condition, and return [`COLUMNS`] first.
    pub(super) async fn holding(&mut self, fences: &[Fence], parcels: Query, singles: Query) -> Result<Rows> {
        let (mut wanted, mut rows) = (fences.to_vec(), Rows::default());
        wanted.sort_unstable();
        wanted.dedup();
        // A few runs most often have rows of their own, which saves asking for the parcels.
        for in_parcels in [false, true, false].into_iter().skip(usize::from(wanted.len() >= FEWEST)) {
            if wanted.is_empty() {
                break;
            }
            let query = if in_parcels {
                let listed = self.session.run(of_jobs(&[])).await?;
                let holds_any = |parcel: &RunRow| {
                    let next = wanted.get(wanted.partition_point(|fence| *fence < parcel.first));
                    next.is_some_and(|fence| parcel.fences().contains(fence))
                };
                let mut firsts: Vec<_> = listed.iter().map(RunRow::read).filter(holds_any).map(|it| it.first).collect();
                firsts.sort_unstable();
                beginning_at(parcels.clone().filter("t.job_key = ''"), firsts)
            } else {
                beginning_at(singles.clone().filter("t.job_key <> ''"), wanted.iter().copied())
            };
            let found = self.session.run(query).await?;
            let mut ranges: Vec<_> = found.iter().map(|row| RunRow::read(row).fences()).collect();
            ranges.sort_unstable_by_key(|range| range.start);
            wanted.retain(|fence| {
                !ranges.get(ranges.partition_point(|range| range.end <= *fence)).is_some_and(|it| it.contains(fence))
            });
            rows.append(found);
        }
        Ok(rows)
    }

    /// Locks the rows that hold these runs.
    pub(super) async fn lock(&mut self, fences: &[Fence], lock: Lock) -> Result<Vec<RunRow>> {
        let rows = self.holding(fences, select(COLUMNS, lock), select(COLUMNS, lock)).await?;
        Ok(rows.iter().map(RunRow::read).collect())
    }

    /// Those of the runs that are there and could be locked. The result may have others that are stored with them.
    pub(in crate::store::sql) async fn going(&mut self, fences: &[Fence], lock: Lock) -> Result<HashSet<Fence>> {
        let rows = self.lock(fences, lock).await?;
        Ok(rows.iter().flat_map(RunRow::fences_going).collect())
    }

    /// Those of these runs that are still there, in the order of their fences.
    pub(in crate::store::sql) async fn read(&mut self, fences: &[Fence]) -> Result<Vec<Run>> {
        let query = select(&format!("{COLUMNS}, {RECORD_COLUMNS}"), Lock::None);
        let (wanted, mut runs) = (fences.iter().collect::<HashSet<_>>(), Vec::with_capacity(fences.len()));
        for found in self.holding(fences, query.clone(), query).await?.iter() {
            let (row, records) = (RunRow::read(found), Records::read(found));
            let places = row.going().filter(|place| wanted.contains(&row.fence(*place)));
            runs.extend(places.filter_map(|place| records.run(&row, place)));
        }
        if !runs.is_empty() {
            let asked = interrupts::read(self.session).await?;
            runs.iter_mut().for_each(|run| run.interrupt = asked.get(&run.fence).copied());
        }
        runs.sort_unstable_by_key(|run| run.fence);
        runs.dedup_by_key(|run| run.fence);
        Ok(runs)
    }
}
