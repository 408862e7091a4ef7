//! Finding the lanes that have work, and locking the rows that are due in them.
//!
//! There is no table of lanes to grow or to keep in step: each row carries its lane, and the lane's digest as its number.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::read::rows_by_id;
use super::{HeldRow, SqlTransaction};
use crate::Result;
use crate::model::Moment;
use crate::model::stored::{JobRecord, Lane, RowId, TriggerRecord};
use crate::store::sql::codec::{decode, try_decode};
use crate::store::sql::dialect::Dialect;
use crate::store::sql::statement::Kind::Int;
use crate::store::sql::statement::{Batch, Lock, Query, Row, Rows};
use crate::store::sql::{SqlStore, records};
use crate::store::{Due, LaneHead, LaneId, Purpose};

/// How long a row that cannot be read stays out of the way. Another release, or a repair, may be able to read it.
const UNREADABLE_PAUSE: Duration = Duration::from_secs(60);
const IN_LANE: &str = "t.cluster = {cluster} AND t.queue = b.lane AND t.queue IS NOT NULL";

/// Selects `columns` of the first row in this `order` whose lane meets `condition`.
fn first(columns: &str, condition: &str, order: &str) -> String {
    format!(
        "(SELECT {columns} FROM {{triggers t queue}} WHERE t.cluster = {{cluster}} AND t.queue {condition} \
         ORDER BY t.queue {order}, t.due {order} LIMIT 1)"
    )
}

