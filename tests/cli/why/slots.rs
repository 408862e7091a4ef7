//! What became of a slot.

use std::time::Duration;

use anyhow::Result;
use scheduler_runtime::prelude::*;
use scheduler_runtime::{Answer, ErrorKind};
use serde_json::json;

use super::{Scene, today};

const HOURLY: &str = "targetMethod: works, cron: '0 0 1/1 * * ?'";

#[tokio::test]
async fn ran_and_how_it_ended() -> Result<()> {
    let scene = Scene::job("targetMethod: fails, cron: '0 0 3 * * ?', zone: Europe/Berlin").await?;
    scene.until("05:00:00").await;
    let words = ["Tue 2030-01-01 03:00:00 CET (3h ago) ran on", "on time, and failed", "no luck"];
    let why = serde_json::to_value(scene.says(Some("02:00:00"), Answer::Ran, &words).await?)?;
    let finding = &why["findings"][0];
    assert_eq!((&finding["answer"], &finding["entry"]["outcome"]), (&json!("ran"), &json!("failed")));
    scene.says(None, Answer::Ran, &["and failed", "Wed 2030-01-02 03:00:00 CET (in 21h) is to come"]).await?;
    assert_eq!(scene.scheduler.why("b", None).await.map_err(|error| error.kind()), Err(ErrorKind::NotFound));
    Ok(())
}

#[tokio::test]
async fn ran_late() -> Result<()> {
    let scene = Scene::job(HOURLY).await?;
    scene.scheduler.standby().await;
    scene.until("01:00:40").await;
    scene.scheduler.start().await?;
    scene.until("01:01:00").await;
    scene.says(Some("01:00:00"), Answer::Ran, &["40s late, and succeeded"]).await.map(drop)
}

#[tokio::test]
async fn a_whole_second_finds_a_slot_within_it() -> Result<()> {
    let scene = Scene::job("targetMethod: works, fixedRate: 1h, initialDelay: 417ms").await?;
    scene.until("02:30:00").await;
    scene.says(Some("01:00:00"), Answer::Ran, &["01:00:00.417"]).await?;
    scene.says(Some("09:00:00"), Answer::Scheduled, &["09:00:00.417"]).await.map(drop)
}

#[tokio::test]
async fn not_a_slot() -> Result<()> {
    let scene = Scene::job(HOURLY).await?;
    scene.until("05:00:00").await;
    scene
        .says(Some("02:30:00"), Answer::NotASlot, &["is not a slot", "after that time is Tue 2030-01-01 03:00:00"])
        .await?;
    let before = scene.scheduler.why("a", Some("2029-12-31T03:00:00Z".parse()?)).await?;
    assert_eq!(before.answer(), Answer::NotASlot);
    assert!(before.to_string().contains("only counted since Tue 2030-01-01 00:00:00"), "{before}");
    Ok(())
}

#[tokio::test]
async fn only_the_trigger_with_the_slot_speaks() -> Result<()> {
    let yaml = "jobDetails: { a: { targetMethod: works, fixedRate: 7s, initialDelay: 1s } }
triggers: { nightly: { jobDetail: a, cron: '0 0 1 * * ?' } }";
    let scene = Scene::new(yaml).await?;
    scene.until("02:00:00").await;
    assert_eq!(scene.says(Some("01:00:00"), Answer::Ran, &["[nightly]"]).await?.findings.len(), 1);
    Ok(())
}

#[tokio::test]
async fn misfired() -> Result<()> {
    let scene = Scene::job(&format!("{HOURLY}, misfireInstruction: doNothing")).await?;
    scene.scheduler.standby().await;
    scene.until("03:30:00").await;
    scene.scheduler.start().await?;
    scene.until("03:31:00").await;
    for slot in ["01:00:00", "02:00:00", "03:00:00"] {
        scene.says(Some(slot), Answer::Misfired, &["later than the misfire threshold", "one of 3"]).await?;
    }
    scene.says(Some("02:30:00"), Answer::NotASlot, &[]).await.map(drop)
}

#[tokio::test]
async fn a_new_schedule_does_not_rewrite_missed_slots() -> Result<()> {
    let scene = Scene::new("jobDetails: { a: { targetMethod: works } }").await?;
    let hourly = |minute| -> Result<_> {
        let trigger = Trigger::new("a", Schedule::cron(&format!("0 {minute} 1/1 * * ?"))?).for_job("a");
        Ok(trigger.misfire_instruction(MisfireInstruction::DoNothing))
    };
    scene.scheduler.upsert_trigger(hourly(0)?).await?;
    scene.scheduler.standby().await;
    scene.until("03:30:00").await;
    scene.scheduler.start().await?;
    scene.until("03:31:00").await;
    scene.scheduler.upsert_trigger(hourly(15)?).await?;
    scene.says(Some("02:15:00"), Answer::NotASlot, &["only counted since"]).await?;
    scene.says(Some("03:00:00"), Answer::Misfired, &[]).await.map(drop)
}

