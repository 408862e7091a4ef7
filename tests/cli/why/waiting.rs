//! What a job is waiting for.

use anyhow::Result;
use scheduler_runtime::Answer;

use super::Scene;

#[tokio::test]
async fn running_and_busy() -> Result<()> {
    let scene = Scene::job("targetMethod: takes90m, cron: '0 0 1/1 * * ?'").await?;
    scene.until("02:10:00").await;
    scene.says(Some("01:00:00"), Answer::Running, &["has been running on", "for 1h 10m"]).await?;
    scene.says(Some("02:00:00"), Answer::Busy, &["the job is still running"]).await?;
    scene.says(None, Answer::Busy, &["has been running on"]).await.map(drop)
}

#[tokio::test]
async fn group_full() -> Result<()> {
    let yaml = "scheduler: { groups: { DEFAULT: { maxConcurrent: 1 } } }
jobDetails:
  hog: { targetMethod: takes90m, at: now }
  a: { targetMethod: works, cron: '0 0 1 * * ?' }";
    let scene = Scene::new(yaml).await?;
    scene.until("01:10:00").await;
    scene.says(Some("01:00:00"), Answer::GroupFull, &["the group DEFAULT is at its limit"]).await?;
    scene.says(None, Answer::GroupFull, &[]).await.map(drop)
}

#[tokio::test]
async fn due_on_a_node_without_room() -> Result<()> {
    let yaml = "scheduler: { maxConcurrentJobs: 1 }
jobDetails:
  hog: { targetMethod: takes90m, at: now }
  a: { targetMethod: works, cron: '0 0 1 * * ?' }";
    let scene = Scene::new(yaml).await?;
    scene.until("01:10:00").await;
    scene.says(None, Answer::Due, &["maxConcurrentJobs"]).await.map(drop)
}

#[tokio::test]
async fn waiting_for_a_retry() -> Result<()> {
    let scene = Scene::job("targetMethod: fails, cron: '0 0 1 * * ?', retry: { maxAttempts: 2, backoff: 30m }").await?;
    scene.until("01:10:00").await;
    for at in [Some("01:00:00"), None] {
        scene.says(at, Answer::WaitingForRetry, &["Attempt 2", "starts in 20m", "no luck"]).await?;
    }
    scene.until("02:00:00").await;
    assert_eq!(scene.says(Some("01:00:00"), Answer::Ran, &["(attempt 2)"]).await?.findings.len(), 1);
    Ok(())
}

#[tokio::test]
async fn waiting_for_which_jobs() -> Result<()> {
    let yaml = "jobDetails:
  extract: { targetMethod: works, at: now }
  load: { targetMethod: fails, at: now }
  a: { targetMethod: works, after: [extract, load] }";
    let scene = Scene::new(yaml).await?;
    scene.until("01:00:00").await;
    for at in [Some("00:30:00"), None] {
        scene.says(at, Answer::WaitingForJobs, &["waiting for load to succeed", "Done already: extract"]).await?;
    }
    Ok(())
}

#[tokio::test]
async fn disabled() -> Result<()> {
    for (keys, words) in
        [("cron: '0 0 1 * * ?', enabled: false", "The job is disabled"), ("cron: '-'", "The trigger is disabled")]
    {
        let scene = Scene::job(&format!("targetMethod: works, {keys}")).await?;
        scene.until("02:00:00").await;
        for at in [Some("01:00:00"), None] {
            scene.says(at, Answer::Disabled, &[words]).await?;
        }
    }
    Ok(())
}

#[tokio::test]
async fn nothing_but_time_or_a_request() -> Result<()> {
    Scene::job("targetMethod: works").await?.says(None, Answer::NoTrigger, &["no trigger"]).await?;
    for scope in ["cluster", "node"] {
        let scene = Scene::job(&format!("targetMethod: works, cron: '0 0 1/1 * * ?', scope: {scope}")).await?;
        scene.says(None, Answer::Scheduled, &["(in 1h) is to come"]).await?;
        scene.until("01:30:00").await;
        scene.says(None, Answer::Ran, &["(in 30m) is to come"]).await?;
    }
    Ok(())
}

#[tokio::test]
async fn very_many_triggers_give_a_short_answer() -> Result<()> {
    let triggers: String =
        (0..200).map(|tenant| format!("  t{tenant}: {{ jobDetail: a, cron: '0 0 1 * * ?' }}\n")).collect();
    let scene = Scene::new(&format!("jobDetails: {{ a: {{ targetMethod: works }} }}\ntriggers:\n{triggers}")).await?;
    scene.scheduler.pause(scheduler_runtime::Selection::trigger("t99")).await?;
    scene.says(None, Answer::Paused, &["[t99]", "And 150 more"]).await?;
    scene.until("02:00:00").await;
    scene.says(Some("01:00:00"), Answer::Paused, &["[t99]", "And 150 more"]).await.map(drop)
}
