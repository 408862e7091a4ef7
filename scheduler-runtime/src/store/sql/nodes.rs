//! The members of the cluster.
//!
//! A claim holds its node's row of `permits`, which a burial deletes. Check-ins write elsewhere, so neither waits for them.

use async_trait::async_trait;

use super::SqlStore;
use super::codec::decode;
use super::runs::Runs;
use super::session::Session;
use super::statement::Kind::{Int, Text};
use super::statement::{Batch, Lock, Query, Row};
use crate::model::Moment;
use crate::model::stored::{Incarnation, NodeRecord, NodeWrite};
use crate::store::Roll;
use crate::{Error, ErrorKind, Result};

/// Something to hold until the transaction has ended.
pub(super) type Guard = Option<std::fs::File>;

/// How nodes check in, and how the loss of one's connection is seen.
#[async_trait]
pub(super) trait Attendance: Send + Sync {
    async fn check_in(&self, store: &SqlStore, node: Incarnation) -> Result<Roll>;

    /// Every node, as it was last seen.
    async fn nodes(&self, session: &mut Session) -> Result<Vec<NodeRecord>>;

    /// Holds off check-ins, so that one who then reads the nodes may bury `node` on the strength of what it read.
    async fn hold_still(&self, session: &mut Session, node: Incarnation) -> Result<Guard> {
        session.run(of(node, Query::select("1", "{nodes t key}")).lock(Lock::Update)).await.map(|_| None)
    }

    /// Clears away after a node whose removal has been committed.
    async fn forget(&self, _salt: i64, _node: Incarnation) {}

    /// Gives up what showed that this process's nodes were there.
    async fn close(&self);
}

pub(super) fn lease_lost() -> Error {
    Error::new(ErrorKind::LeaseLost, "this node has been declared dead")
}

/// Narrows `query` to the rows of one node.
pub(super) fn of(node: Incarnation, query: Query) -> Query {
    query.filter("t.node = :node AND t.{ours}").bind("node", node.0)
}

/// Every node. `disconnected` is an integer expression about the row `t`.
pub(super) async fn read(session: &mut Session, disconnected: &str) -> Result<Vec<NodeRecord>> {
    let columns = format!("t.node, t.last_seen, t.dead, {disconnected}, t.record");
    let rows = session.run(Query::select(columns, "{nodes t key}").filter("t.{ours}").tail("ORDER BY t.node")).await?;
    let node = |row: Row<'_>| {
        let described = decode(row.text(4), "nodes", row.int(0))?;
        Some(NodeRecord { last_seen: row.moment(1), dead: row.flag(2), disconnected: row.flag(3), ..described })
    };
    Ok(rows.iter().filter_map(node).collect())
}

/// Makes the writes, and returns what to hold until they are committed.
pub(super) async fn write(
    store: &SqlStore,
    session: &mut Session,
    writes: &[NodeWrite],
    now: Moment,
) -> Result<Vec<Guard>> {
    let mut guards = Vec::new();
    for write in writes {
        match write {
            NodeWrite::Join(node) => {
                remove(session, node.incarnation).await?;
                let mut row = Batch::new(&[("node", Int), ("last_seen", Int), ("record", Text)]);
                row.add(node.incarnation.0).add(now).record(node)?;
                session.run(Query::insert("nodes", row)).await?;
                session.run(Query::insert("permits", Batch::of("node", Int, [node.incarnation.0]))).await?;
            }
            NodeWrite::Describe(node) => {
                let mut row = Batch::new(&[("record", Text)]);
                row.record(node)?;
                session
                    .run(of(node.incarnation, Query::update("{nodes t key}", "record = b.record")).each(row))
                    .await?;
            }
            &NodeWrite::Bury { node, last_seen } => {
                session.run(of(node, Query::delete("{permits t key}"))).await?;
                guards.push(store.attendance.hold_still(session, node).await?);
                let nodes = store.attendance.nodes(session).await?;
                if !nodes.iter().any(|it| it.incarnation == node && !it.dead && it.last_seen == last_seen) {
                    return Err(Error::new(ErrorKind::Contended, "the node has checked in, or another has buried it"));
                }
                let bury = Query::update("{nodes t key}", "dead = 1, last_seen = :last_seen");
                session.run(of(node, bury).bind("last_seen", last_seen)).await?;
            }
            &NodeWrite::Inherit { from, to } => Runs { session, known: &store.parcels }.inherit(from, to).await?,
            NodeWrite::Remove(node) => remove(session, *node).await?,
        }
    }
    Ok(guards)
}

async fn remove(session: &mut Session, node: Incarnation) -> Result<()> {
    session.run(of(node, Query::delete("{permits t key}"))).await?;
    session.run(of(node, Query::delete("{nodes t key}"))).await.map(drop)
}
