//! Scheduling, editing and listing through the API.

use scheduler_runtime::ErrorKind;
use scheduler_runtime::model::Reason;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::TriggerOrder;

use crate::rig::*;

#[tokio::test]
async fn mistakes_are_refused_by_kind() {
    let rig = Rig::of(job("a"), every("t", 10)).await;
    let refusals = [
        (rig.schedule(job("a"), every("u", 10)).await, ErrorKind::Clash),
        (rig.schedule(job("b"), every("t", 10)).await, ErrorKind::Clash),
        (rig.schedule(JobDetail::new("b", "wrok"), every("u", 10)).await, ErrorKind::Invalid),
        (rig.schedule(job("b"), every("u", 0)).await, ErrorKind::Invalid),
        (rig.schedule(job("b"), cron("u", "0 0 0 1 1 ? 2020")).await, ErrorKind::Invalid),
        (rig.schedule(job("b"), every("u", 10).calendar("none")).await, ErrorKind::NotFound),
        (rig.add_job(job("b")).await, ErrorKind::Invalid),
        (rig.add_trigger(every("u", 10).for_job("b")).await, ErrorKind::NotFound),
        (rig.reschedule("u", every("u", 10)).await, ErrorKind::NotFound),
        (rig.run_now("b").await.map(drop), ErrorKind::NotFound),
    ];
    for (index, (result, kind)) in refusals.into_iter().enumerate() {
        assert_eq!(result.map_err(|error| error.kind()), Err(kind), "refusal {index}");
    }
    let census = rig.census().await.unwrap();
    assert_eq!((census.jobs, census.triggers), (1, 1));
}

#[tokio::test]
async fn a_batch_is_all_or_nothing() {
    let rig = Rig::of(job("old"), every("old", 10).start_time(at(10))).await;
    let batch = Batch::new().delete_job("old").schedule(job("new"), once("new", 15)).run_now("new");
    let mut events = rig.events();
    assert!(rig.apply(batch.clone().run_now("nobody")).await.is_err());
    assert_eq!(kinds(&mut events), []);
    rig.until(10).await;
    let applied = rig.apply(batch).await.unwrap();
    assert_eq!((applied.deleted, applied.fires.len()), (1, 1));
    rig.until(30).await;
    assert_eq!((rig.starts("old"), rig.starts("new")), (vec![10], vec![10, 15]));
}

#[tokio::test]
async fn an_upsert_moves_the_next_fire_only_for_a_new_schedule_and_fires_nothing() {
    let rig = Rig::of(job("a"), every("t", 100)).await;
    rig.until(30).await;
    rig.upsert(job("a").data("x", 1), every("t", 100).priority(9).data("y", 2)).await.unwrap();
    rig.until(130).await;
    rig.upsert_trigger(cron("t", "0 * * * * ?").for_job("a")).await.unwrap();
    rig.until(240).await;
    assert_eq!(rig.starts("a"), [0, 100, 180, 240]);
    assert_eq!(rig.site.calls("a")[1].context.data().len(), 2);
}

#[tokio::test]
async fn a_slot_that_is_due_stays_owed_when_the_schedule_changes() {
    let rig = Rig::of(job("a").data("takes", 25), every("t", 20)).await;
    rig.until(22).await;
    rig.upsert_trigger(cron("t", "0 * * * * ?").for_job("a")).await.unwrap();
    rig.until(60).await;
    assert_eq!((rig.slots("a"), rig.starts("a")), (vec![0, 20, 60], vec![0, 25, 60]));
}

#[tokio::test]
async fn rescheduling_begins_afresh_and_may_rename() {
    let rig = Rig::of(job("a"), every("t", 100)).await;
    rig.until(30).await;
    rig.reschedule("t", every("u", 50)).await.unwrap();
    rig.until(130).await;
    assert_eq!(rig.starts("a"), [0, 30, 80, 130]);
    assert_eq!(rig.trigger("t").await.unwrap(), None);
}

#[tokio::test]
async fn only_a_durable_job_outlasts_its_triggers() {
    let rig = Rig::start().await;
    for (key, durable) in [("kept", true), ("gone", false)] {
        rig.add(job(key).durable(durable), every(&format!("{key}/2"), HOUR)).await;
        rig.add_trigger(once(key, 0)).await.unwrap();
        rig.site.clock.advance(secs(1)).await;
        assert!(rig.job(key).await.unwrap().is_some() && rig.trigger(key).await.unwrap().is_none());
        assert!(rig.unschedule(format!("{key}/2")).await.unwrap());
        assert_eq!(rig.job(key).await.unwrap().is_some(), durable);
    }
    assert!(!rig.unschedule("kept/2").await.unwrap());
}

