//! What firing asks of the server, by its own count of commands.

use std::collections::{BTreeMap, BTreeSet};

use scheduler_runtime::Result;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::TriggerOrder;
use scheduler_runtime::testing::TestClock;

use super::rig::{Notes, batch, configure, key, once_now, send};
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
async fn a_job_with_many_triggers_is_shown_and_explained_without_holding_up_the_server() -> Result<()> {
    const EACH: i64 = 3000;
    let server = Server::redis();
    let scheduler = Notes::default().builder(&server).build().await?;
    for (job, last) in [("sooner", 1 << 42), ("later", 1 << 43)] {
        let trigger = |index| Trigger::new(format!("{job}/{index}"), Schedule::at(Moment::from_millis(last - index)));
        let with_job = Batch::new().add_job(JobDetail::new(job, "note").durable(true));
        scheduler.apply((0..EACH).fold(with_job, |all, index| all.add_trigger(trigger(index).for_job(job)))).await?;
    }
    let first_of = async |job: &str| {
        let query = TriggerQuery { job: Some(job.into()), order: TriggerOrder::Due, limit: 2, ..Default::default() };
        Result::<Vec<_>>::Ok(scheduler.triggers(&query).await?.iter().map(|row| row.key().clone()).collect())
    };
    let sent = || send::<redis::InfoDict>(&server, &["INFO", "stats"]).get::<i64>("total_net_output_bytes");
    let before = sent().expect("a count");
    assert_eq!(first_of("sooner").await?, ["sooner/2999", "sooner/2998"]);
    let bytes = sent().expect("a count") - before;
    assert!(bytes < 50 * EACH, "{bytes} bytes");
    assert_eq!(first_of("later").await?, ["later/2999", "later/2998"]);

    // The log takes every command, those within scripts included, and names where each came from.
    configure(&server, "slowlog-max-len", "100000");
    configure(&server, "slowlog-log-slower-than", "0");
    let why = scheduler.why("later", None).await?;
    assert_eq!((why.findings.len() + why.omitted, why.findings[0].trigger.clone()), (3000, Some("later/2999".into())));
    type Logged = (u64, u64, u64, Vec<Vec<u8>>, String, String);
    let log: Vec<Logged> = send(&server, &["SLOWLOG", "GET", "-1"]);
    let reads_rows = |words: &[Vec<u8>]| words.starts_with(&[b"HMGET".into(), key("rows").into()]);
    let readers: Vec<_> = log.iter().filter(|entry| reads_rows(&entry.3)).map(|entry| &entry.4).collect();
    assert!(readers.len() > 1 && readers.iter().all(|from| from.starts_with("127.0.0.1:")), "{readers:?}");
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
