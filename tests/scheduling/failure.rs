//! Errors, panics, timeouts and retries stay in their run.

use scheduler_runtime::model::Reason;
use scheduler_runtime::prelude::*;

use crate::rig::*;

async fn rig_running<Run>(target: fn(JobContext) -> Run, job: JobDetail, trigger: Trigger) -> Rig
where
    Run: Future<Output = Result<(), &'static str>> + Send + 'static,
{
    let rig = Rig::with(|builder| builder.target("own", target)).await;
    rig.add(JobDetail { target: "own".into(), ..job }, trigger).await;
    rig
}

async fn attempts(rig: &Rig) -> Vec<(u32, i64)> {
    rig.entries("a").await.iter().map(|entry| (entry.attempt, second_of(entry.started.unwrap()))).collect()
}

#[tokio::test]
async fn an_error_is_not_retried_unless_asked_and_the_trigger_goes_on() {
    let rig = Rig::of(job("a").data("failures", 9), every("t", HOUR)).await;
    rig.until(HOUR).await;
    assert_eq!(rig.outcomes("a").await, [(0, Outcome::Failed), (HOUR, Outcome::Failed)]);
    assert_eq!(rig.entries("a").await[0].detail.message.as_deref(), Some("attempt 1 failed"));
}

#[tokio::test]
async fn a_panic_is_a_failure_of_that_run_alone() {
    let rig = Rig::with(|builder| {
        builder
            .target("async", || async { panic!("out of {}", "paper") })
            .blocking_target("blocking", || panic!("out of paper"))
    })
    .await;
    for key in ["async", "blocking"] {
        rig.add(JobDetail::new(key, key), every(key, 10)).await;
    }
    rig.until(10).await;
    for key in ["async", "blocking"] {
        assert_eq!(rig.unrun(key, Outcome::Failed).await, [(0, 1, Reason::Panicked), (10, 1, Reason::Panicked)]);
        assert_eq!(rig.entries(key).await[0].detail.message.as_deref(), Some("panicked: out of paper"));
    }
}

#[tokio::test]
async fn retries_back_off_to_a_cap_and_keep_the_slot_and_its_id() {
    let retry = Retry::attempts(5).backoff(secs(10)).multiplier(3.0).max_backoff(secs(60));
    let rig = Rig::of(job("a").data("failures", 9).retry(retry), once("t", 0)).await;
    rig.until(DAY).await;
    assert_eq!(attempts(&rig).await, [(1, 0), (2, 10), (3, 40), (4, 100), (5, 160)]);
    let entries = rig.entries("a").await;
    assert!(entries.iter().all(|entry| (entry.fire_id, entry.scheduled_time) == (entries[0].fire_id, at(0))));
    assert_eq!(entries.iter().map(|entry| entry.settled_slots()).collect::<Vec<_>>(), [0, 0, 0, 0, 1]);
    assert_eq!(rig.job("a").await.unwrap(), None, "it goes after its last attempt, and not before");
}

#[tokio::test]
async fn a_waiting_retry_frees_the_job() {
    let rig = Rig::of(job("a").retry(Retry::attempts(5)), once("flaky", 0).data("failures", 1)).await;
    rig.add_trigger(once("sound", 5).for_job("a")).await.unwrap();
    rig.until(HOUR).await;
    assert_eq!(attempts(&rig).await, [(1, 0), (1, 5), (2, 10)]);
}

#[tokio::test]
async fn a_waiting_retry_outlasts_a_restart() {
    let site = Site::shared();
    let first = site.node(|builder| builder).await;
    first.schedule(job("a").data("failures", 1).retry(Retry::attempts(2)), once("t", 0)).await.unwrap();
    site.until(1).await;
    first.shutdown().await;
    site.until(HOUR).await;
    site.node(|builder| builder).await;
    site.until(DAY).await;
    assert_eq!(site.starts("a"), [0, HOUR]);
}

#[tokio::test]
async fn a_fixed_delay_counts_from_the_last_attempt() {
    let flaky = job("a").data("failures", 1).retry(Retry::attempts(2).backoff(secs(30)));
    let rig = Rig::of(flaky, Trigger::new("t", Schedule::FixedDelay(secs(5)))).await;
    rig.until(40).await;
    assert_eq!(rig.starts("a"), [0, 30, 35]);
}

#[tokio::test]
async fn giving_up_ends_the_retries_and_not_the_trigger() {
    let give_up = |context: JobContext| async move {
        context.give_up();
        Err("no such customer")
    };
    let rig = rig_running(give_up, job("a").retry(Retry::attempts(5)), every("t", HOUR)).await;
    rig.until(HOUR).await;
    assert_eq!(attempts(&rig).await, [(1, 0), (1, HOUR)]);
}

