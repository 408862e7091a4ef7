//! In a cluster, an old node cannot undo a new one, and a rollback still gets through.

use std::sync::Arc;

use anyhow::{Context, Result};
use scheduler_runtime::model::Schedule;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::MemoryStore;
use scheduler_runtime::testing::TestClock;
use tokio::runtime::Runtime;

use crate::fixture::{Runs, START, job_a, seconds};

const OLD: u64 = 10;
const NEW: u64 = 20;

struct Cluster {
    clock: TestClock,
    store: Arc<MemoryStore>,
    runs: Runs,
    /// Keeps the nodes that can be killed, each in a runtime of its own.
    mortal: Vec<Runtime>,
}

impl Cluster {
    fn new() -> Self {
        let clock = TestClock::new(START);
        Self { store: Arc::new(MemoryStore::shared((&clock).into())), clock, runs: Runs::default(), mortal: Vec::new() }
    }

    fn builder(&self, name: &str, rate: u64) -> scheduler_runtime::SchedulerBuilder {
        let builder = self.runs.builder(&self.clock).store(self.store.clone()).set("scheduler.instanceId", name);
        builder.config_text(job_a(&format!("fixedRate: {rate}s")))
    }

    async fn start(&self, name: &str, rate: u64) -> Result<Scheduler> {
        let scheduler = self.builder(name, rate).build().await?;
        scheduler.start().await?;
        self.clock.advance(seconds(2)).await;
        Ok(scheduler)
    }

    async fn start_mortal(&mut self, name: &str, rate: u64) -> Result<()> {
        let (runtime, builder) = (
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?,
            self.builder(name, rate),
        );
        runtime.spawn(async { builder.build().await?.start().await }).await??;
        self.mortal.push(runtime);
        self.clock.advance(seconds(2)).await;
        Ok(())
    }

    async fn kill(&mut self) -> Result<()> {
        let mortal = std::mem::take(&mut self.mortal);
        Ok(tokio::task::spawn_blocking(|| drop(mortal)).await?)
    }
}

async fn rate_in_force(scheduler: &Scheduler) -> Result<u64> {
    match scheduler.trigger("a").await?.context("no trigger")?.trigger.schedule {
        Schedule::FixedRate(rate) => Ok(rate.as_secs()),
        _ => anyhow::bail!("not a rate"),
    }
}

#[tokio::test]
async fn the_store_advances_at_once_and_goes_back_when_the_new_node_leaves() -> Result<()> {
    let cluster = Cluster::new();
    let (old, new) = (cluster.start("old", OLD).await?, cluster.start("new", NEW).await?);
    assert_eq!(rate_in_force(&old).await?, NEW);
    let outranked = old.health().await.config.outranked.context("it should be outranked")?;
    assert_eq!((outranked.by.as_str(), outranked.revision), ("new", 2));

    old.shutdown().await;
    let restarted = cluster.start("old", OLD).await?;
    restarted.reload().await?;
    assert_eq!((rate_in_force(&new).await?, restarted.config_status().revision), (NEW, 1));

    new.shutdown().await;
    cluster.clock.advance(seconds(2)).await;
    assert_eq!((rate_in_force(&restarted).await?, restarted.config_status().outranked), (OLD, None));
    Ok(())
}

#[tokio::test]
async fn a_dead_node_holds_its_revision_for_five_minutes() -> Result<()> {
    let mut cluster = Cluster::new();
    let old = cluster.start("old", OLD).await?;
    cluster.start_mortal("new", NEW).await?;
    cluster.kill().await?;
    cluster.clock.advance(seconds(60)).await;
    // It does not find itself alone.
    cluster.start("another old", OLD).await?;
    cluster.clock.advance(seconds(230)).await;
    assert_eq!(rate_in_force(&old).await?, NEW);
    cluster.clock.advance(seconds(10)).await;
    assert_eq!(rate_in_force(&old).await?, OLD);
    Ok(())
}