impl SqlTransaction<'_> {
    /// Each lane that has a row waiting in it, with its earliest time. It hops from one to the next, at a probe a lane.
    async fn lane_heads(&mut self) -> Result<BTreeMap<i64, Moment>> {
        let read = |row: Row<'_>| (row.int(0), row.moment(1));
        if self.store.names.dialect != Dialect::MySql {
            // From the far end, since the near one is where dead entries gather.
            let (start, step) = (first("t.queue", "> 0", "DESC"), first("t.queue", "< l.id", "DESC"));
            let due = first("t.due", "= l.id", "ASC");
            let hops = format!(
                "WITH RECURSIVE l(id) AS (SELECT {start} UNION ALL SELECT {step} FROM l WHERE l.id IS NOT NULL) \
             SELECT l.id, {due} FROM l WHERE l.id IS NOT NULL"
            );
            return Ok(self.run(Query::plain(hops)).await?.iter().map(read).collect());
        }
        // MySQL hops only from constants, so it starts from all of last time's lanes at once, and then from any new ones.
        let (mut heads, last) = (BTreeMap::new(), self.store.last_lanes.lock().clone());
        let mut starts = [&[0], &*last].concat();
        while !starts.is_empty() {
            let hops: Vec<_> = starts.iter().map(|lane| first("t.queue, t.due", &format!("> {lane}"), "ASC")).collect();
            let found = self.run(Query::script(hops.join(" UNION ALL "))).await?;
            let is_new =
                |&(lane, due): &(i64, Moment)| heads.insert(lane, due).is_none() && last.binary_search(&lane).is_err();
            starts = found.iter().map(read).filter(is_new).map(|(lane, _)| lane).collect();
        }
        *self.store.last_lanes.lock() = heads.keys().copied().collect();
        Ok(heads)
    }

    pub(super) async fn read_lanes(&mut self) -> Result<Vec<LaneHead>> {
        let store = self.store;
        let heads = self.lane_heads().await?;
        let unknown: Vec<_> = {
            let mut known = store.lanes.lock();
            if known.len() > 2 * heads.len() + 1000 {
                known.clear();
            }
            heads.keys().copied().filter(|&id| !known.contains_key(&LaneId(id))).collect()
        };
        let describe = Query::select("t.queue, t.needs, t.trigger_key, t.part", "{triggers t queue}").filter(IN_LANE);
        let described = self.run(describe.tail("ORDER BY t.due LIMIT 1").each(Batch::of("lane", Int, unknown))).await?;
        let mut known = store.lanes.lock();
        for row in described.iter() {
            match decode::<Lane>(row.text(1), "triggers", row.text(2)) {
                Some(lane) => drop(known.insert(LaneId(row.int(0)), Arc::new(lane))),
                None => store.unreadable.lock().push(RowId { key: row.text(2).into(), part: row.int(3) }),
            }
        }
        let head = |(id, due)| Some(LaneHead { id: LaneId(id), lane: known.get(&LaneId(id))?.clone(), due });
        let lanes = heads.iter().map(|(id, due)| (*id, *due)).filter_map(head).collect();
        self.heads = heads;
        Ok(lanes)
    }

    pub(super) async fn read_due(&mut self, lanes: &[LaneId], limit: usize) -> Result<Vec<Due>> {
        let (mut lanes, mut due) = (lanes.to_vec(), Vec::new());
        // Where others hold the earliest rows, the lanes that had no share get their turn.
        while !lanes.is_empty() && due.len() < limit {
            let shares = self.share_out(&lanes, limit - due.len()).await?;
            if shares.is_empty() {
                break;
            }
            lanes.retain(|lane| shares.binary_search_by_key(lane, |(shared, _)| *shared).is_err());
            self.lock_due(&shares, &mut due).await?;
        }
        due.sort_by_key(|due| due.row.progress.due);
        Ok(due)
    }

    /// How many of the earliest `limit` due rows each lane has, in the order of lanes.
    async fn share_out(&mut self, lanes: &[LaneId], limit: usize) -> Result<Vec<(LaneId, usize)>> {
        if let [lane] = lanes {
            return Ok(vec![(*lane, limit)]);
        }
        let times = Query::select("t.due, t.queue", "{triggers t queue}")
            .filter(IN_LANE)
            .filter("t.due <= :now")
            .tail("ORDER BY t.due LIMIT :limit")
            .each(Batch::of("lane", Int, lanes.iter().map(|lane| lane.0)));
        let times = self.run(times.bind("now", Moment::floor(self.now)).bind("limit", limit)).await?;
        let mut earliest: Vec<_> = times.iter().map(|row| (row.int(0), LaneId(row.int(1)))).collect();
        earliest.sort_unstable();
        earliest.truncate(limit);
        earliest.sort_unstable_by_key(|(_, lane)| *lane);
        Ok(earliest.chunk_by(|a, b| a.1 == b.1).map(|of_lane| (of_lane[0].1, of_lane.len())).collect())
    }

    async fn lock_due(&mut self, shares: &[(LaneId, usize)], due: &mut Vec<Due>) -> Result<()> {
        let mut batch = Batch::new(&[("lane", Int), ("share", Int), ("head", Int)]);
        for &(lane, share) in shares {
            batch.add(lane.0).add(share).add(self.heads.get(&lane.0).copied().unwrap_or(Moment::MIN));
        }
        let columns = "t.{handle}, t.record, t.queue, j.{handle}, j.record";
        let from = format!("{{triggers t queue}} {} {{jobs j key}}", self.store.names.dialect.ordered_join());
        let select = Query::select(columns, from)
            .filter(IN_LANE)
            .filter("t.due >= b.head AND t.due <= :now AND j.job_key = t.job_key AND j.{ours}")
            .tail("ORDER BY t.due LIMIT b.share")
            .lock(if self.purpose == Purpose::Look { Lock::None } else { Lock::Claim });
        let (select, mut unreadable) = (select.each(batch).bind("now", Moment::floor(self.now)), Vec::new());
        let Self { link, rows, jobs, .. } = self;
        let mut hold = |some: &Rows| {
            for found in some.iter() {
                let Some(read) = read_due_row(found, due.last()) else {
                    unreadable.push(found.handle(0));
                    continue;
                };
                rows.insert(read.row.id(), HeldRow::new(found.handle(0), Some(&read.row)));
                jobs.insert(read.job.key().clone(), found.handle(3));
                due.push(read);
            }
        };
        link.session()?.stream(select, &mut hold).await?;
        let name = Query::select(format!("0, {}", records::TRIGGER), "{triggers t handle}").at(unreadable);
        for row in self.run(name).await?.iter() {
            // This is where a row that cannot be read is reported, under its key.
            records::trigger(row);
            self.store.unreadable.lock().push(records::row_id(row));
        }
        Ok(())
    }
}

fn read_due_row(found: Row<'_>, before: Option<&Due>) -> Option<Due> {
    let row: TriggerRecord = try_decode(found.text(1)).ok()?;
    let same_job = before.map(|before| &before.job).filter(|job| *job.key() == row.trigger.job);
    let job: JobRecord = same_job.cloned().or_else(|| decode(found.text(4), "jobs", &row.trigger.job))?;
    Some(Due { lane: LaneId(found.int(2)), row, job })
}

impl SqlStore {
    /// Moves the rows that could not be read out of the way of the others. Their records stay as they are.
    pub(in crate::store::sql) async fn put_off_unreadable(&self) -> Result<()> {
        let ids = std::mem::take(&mut *self.unreadable.lock());
        if ids.is_empty() {
            return Ok(());
        }
        let mut transaction = SqlTransaction::begin(self, Purpose::Complete).await?;
        let later = Moment::floor(transaction.now) + UNREADABLE_PAUSE;
        let rows = transaction.session()?.lock("triggers", "0", rows_by_id(ids), Lock::Skip).await?;
        let put_off =
            Query::update("{triggers t handle}", "due = :later").filter("t.due < :later").bind("later", later);
        transaction.run(put_off.at(rows.iter().map(|row| row.handle(0)))).await?;
        transaction.finish().await
    }
}