#[tokio::test]
async fn a_job_can_run_again_at_once_or_later() {
    let again = |context: JobContext| async move {
        match context.attempt() {
            1 => context.run_again_in(secs(0)),
            2 => context.run_again_in(secs(90)),
            _ => {}
        }
        Ok(())
    };
    let rig = rig_running(again, job("a"), once("t", 0)).await;
    rig.until(HOUR).await;
    assert_eq!(attempts(&rig).await, [(1, 0), (2, 0), (3, 90)]);
}

#[tokio::test]
async fn a_job_can_unschedule_its_trigger_or_all_of_them() {
    let leave = |context: JobContext| async move {
        match second_of(context.scheduled_time()) {
            10 => context.unschedule(),
            25 => context.unschedule_all(),
            _ => {}
        }
        Ok(())
    };
    let rig = rig_running(leave, job("a"), every("x", 10)).await;
    rig.add_trigger(every("y", 10).start_time(at(5)).for_job("a")).await.unwrap();
    rig.add_trigger(once("z", 50).for_job("a")).await.unwrap();
    rig.until(HOUR).await;
    assert_eq!(attempts(&rig).await, [(1, 0), (1, 5), (1, 10), (1, 15), (1, 25)]);
    assert_eq!(rig.job("a").await.unwrap(), None);
}

#[tokio::test]
async fn a_timeout_cancels_the_token_then_drops_the_future_and_may_be_retried() {
    let slow = |key| job(key).data("takes", 100).timeout(secs(20));
    let rig = Rig::of(slow("polite").retry(Retry::attempts(2)), once("polite", 0)).await;
    rig.add(slow("stubborn").data("windsDown", 50), once("stubborn", 0)).await;
    rig.until(HOUR).await;
    assert_eq!(rig.site.calls("polite").iter().map(|it| it.ended).collect::<Vec<_>>(), [Some(at(20)), Some(at(50))]);
    assert_eq!(rig.outcomes("polite").await, [(0, Outcome::TimedOut); 2]);
    let (call, entry) = (&rig.site.calls("stubborn")[0], &rig.entries("stubborn").await[0]);
    assert!(call.context.is_cancelled() && call.context.cancellation_token().is_cancelled());
    assert_eq!((call.ended, entry.outcome, entry.duration()), (None, Outcome::TimedOut, Some(secs(21))));
}

#[tokio::test]
async fn an_interrupt_stops_one_run_or_all_and_is_not_retried() {
    let slow = job("a").data("takes", 100).concurrent(true).retry(Retry::attempts(3));
    let rig = Rig::of(slow.durable(true), every("t", 1).repeat_count(2)).await;
    rig.until(10).await;
    let second = rig.site.calls("a")[1].context.fire_id();
    assert_eq!(rig.apply(Batch::new().interrupt_fire("a", second)).await.unwrap().interrupted, 1);
    rig.until(20).await;
    assert_eq!(rig.interrupt("a").await.unwrap(), 2);
    rig.until(HOUR).await;
    assert_eq!(rig.site.calls("a").iter().map(|it| second_of(it.ended.unwrap())).collect::<Vec<_>>(), [20, 10, 20]);
    assert!(rig.entries("a").await.iter().all(|entry| entry.outcome == Outcome::Interrupted));
    assert_eq!(rig.interrupt("a").await.unwrap(), 0);
}

#[tokio::test]
async fn a_job_is_overdue_until_it_next_succeeds() {
    let rig = Rig::of(job("a").expect_success_within(secs(100)), once("good", 50)).await;
    rig.add_trigger(once("bad", 120).data("failures", 1).for_job("a")).await.unwrap();
    let mut events = rig.events();
    let mut reports = || {
        let overdue = std::iter::from_fn(|| events.try_recv()).filter(|event| event.kind() == EventKind::JobOverdue);
        overdue.collect::<Vec<_>>()
    };
    rig.until(149).await;
    assert!(reports().is_empty() && rig.health().await.is_ok());
    rig.until(200).await;
    assert_eq!(reports(), [Event::JobOverdue { job: "a".into(), last_success: Some(at(50)) }]);
    assert_eq!(rig.health().await.overdue, ["a"]);
    rig.run_now("a").await.unwrap();
    rig.until(299).await;
    assert!(reports().is_empty() && rig.health().await.is_ok());
}
