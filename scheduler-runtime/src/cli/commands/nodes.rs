//! `nodes`: who is in the cluster.

use serde::Serialize;

use crate::Result;
use crate::cli::invocation::Connection;
use crate::cli::output::{BAD, DOUBTFUL, GOOD, Output, PLAIN};
use crate::model::Moment;
use crate::rules::liveness::is_responsive;
use crate::rules::wording::relative;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListedNode<'a> {
    instance_id: &'a str,
    application: &'a str,
    status: &'static str,
    revision: u32,
    /// How many runs it holds.
    running: usize,
    started: Moment,
    last_seen: Moment,
}

pub(super) async fn execute(store: &Connection, out: &mut Output) -> Result<()> {
    let scheduler = &store.scheduler;
    let (nodes, runs, now) = (scheduler.nodes().await?, scheduler.running().await?, scheduler.now().await?);
    let listed = nodes.iter().map(|node| {
        let (style, status) = match node {
            _ if node.dead => (BAD, "dead"),
            _ if !is_responsive(node, now) => (BAD, "silent"),
            _ if node.firing => (GOOD, "firing"),
            _ => (DOUBTFUL, "standby"),
        };
        let listed = ListedNode {
            instance_id: &node.instance_id,
            application: &node.application,
            status,
            revision: node.revision,
            running: runs.iter().filter(|run| run.node == node.incarnation).count(),
            started: node.started,
            last_seen: node.last_seen,
        };
        (style, listed)
    });
    if out.is_json {
        out.json(&listed.map(|(_, node)| node).collect::<Vec<_>>());
        return Ok(());
    }
    let rows = listed.map(|(style, node)| {
        [
            (PLAIN, node.instance_id.to_owned()),
            (style, node.status.to_owned()),
            (PLAIN, node.application.to_owned()),
            (PLAIN, node.revision.to_string()),
            (PLAIN, node.running.to_string()),
            (PLAIN, relative(node.started, now)),
            (PLAIN, relative(node.last_seen, now)),
        ]
    });
    out.table(Some(["NODE", "STATUS", "APPLICATION", "REVISION", "RUNNING", "STARTED", "SEEN"]), rows);
    Ok(())
}