#[tokio::test]
async fn a_deleted_job_finishes_its_run_which_still_blocks_a_namesake() {
    let rig = Rig::of(job("a").data("takes", 30), every("t", 10)).await;
    rig.until(25).await;
    assert!(rig.delete_job("a").await.unwrap());
    assert!(!rig.delete_job("a").await.unwrap());
    assert_eq!(rig.unrun("a", Outcome::Skipped).await, [(10, 2, Reason::Removed)]);
    rig.add(job("a"), once("u", 26)).await;
    rig.until(100).await;
    assert_eq!(rig.starts("a"), [0, 30]);
}

#[tokio::test]
async fn run_now_takes_its_turn_and_a_rerun_repeats_the_slot() {
    let rig = Rig::of(job("a").durable(true).data("takes", 10), once("t", 0)).await;
    rig.until(1).await;
    let fires = rig.run_now("a").await.unwrap();
    rig.until(30).await;
    let first = rig.entries("a").await.remove(0);
    assert_eq!(rig.rerun(&first).await.unwrap(), [first.fire_id.unwrap()]);
    rig.until(50).await;
    assert_eq!((rig.slots("a"), rig.starts("a")), (vec![0, 1, 0], vec![0, 10, 30]));
    let calls = rig.site.calls("a");
    assert_eq!((calls[1].context.fire_id(), calls[2].context.attempt()), (fires[0], 2));
}

#[tokio::test]
async fn the_api_cannot_change_what_is_declared_but_can_run_it() {
    let rig = Rig::with(|builder| builder.config_text("jobDetails: { a: { targetMethod: work, at: now } }")).await;
    let refusals = [
        rig.upsert_job(job("a").durable(true)).await,
        rig.upsert_trigger(every("a", 10)).await,
        rig.delete_job("a").await.map(drop),
        rig.unschedule("a").await.map(drop),
    ];
    assert_eq!(refusals.map(|result| result.unwrap_err().kind()), [ErrorKind::Clash; 4]);
    rig.add_trigger(once("extra", 5).for_job("a")).await.unwrap();
    rig.until(10).await;
    assert_eq!(rig.starts("a"), [0, 5]);
}

#[tokio::test]
async fn queries_are_paged_and_filtered() {
    let rig = Rig::start().await;
    let keys: Vec<_> =
        (0..25).map(|number| format!("{}/Job{number:02}", if number < 20 { "a" } else { "b" })).collect();
    let add = |batch: Batch, (key, due): (&String, i64)| batch.schedule(job(key), once(key, 100 - due));
    rig.apply(keys.iter().zip(0..).fold(Batch::new(), add)).await.unwrap();

    let mut jobs = JobQuery { limit: 10, ..JobQuery::default() };
    let mut triggers = TriggerQuery { limit: 10, ..TriggerQuery::default() };
    for expected in keys.chunks(10) {
        let (job_page, trigger_page) = (rig.jobs(&jobs).await.unwrap(), rig.triggers(&triggers).await.unwrap());
        assert_eq!(job_page.iter().map(|job| job.key().as_str()).collect::<Vec<_>>(), expected);
        assert_eq!(trigger_page.iter().map(|row| row.key().as_str()).collect::<Vec<_>>(), expected);
        (jobs.after, triggers.after) = (expected.last().map(Key::from), trigger_page.last().map(|row| row.id()));
    }
    assert!(rig.jobs(&jobs).await.unwrap().is_empty());

    let filtered = JobQuery { group: Some("a".into()), search: Some("job1".into()), ..JobQuery::default() };
    assert_eq!(rig.jobs(&filtered).await.unwrap().len(), 10);
    let soonest = TriggerQuery { order: TriggerOrder::Due, limit: 1, ..TriggerQuery::default() };
    assert_eq!(*rig.triggers(&soonest).await.unwrap()[0].key(), "b/Job24");
}

#[tokio::test]
async fn a_fixed_delay_that_moves_to_another_job_during_a_run_goes_on() {
    let trigger = Trigger::new("t", Schedule::FixedDelay(secs(10)));
    let rig = Rig::of(job("old").data("takes", 5), trigger.clone()).await;
    rig.until(2).await;
    rig.upsert(job("new"), trigger).await.unwrap();
    rig.until(30).await;
    assert_eq!((rig.starts("old"), rig.starts("new")), (vec![0], vec![12, 22]));
}