#[tokio::test]
async fn a_starting_node_claims_nothing_until_it_knows_that_it_is_alone() -> Result<()> {
    let mut cluster = Cluster::new();
    cluster.start("first", OLD).await?.shutdown().await;
    cluster.start_mortal("new", 1).await?;
    cluster.kill().await?;
    cluster.clock.advance(seconds(1)).await;
    let runs_before = cluster.runs.slots("a").len();

    let (old, twin) = (cluster.start("old", OLD).await?, cluster.start("twin", OLD).await?);
    cluster.clock.advance(seconds(8)).await;
    assert_eq!((rate_in_force(&old).await?, cluster.runs.slots("a").len()), (1, runs_before));
    cluster.clock.advance(seconds(5)).await;
    assert_eq!(rate_in_force(&twin).await?, OLD);
    assert!(cluster.runs.slots("a").len() > runs_before);
    Ok(())
}

#[tokio::test]
async fn a_new_node_that_comes_and_goes_between_two_check_ins_is_rolled_back() -> Result<()> {
    let cluster = Cluster::new();
    let old = cluster.start("old", OLD).await?;
    cluster.builder("new", NEW).build().await?.shutdown().await;
    assert_eq!(rate_in_force(&old).await?, NEW);
    cluster.clock.advance(seconds(6)).await;
    assert_eq!(rate_in_force(&old).await?, OLD);
    Ok(())
}

#[tokio::test]
async fn two_applications_retire_only_their_own_jobs() -> Result<()> {
    let cluster = Cluster::new();
    let billing = cluster.start("billing", OLD).await?;
    let other =
        |yaml: &str| cluster.builder("other", OLD).set("scheduler.application", "other").config_text(yaml).build();
    let error = other(&job_a("fixedRate: 1s")).await.expect_err("the key is taken").to_string();
    assert!(error.contains("the job `a` belongs to"), "{error}");

    let standing_by = other("jobDetails: { b: { targetMethod: note, fixedRate: 1s } }").await?;
    cluster.clock.advance(seconds(10)).await;
    assert_eq!((cluster.runs.slots("a"), cluster.runs.slots("b")), (vec![0, 10], vec![]));
    assert!(billing.config_status().in_force && standing_by.config_status().in_force);
    Ok(())
}

#[tokio::test]
async fn a_node_that_lacks_a_jobs_value_leaves_the_job_to_others() -> Result<()> {
    let cluster = Cluster::new();
    cluster.start("old", OLD).await?;
    let file = job_a("fixedRate: 1h, jobData: { key: '${new.key}', other: '$${plain} ${unset:default}' }");
    let new = cluster.builder("new", NEW).config_text(file + "properties: { new.key: k }").build().await?;
    new.run_now("a").await?;
    cluster.clock.advance(seconds(5)).await;
    new.start().await?;
    cluster.clock.advance(seconds(1)).await;

    let history = new.history(&HistoryQuery::default()).await?;
    let runs: Vec<_> = history.iter().map(|row| (row.instance_id.as_str(), row.outcome)).collect();
    assert_eq!(runs, [("new", Outcome::Succeeded), ("old", Outcome::Succeeded)]);
    Ok(())
}

#[tokio::test]
async fn an_old_program_that_reads_the_new_file_leaves_the_new_programs_jobs() -> Result<()> {
    let cluster = Cluster::new();
    let is_retired = async |scheduler: &Scheduler| {
        anyhow::Ok(scheduler.job("annotated").await?.context("no job")?.state.retired.is_some())
    };
    cluster.start("old", OLD).await?;
    let new = cluster.builder("new", NEW).annotations(true).build().await?;
    let old = cluster.start("old with the new file", NEW).await?;
    cluster.clock.advance(seconds(10)).await;
    assert!(!is_retired(&old).await?);
    assert_eq!(old.config_status().outranked.context("it should be outranked")?.by, "new");

    // The outranked revision has kept its number, and is the one that a rollback goes to.
    let newer = cluster.builder("newer", 30).annotations(true).build().await?;
    assert_eq!([&new, &old, &newer].map(|node| node.config_status().revision), [2, 3, 4]);
    new.shutdown().await;
    newer.shutdown().await;
    cluster.clock.advance(seconds(2)).await;
    assert_eq!((is_retired(&old).await?, rate_in_force(&old).await?), (true, NEW));
    Ok(())
}
