//! Triggers that fire `after` other jobs.

use scheduler_runtime::ErrorKind;
use scheduler_runtime::model::Reason;
use scheduler_runtime::prelude::*;

use crate::rig::*;

fn after(key: &str, jobs: &[&str], when: Condition) -> Trigger {
    Trigger::new(key, Schedule::after(jobs.iter().copied(), when))
}

#[tokio::test]
async fn a_fan_in_fires_once_for_each_full_set_and_sees_the_results() {
    let rig = Rig::of(job("often").data("result", 7), every("often", 10).start_time(at(1))).await;
    rig.add(job("seldom").data("takes", 5).data("result", "done"), every("seldom", 30)).await;
    rig.add(job("join"), after("join", &["often", "seldom"], Condition::Success)).await;
    rig.until(70).await;
    assert_eq!(rig.starts("join"), [5, 35, 65]);
    let context = &rig.site.calls("join")[1].context;
    assert_eq!(context.result_of("often").unwrap(), Some(7));
    assert_eq!(context.result_of("seldom").unwrap(), Some("done".to_owned()));
    assert_eq!(context.upstream()[&Key::from("often")].scheduled_time, at(31), "the latest end speaks for a job");
}

#[tokio::test]
async fn only_the_final_attempt_chooses_the_branch() {
    let rig = Rig::of(job("a").retry(Retry::attempts(2)), once("recovers", 0).data("failures", 1)).await;
    rig.add_trigger(once("fails", 100).data("failures", 2).for_job("a")).await.unwrap();
    for (key, when) in [("yes", Condition::Success), ("no", Condition::Failure), ("either", Condition::Completion)] {
        rig.add(job(key), after(key, &["a"], when)).await;
    }
    rig.until(HOUR).await;
    assert_eq!(["yes", "no", "either"].map(|key| rig.starts(key)), [vec![10], vec![110], vec![10, 110]]);
    let upstream = rig.site.calls("no")[0].context.upstream()[&Key::from("a")].clone();
    assert_eq!((upstream.outcome, upstream.error.as_deref()), (Outcome::Failed, Some("attempt 2 failed")));
}

#[tokio::test]
async fn a_failure_takes_back_an_earlier_success() {
    let rig = Rig::of(job("a").durable(true), once("good", 0)).await;
    rig.add_trigger(once("bad", 10).data("failures", 1).for_job("a")).await.unwrap();
    rig.add(job("b"), once("b", 20)).await;
    rig.add(job("join"), after("join", &["a", "b"], Condition::Success)).await;
    rig.until(30).await;
    rig.run_now("a").await.unwrap();
    rig.until(40).await;
    assert_eq!(rig.starts("join"), [30]);
}

#[tokio::test]
async fn jobs_that_end_together_fill_a_set_once_and_a_chain_runs_through() {
    let rig = Rig::of(job("top"), every("top", 10).start_time(at(10))).await;
    for key in ["left", "right"] {
        rig.add(job(key), after(key, &["top"], Condition::Success)).await;
    }
    rig.add(job("bottom"), after("bottom", &["left", "right"], Condition::Success)).await;
    rig.until(20).await;
    assert_eq!(rig.starts("bottom"), [10, 20]);
}

#[tokio::test]
async fn a_paused_follower_records_the_fire_that_it_skips() {
    let rig = Rig::of(job("a"), every("a", 10).start_time(at(10))).await;
    rig.add(job("b"), after("b", &["a"], Condition::Success)).await;
    rig.pause(Selection::job("b")).await.unwrap();
    rig.until(15).await;
    rig.resume(Selection::job("b")).await.unwrap();
    rig.until(20).await;
    assert_eq!(rig.starts("b"), [20]);
    assert_eq!(rig.unrun("b", Outcome::Skipped).await, [(10, 1, Reason::Paused)]);
}

#[tokio::test]
async fn a_cycle_or_a_dangling_name_is_refused() {
    let rig = Rig::of(job("a"), once("a", 10)).await;
    rig.add(job("b"), after("b", &["a"], Condition::Success)).await;
    rig.add(job("c"), after("c", &["b"], Condition::Failure)).await;
    for upstream in ["c", "a"] {
        let error = rig.add_trigger(after("back", &[upstream], Condition::Success).for_job("a")).await.unwrap_err();
        assert_eq!((error.kind(), error.field()), (ErrorKind::Invalid, Some("after")), "{error}");
    }
    let dangling = rig.schedule(job("d"), after("d", &["nobody"], Condition::Success)).await;
    assert_eq!(dangling.unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(rig.delete_job("a").await.unwrap_err().kind(), ErrorKind::Clash);
    assert_eq!(rig.census().await.unwrap().triggers, 3);
}

#[tokio::test]
async fn jobs_that_end_by_the_hundred_are_all_followed() {
    let rig = Rig::start().await;
    let keys: Vec<_> = (0..100).map(|index| format!("job{index}")).collect();
    let add = |batch: Batch, key: &String| batch.schedule(job(key).durable(true), once(key, 5));
    rig.apply(keys.iter().fold(Batch::new(), add)).await.unwrap();
    rig.add(job("join"), Trigger::new("join", Schedule::after(&keys, Condition::Success))).await;
    rig.until(10).await;
    assert_eq!(rig.starts("join"), [5]);
}
