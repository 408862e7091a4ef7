//! Pausing and resuming.

use scheduler_runtime::ErrorKind;
use scheduler_runtime::model::Reason;
use scheduler_runtime::prelude::*;

use crate::rig::*;

#[tokio::test]
async fn resuming_catches_nothing_up_and_all_of_it_is_recorded() {
    let rig = Rig::of(job("a"), every("t", 10).misfire_instruction(MisfireInstruction::IgnoreMisfires)).await;
    rig.until(5).await;
    rig.apply(Batch::new().by("the night shift").pause(Selection::trigger("t"))).await.unwrap();
    rig.until(35).await;
    rig.resume(Selection::trigger("t")).await.unwrap();
    rig.until(40).await;
    use Outcome::*;
    assert_eq!(rig.outcomes("a").await, [(0, Succeeded), (5, Paused), (10, Skipped), (35, Resumed), (40, Succeeded)]);
    assert_eq!(rig.unrun("a", Skipped).await, [(10, 3, Reason::Paused)]);
    assert_eq!(rig.entries("a").await[1].detail.message.as_deref(), Some("the night shift"));
}

#[tokio::test]
async fn a_selection_holds_its_own_triggers_and_those_that_join_it() {
    let triggers = [("p/1", "g/a"), ("q/2", "g/a"), ("p/3", "g/b"), ("q/4", "h/c"), ("p/new", "g/a")];
    for (selection, firing) in [
        (Selection::trigger("p/1"), &["p/3", "p/new", "q/2", "q/4"][..]),
        (Selection::job("g/a"), &["p/3", "q/4"]),
        (Selection::TriggerGroup("p".into()), &["q/2", "q/4"]),
        (Selection::JobGroup("g".into()), &["q/4"]),
        (Selection::All, &[]),
    ] {
        let rig = Rig::start().await;
        for (trigger, key) in triggers {
            if trigger == "p/new" {
                rig.pause(selection.clone()).await.unwrap();
            }
            rig.upsert(job(key), every(trigger, 10).start_time(at(10))).await.unwrap();
        }
        rig.until(15).await;
        let mut fired: Vec<_> = rig.site.calls("*").iter().map(|call| call.context.trigger().key.clone()).collect();
        fired.sort();
        assert_eq!(fired, firing, "{selection:?}");
        rig.resume(selection.clone()).await.unwrap();
        rig.until(20).await;
        assert_eq!(rig.starts("*")[firing.len()..], [20; 5], "{selection:?}");
    }
}

#[tokio::test]
async fn a_pause_lets_the_run_finish_and_holds_its_retry() {
    let rig = Rig::of(job("a").data("takes", 5).data("failures", 1).retry(Retry::attempts(2)), every("t", DAY)).await;
    rig.until(2).await;
    rig.pause(Selection::job("a")).await.unwrap();
    rig.until(HOUR).await;
    assert_eq!(rig.site.calls("a")[0].ended, Some(at(5)));
    rig.resume(Selection::job("a")).await.unwrap();
    rig.until(2 * HOUR).await;
    assert_eq!((rig.slots("a"), rig.starts("a")), (vec![0, 0], vec![0, HOUR]));
}

#[tokio::test]
async fn a_pause_survives_an_edit_and_does_not_stop_run_now() {
    let rig = Rig::of(job("a"), every("t", 10).start_time(at(10))).await;
    rig.pause(Selection::job("a")).await.unwrap();
    rig.upsert(job("a").data("new", true), every("t", 5)).await.unwrap();
    rig.until(30).await;
    rig.run_now("a").await.unwrap();
    rig.until(60).await;
    assert_eq!(rig.starts("a"), [30]);
}

#[tokio::test]
async fn a_fixed_delay_goes_on_after_a_pause() {
    let rig = Rig::of(job("a").data("takes", 3), Trigger::new("t", Schedule::FixedDelay(secs(10)))).await;
    rig.until(1).await;
    rig.pause(Selection::All).await.unwrap();
    rig.until(100).await;
    rig.resume(Selection::All).await.unwrap();
    rig.until(125).await;
    assert_eq!(rig.starts("a"), [0, 110, 123]);
}

#[tokio::test]
async fn pausing_what_is_not_there_is_an_error() {
    let rig = Rig::start().await;
    for selection in [Selection::job("nobody"), Selection::trigger("nobody")] {
        assert_eq!(rig.pause(selection).await.unwrap_err().kind(), ErrorKind::NotFound);
    }
}
