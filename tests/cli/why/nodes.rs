//! Answers that depend on who is in the cluster, as an onlooker gets them.

use anyhow::Result;
use scheduler_runtime::Answer;
use scheduler_runtime::prelude::*;

use super::{Scene, builder, cluster, today};

const SOON: &str = "jobDetails: { a: { targetMethod: works, cron: '0 1/1 * * * ?' } }";
const ANOTHER: &str = "jobDetails: { b: { targetMethod: works } }";

#[tokio::test]
async fn standby_then_no_scheduler() -> Result<()> {
    let (clock, store) = cluster();
    let node = Scene::of(&clock, builder(&clock, SOON).store(store.clone())).await?;
    let onlooker = Scene { scheduler: builder(&clock, SOON).store(store).connect().await?, clock };
    node.scheduler.standby().await;
    node.until("00:01:30").await;
    onlooker.says(Some("00:01:00"), Answer::Standby, &["is due, but", "in standby"]).await?;
    node.says(None, Answer::Standby, &[]).await?;
    node.scheduler.shutdown().await;
    onlooker.says(Some("00:01:00"), Answer::NoScheduler, &["no scheduler of the application"]).await?;
    onlooker.says(None, Answer::NoScheduler, &[]).await.map(drop)
}

#[tokio::test]
async fn no_live_node_has_the_target() -> Result<()> {
    let (clock, store) = cluster();
    let node = Scene::of(&clock, builder(&clock, ANOTHER).store(store.clone())).await?;
    let onlooker = Scene { scheduler: builder(&clock, ANOTHER).store(store.clone()).connect().await?, clock };
    onlooker
        .scheduler
        .schedule(JobDetail::new("a", "newer"), Trigger::new("a", Schedule::at(today("00:01:00"))))
        .await?;
    node.until("00:00:10").await;
    onlooker.says(None, Answer::NoTarget, &["is to come, but", "`newer`"]).await?;

    let newer = builder(&node.clock, ANOTHER).store(store).target("newer", || async {});
    let _newer = Scene::of(&node.clock, newer).await?;
    node.until("00:00:20").await;
    onlooker.says(None, Answer::Scheduled, &[]).await?;
    node.until("00:01:10").await;
    assert!(onlooker.scheduler.nodes().await?.iter().all(|node| node.lacks.is_empty()));
    Ok(())
}

#[tokio::test]
async fn a_missing_value_stops_only_the_job_that_needs_it() -> Result<()> {
    let (clock, store) = cluster();
    let yaml = "jobDetails:\n  b: { targetMethod: works, cron: '0 0 1 * * ?' }\n";
    let old = Scene::of(&clock, builder(&clock, yaml).store(store.clone())).await?;
    let added = "  a: { targetMethod: works, cron: '0 0 1 * * ?', jobData: { key: '${key}' } }\nproperties: { key: k }";
    let _standing_by = builder(&clock, &format!("{yaml}{added}")).store(store).build().await?;
    old.until("00:00:10").await;
    old.says(None, Answer::NoTarget, &["1 node in standby"]).await?;
    assert_eq!(old.scheduler.why("b", None).await?.answer(), Answer::Scheduled);
    Ok(())
}

#[tokio::test]
async fn retired() -> Result<()> {
    let (clock, store) = cluster();
    let old = Scene::of(&clock, builder(&clock, SOON).store(store.clone())).await?;
    old.until("00:01:30").await;
    old.scheduler.shutdown().await;
    let new = Scene::of(&clock, builder(&clock, ANOTHER).store(store)).await?;
    new.until("00:02:30").await;
    for at in [Some("00:02:00"), None] {
        new.says(at, Answer::Retired, &["retired on Tue 2030-01-01 00:01:30", "its application no longer declares it"])
            .await?;
    }
    new.says(Some("00:01:00"), Answer::Ran, &[]).await.map(drop)
}
