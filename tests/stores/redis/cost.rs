//! What firing asks of the server, by its own count of commands.

use std::collections::{BTreeMap, BTreeSet};

use scheduler_runtime::Result;
use scheduler_runtime::prelude::*;
use scheduler_runtime::testing::TestClock;

use super::rig::{Notes, batch, once_now, send};
use crate::servers::Server;

fn commands_run(server: &Server) -> u64 {
    send::<redis::InfoDict>(server, &["INFO", "stats"]).get("total_commands_processed").expect("a count")
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn fires_share_commands_whatever_else_is_stored() -> Result<()> {
    const FIRES: usize = 4000;
    let (server, notes, clock) = (Server::redis(), Notes::default(), TestClock::new(Moment::from_millis(0)));
    let builder = || notes.builder(&server).clock(&clock);
    let elsewhere = builder().target("elsewhere", async || {}).build().await?;
    let each = |group: &'static str| (0..FIRES).map(move |index| format!("{group}/{index}"));
    let idle = each("idle")
        .map(|key| (JobDetail::new(&key, "note"), Trigger::new(&key, Schedule::at(Moment::from_millis(1 << 40)))));
    let unclaimable =
        each("theirs").map(|key| (JobDetail::new(&key, "elsewhere"), Trigger::new(&key, Schedule::now())));
    elsewhere.apply(batch(idle.chain(unclaimable).chain(each("paused").map(|key| once_now(&key))))).await?;
    elsewhere.pause(Selection::JobGroup("paused".into())).await?;

    let scheduler = builder().build().await?;
    scheduler.apply(batch(each("due").map(|key| once_now(&key)))).await?;
    let before = commands_run(&server);
    scheduler.start().await?;
    clock.settle().await;
    let commands = commands_run(&server) - before;
    assert_eq!(notes.all().len(), FIRES);
    assert!(commands < FIRES as u64 / 2, "{commands} commands, those within scripts included");
    scheduler.shutdown().await;
    Ok(())
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn three_nodes_share_a_burst_and_run_each_job_once() -> Result<()> {
    const FIRES: usize = 6000;
    let (server, notes) = (Server::redis(), Notes::default());
    let mut nodes = Vec::new();
    for name in ["a", "b", "c"] {
        let builder = notes.builder(&server).set("scheduler.instanceId", name).set("scheduler.maxConcurrentJobs", 50);
        let node = builder.set("scheduler.jobStore.misfireThreshold", "1h").build().await?;
        node.start().await?;
        nodes.push(node);
    }
    nodes[0].apply(batch((0..FIRES).map(|index| once_now(&index.to_string())))).await?;
    notes.reach(FIRES).await;
    for node in nodes {
        node.shutdown().await;
    }
    let (all, mut shares) = (notes.all(), BTreeMap::<_, usize>::new());
    assert_eq!((all.len(), all.iter().map(|note| &note.job).collect::<BTreeSet<_>>().len()), (FIRES, FIRES));
    all.iter().for_each(|note| *shares.entry(&note.node).or_default() += 1);
    assert!(shares.values().all(|&share| share < FIRES * 6 / 10), "{shares:?}");
    Ok(())
}