#[tokio::test]
async fn skipped() -> Result<()> {
    let scene = Scene::job("targetMethod: takes90m, cron: '0 0 1/1 * * ?', whenBusy: skip").await?;
    scene.until("02:45:00").await;
    scene.says(Some("02:00:00"), Answer::Skipped, &["the job was still running"]).await.map(drop)
}

#[tokio::test]
async fn vetoed() -> Result<()> {
    struct Freeze;
    impl TriggerListener for Freeze {
        async fn veto_job_execution(&self, _: &JobContext) -> bool {
            true
        }
    }
    let scene = Scene::job(HOURLY).await?;
    scene.scheduler.add_listener("changeFreeze", Listener::trigger(Freeze))?;
    scene.until("01:30:00").await;
    scene.says(Some("01:00:00"), Answer::Vetoed, &["was vetoed", "changeFreeze"]).await.map(drop)
}

#[tokio::test]
async fn paused_now_and_afterwards() -> Result<()> {
    let scene = Scene::job(HOURLY).await?;
    scene.until("01:10:00").await;
    scene.scheduler.apply(Batch::new().by("the night shift").pause(Selection::job("a"))).await?;
    scene.until("04:30:00").await;
    let words = ["paused", "01:10:00 UTC", "by the night shift"];
    scene.says(None, Answer::Paused, &words).await?;
    scene.says(Some("03:00:00"), Answer::Paused, &words).await?;
    scene.says(Some("01:00:00"), Answer::Ran, &[]).await?;
    scene.scheduler.resume(Selection::job("a")).await?;
    scene.until("05:30:00").await;
    scene.says(Some("03:00:00"), Answer::Paused, &words).await?;
    scene.says(None, Answer::Ran, &[]).await.map(drop)
}

#[tokio::test]
async fn excluded_by_which_calendar() -> Result<()> {
    let yaml = "calendars:
  holidays: { kind: holiday, dates: [2030-01-01] }
  working: { kind: weekly, daysOfWeek: [SAT, SUN], base: holidays }
jobDetails: { a: { targetMethod: works, cron: '0 0 3 * * ?', calendar: working } }";
    let scene = Scene::new(yaml).await?;
    scene.until("09:00:00").await;
    for at in [Some("03:00:00"), None] {
        scene.says(at, Answer::Excluded, &["the calendar working, whose base holidays leaves out that date"]).await?;
    }
    scene.says(Some("04:00:00"), Answer::NotASlot, &[]).await?;
    let saturday = scene.scheduler.why("a", Some("2030-01-05T03:00:00Z".parse()?)).await?;
    assert!(saturday.to_string().contains("working, which leaves out that day of the week"), "{saturday}");
    Ok(())
}

#[tokio::test]
async fn finished() -> Result<()> {
    let scene = Scene::job(&format!("{HOURLY}, endTime: '2030-01-01T02:30'")).await?;
    scene.until("05:00:00").await;
    scene.says(Some("03:00:00"), Answer::Finished, &["last slot was Tue 2030-01-01 02:00:00"]).await?;
    scene.says(Some("01:00:00"), Answer::Ran, &[]).await?;
    scene.says(None, Answer::Ran, &["has finished"]).await.map(drop)
}

#[tokio::test]
async fn history_is_no_longer_kept() -> Result<()> {
    for (policy, words) in [
        ("keep: none", "`history.keep` is none"),
        ("keep: failures", "most likely succeeded"),
        ("retention: 2h", "kept for 2h"),
        ("runsPerTrigger: 2", "latest 2 entries"),
    ] {
        let scene =
            Scene::new(&format!("scheduler: {{ history: {{ {policy} }} }}\njobDetails: {{ a: {{ {HOURLY} }} }}"))
                .await?;
        scene.until("23:00:00").await;
        scene.says(Some("02:00:00"), Answer::NoHistory, &[words]).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_job_that_has_gone_is_still_explained() -> Result<()> {
    let scene = Scene::new("jobDetails: { b: { targetMethod: works } }").await?;
    scene.scheduler.schedule(JobDetail::new("a", "works"), Trigger::new("a", Schedule::at(today("01:00:00")))).await?;
    scene.clock.advance(Duration::from_secs(7200)).await;
    scene.says(Some("01:00:00"), Answer::Ran, &["succeeded"]).await?;
    scene.says(None, Answer::Retired, &["went with its last trigger", "succeeded"]).await.map(drop)
}
