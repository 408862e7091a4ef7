//! What a run is told, and what it may keep.

use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::rig::*;

#[tokio::test]
async fn a_run_knows_its_job_its_trigger_and_its_times() {
    let rig = Rig::with(|builder| builder.set("scheduler.instanceId", "north")).await;
    let tokyo = "Asia/Tokyo".parse().unwrap();
    rig.add(job("g/a").description("the job").data("takes", 15), every("t", 10).repeat_count(2).zone(tokyo)).await;
    rig.until(60).await;
    let contexts: Vec<_> = rig.site.calls("g/a").into_iter().map(|call| call.context).collect();
    let times = |it: &JobContext| {
        [it.previous_fire_time(), Some(it.scheduled_time()), Some(it.fire_time()), it.next_fire_time()]
            .map(|time| time.map(second_of))
    };
    assert_eq!(times(&contexts[0]), [None, Some(0), Some(0), Some(10)]);
    assert_eq!(times(&contexts[1]), [Some(0), Some(10), Some(15), Some(20)]);
    assert_eq!(times(&contexts[2]), [Some(10), Some(20), Some(30), None]);
    assert!(contexts.windows(2).all(|it| it[0].fence() < it[1].fence() && it[0].fire_id() != it[1].fire_id()));
    let context = &contexts[0];
    assert_eq!(context.job().options.description.as_deref(), Some("the job"));
    assert_eq!((context.trigger().key.as_str(), context.zone(), context.instance_id()), ("t", tokyo, "north"));
    assert_eq!((context.attempt(), context.recovering(), context.is_cancelled()), (1, false, false));
}

#[tokio::test]
async fn the_triggers_data_wins_over_the_jobs_and_a_fires_over_both() {
    let rig = Rig::of(job("a").durable(true).data("x", 1).data("y", 1), once("t", 0).data("y", 2)).await;
    rig.until(1).await;
    rig.run_now_with("a", JobData::from_iter([("x".into(), json!("${HOME}"))])).await.unwrap();
    rig.until(2).await;
    let data: Vec<_> = rig.site.calls("a").iter().map(|call| Value::from(call.context.data())).collect();
    assert_eq!(data, [json!({ "x": 1, "y": 2 }), json!({ "x": "${HOME}", "y": 1 })]);
    assert!(rig.site.calls("a")[0].context.get::<JobData>("x").unwrap_err().to_string().contains("`x`"));
}

async fn count(context: JobContext) -> anyhow::Result<()> {
    let count = context.get::<u32>("count")?.unwrap_or(0) + 1;
    context.put("count", count)?;
    context.sleep(secs(2)).await;
    Ok(context.set_result(count)?)
}

async fn results(rig: &Rig, job: &str) -> Vec<Value> {
    rig.entries(job).await.iter().map(|entry| entry.detail.result.clone().unwrap()).collect()
}

#[tokio::test]
async fn only_a_stateful_job_keeps_what_it_changes() {
    let rig = Rig::with(|builder| builder.target("count", count)).await;
    rig.add(JobDetail::new("stateful", "count").persist_job_data(true), every("stateful", 10).data("own", 1)).await;
    rig.add(JobDetail::new("plain", "count"), every("plain", 10)).await;
    rig.until(25).await;
    assert_eq!(results(&rig, "stateful").await, [1, 2, 3]);
    assert_eq!(results(&rig, "plain").await, [1, 1, 1]);
    assert_eq!(Value::from(rig.job("stateful").await.unwrap().unwrap().state.data.clone()), json!({ "count": 3 }));
}

#[tokio::test]
async fn an_edit_during_a_run_wins_over_what_the_run_stores() {
    let rig = Rig::with(|builder| builder.target("count", count)).await;
    let counter = |first: u32| JobDetail::new("a", "count").persist_job_data(true).data("count", first);
    rig.add(counter(0), every("t", 10)).await;
    rig.until(11).await;
    rig.upsert_job(counter(100)).await.unwrap();
    rig.until(23).await;
    rig.upsert_job(counter(100).description("the same value again")).await.unwrap();
    rig.until(35).await;
    assert_eq!(results(&rig, "a").await, [1, 2, 101, 102]);
}

#[derive(serde::Deserialize)]
struct Doubler {
    number: i64,
}

#[job]
impl Job for Doubler {
    async fn execute(&self, context: JobContext) -> anyhow::Result<()> {
        Ok(context.set_result(self.number * 2)?)
    }
}

#[tokio::test]
async fn a_job_class_is_made_afresh_from_the_data_of_each_run() {
    let rig =
        Rig::of(JobDetail::new("a", Target::class("Doubler")).durable(true).data("number", 1), once("x", 0)).await;
    rig.add_trigger(once("y", 1).data("number", 21).for_job("a")).await.unwrap();
    rig.until(1).await;
    assert_eq!(results(&rig, "a").await, [2, 42]);
}

#[tokio::test]
async fn the_scheduler_context_is_shared_by_runs_and_never_stored() {
    let site = Site::shared();
    let node = || site.node(|builder| builder.set("scheduler.context.region", "eu"));
    let first = node().await;
    first.schedule(job("a"), every("t", 10)).await.unwrap();
    site.until(10).await;
    site.calls("a")[0].context.scheduler_context().put("seen", 1);
    let later = site.calls("a").remove(1).context;
    assert_eq!(later.scheduler_context().update(|values| json!(values)), json!({ "region": "eu", "seen": 1 }));
    first.shutdown().await;
    assert_eq!(node().await.context().get::<u32>("seen").unwrap(), None);
}

#[tokio::test]
async fn a_run_can_use_its_scheduler() {
    let chain = |context: JobContext| async move {
        let next = second_of(context.scheduled_time()) * 2;
        context.scheduler().reschedule(&context.trigger().key, once("t", next)).await
    };
    let rig = Rig::with(|builder| builder.target("chain", chain)).await;
    rig.add(JobDetail::new("a", "chain"), once("t", 10)).await;
    rig.until(50).await;
    assert_eq!(rig.outcomes("a").await, [10, 20, 40].map(|slot| (slot, Outcome::Succeeded)));
}

#[tokio::test]
async fn each_run_logs_within_its_own_span() {
    let log = log();
    let rig = Rig::with(|builder| {
        builder
            .target("async", || async { tracing::info!("said by async") })
            .blocking_target("blocking", || tracing::info!("said by blocking"))
    })
    .await;
    for key in ["async", "blocking"] {
        rig.add(JobDetail::new(key, key), once(&format!("spans/{key}"), 0)).await;
        rig.site.clock.settle().await;
        let id = rig.entries(key).await[0].fire_id.unwrap();
        let line = log.line_with(&format!("said by {key}"));
        assert!(line.contains(&format!("run{{job={key} trigger=spans/{key} attempt=1 fire_id={id}}}")), "{line}");
    }
}
