//! Deleting history that is too old or too much, a bounded step at a time.

use std::sync::atomic::Ordering;

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::SqlStore;
use super::dialect::Dialect;
use super::session::Session;
use super::statement::{Batch, Kind, Lock, Query};
use super::transaction::SqlTransaction;
use crate::Result;
use crate::model::{HistorySettings, Moment};
use crate::store::{Activity, Purpose, Transaction};

/// How many entries one step looks at.
const STEP: usize = 2000;
/// How many entries of the index one step may walk to find the surplus of triggers.
const WALK: usize = 32 * STEP;
/// After how many runs the rows that they left dead are worth clearing away.
const CHURN: u64 = 50_000;

impl SqlStore {
    pub(super) async fn prune_history(&self, policy: &HistorySettings) -> Result<bool> {
        let mut transaction = SqlTransaction::begin(self, Purpose::Complete).await?;
        let now = Moment::floor(transaction.now());
        let session = transaction.session()?;
        let state = Query::select("t.seen, t.cap", "{pruning t}").filter("t.cluster = {cluster}").lock(Lock::Skip);
        // Otherwise another node is at it.
        let Some(before) = session.run(state).await?.first().map(|row| (row.int(0), row.int(1))) else {
            return Ok(false);
        };
        let (mut seen, mut stored_cap) = before;
        // Only a change of this process's own setting counts, or nodes that disagree would start over for ever.
        let cap = policy.runs_per_trigger;
        if *self.cap.lock() != Some(cap) {
            seen = if i64::from(cap) < stored_cap { 0 } else { seen };
            stored_cap = cap.into();
        }
        let counts = Query::delete("{counts t key}").filter("t.cluster = {cluster} AND t.minute < :horizon");
        let oldest = Query::select("t.minute", "{counts t key}")
            .filter("t.cluster = {cluster}")
            .tail("ORDER BY t.minute LIMIT 1");
        if session.run(oldest).await?.first().is_some_and(|row| row.moment(0) < now - Activity::KEPT) {
            session.run(counts.bind("horizon", now - Activity::KEPT)).await?;
        }
        let more_expired = delete_expired(session, now - policy.retention).await?;
        let more_surplus = delete_surplus(session, &mut seen, cap as usize).await?;
        if (seen, stored_cap) != before {
            let update = Query::update("{pruning t}", "seen = :seen, cap = :cap").filter("t.cluster = {cluster}");
            session.run(update.bind("seen", seen).bind("cap", stored_cap)).await?;
        }
        transaction.runs()?.prune_interrupts().await?;
        transaction.finish().await?;
        *self.cap.lock() = Some(cap);
        Ok(more_expired || more_surplus)
    }

    /// Each fire leaves dead rows in PostgreSQL, which claims must step over. Autovacuum comes once a minute at best.
    pub(super) async fn vacuum(&self) -> Result<()> {
        if self.names.dialect == Dialect::Postgres && self.churn.load(Ordering::Relaxed) >= CHURN {
            self.churn.store(0, Ordering::Relaxed);
            // For a role that does not own the tables, this does nothing.
            let vacuum =
                Query::script("VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON) {runs}, {triggers}, {leftovers}, {interrupts}");
            self.editing.get().await?.run(vacuum).await?;
        }
        Ok(())
    }
}

fn oldest(columns: &str, limit: usize) -> Query {
    Query::select(columns, "{history t order}")
        .filter("t.cluster = {cluster}")
        .tail("ORDER BY t.id LIMIT :limit")
        .bind("limit", limit)
}

/// Entries end in nearly the order of their ids, so those that have expired are at the front.
async fn delete_expired(session: &mut Session, horizon: Moment) -> Result<bool> {
    const GLANCE: usize = 32;
    if session.run(oldest("t.ended", GLANCE)).await?.iter().all(|row| row.moment(0) >= horizon) {
        return Ok(false);
    }
    let front = session.run(oldest("t.{handle}, t.ended", STEP)).await?;
    let expired: Vec<_> = front.iter().filter(|row| row.moment(1) < horizon).map(|row| row.handle(0)).collect();
    let more = expired.len() > STEP / 2;
    session.run(Query::delete("{history t handle}").at(expired)).await?;
    Ok(more)
}

/// Holds to `cap` entries the triggers that have had one since the entry `seen`, and moves that on.
///
/// Finding a trigger's surplus means walking past all that it keeps. When too many triggers are busy for that, a random
/// share of the new entries is followed up, so each trigger is trimmed a little later and by a little more.
async fn delete_surplus(session: &mut Session, seen: &mut i64, cap: usize) -> Result<bool> {
    let fresh = session.run(oldest("t.id, t.trigger_key", STEP).filter("t.id > :seen").bind("seen", *seen)).await?;
    let Some(last) = fresh.iter().next_back().map(|row| row.int(0)) else { return Ok(false) };
    let mut lots = HashMap::<&str, u64>::new();
    for row in fresh.iter() {
        let lot = xxh3_64(&row.int(0).to_le_bytes());
        lots.entry(row.text(1)).and_modify(|lowest| *lowest = lot.min(*lowest)).or_insert(lot);
    }
    let mut triggers: Vec<_> = lots.into_iter().collect();
    triggers.sort_unstable_by_key(|(_, lot)| *lot);
    triggers.truncate((WALK / cap.max(1)).max(1));
    let most = (4 * STEP / triggers.len()).max(1);
    let surplus = Query::select("t.{handle}, t.trigger_key", "{history t trigger}")
        .filter("t.trigger_key = b.trigger_key AND t.{ours}")
        .tail("ORDER BY t.id DESC LIMIT :most OFFSET :cap")
        .each(Batch::of("trigger_key", Kind::Text, triggers.iter().map(|(key, _)| *key)));
    let surplus = session.run(surplus.bind("most", most).bind("cap", cap)).await?;
    session.run(Query::delete("{history t handle}").at(surplus.iter().map(|row| row.handle(0)))).await?;
    let keys: Vec<_> = surplus.iter().map(|row| row.text(1)).collect();
    if keys.chunk_by(|a, b| a == b).any(|of_one| of_one.len() == most) {
        return Ok(true);
    }
    *seen = last;
    Ok(fresh.len() == STEP)
}
