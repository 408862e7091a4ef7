//! Without `allowCommands`, nothing that comes over HTTP chooses what a process or a request does.

use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::site::{Site, column, file, usual_admin};

const JOBS: &str = "jobDetails:
  shell: { shell: 'env | sort' }
  command: { command: ['true'] }
  http: { http: { url: 'http://never-asked.invalid/' }, enabled: false }
  code: { targetMethod: echo }
triggers:
  afterCode: { jobDetail: shell, after: [code] }";

fn with(mut body: Value, name: &str, value: Value) -> Value {
    body[name] = value;
    body
}

#[tokio::test]
async fn none_can_be_made_in_any_spelling() {
    let site = Site::new(JOBS).await;
    site.tell("PUT /api/jobs/DEFAULT/mine", json!({ "targetMethod": "echo", "durable": true })).await.is(201);
    let url = json!({ "url": "http://never-asked.invalid/" });
    for (written, field, value) in [
        ("command", "command", json!(["true"])),
        ("shell", "shell", json!("true")),
        ("SHELL", "shell", json!("true")),
        ("http", "http", url),
    ] {
        for key in ["new", "mine"] {
            let body = with(json!({ "cron": "0 0 0 1 1 ?" }), written, value.clone());
            site.tell(&format!("PUT /api/jobs/DEFAULT/{key}"), body).await.refuses(403, Some(field));
        }
    }
    assert_eq!(column(&site.get("/api/jobs").await, "key"), ["code", "command", "http", "mine", "shell"]);
    assert_eq!(site.get("/api/jobs/DEFAULT/mine").await["target"], "echo");
}

#[tokio::test]
async fn none_can_be_handed_data() {
    let site = Site::new(JOBS).await;
    let data = json!({ "x": "smuggled" });
    let later = json!({ "cron": "0 0 0 1 1 ?", "jobDetail": "code", "jobData": data });
    site.tell("PUT /api/triggers/DEFAULT/moved", later.clone()).await.is(201);
    for job in ["shell", "command", "http"] {
        site.tell(&format!("POST /api/jobs/DEFAULT/{job}/run"), json!({ "jobData": data }))
            .await
            .refuses(403, Some("jobData"));
        for trigger in ["new", "moved"] {
            let body = with(later.clone(), "jobDetail", job.into());
            site.tell(&format!("PUT /api/triggers/DEFAULT/{trigger}"), body).await.refuses(403, Some("jobData"));
        }
        let follower = json!({ "jobDetail": job, "after": ["code"] });
        site.tell("PUT /api/triggers/DEFAULT/new", follower).await.refuses(403, Some("after"));
    }

    // Nor does a result that the caller chose reach a process that the file has follow it.
    site.tell("POST /api/jobs/DEFAULT/code/run", json!({ "jobData": data })).await.is(202);
    let run = site.last_run().await;
    let environment = run["output"].as_str().unwrap();
    assert!(run["job"] == "shell" && environment.contains("SCHEDULER_DATA={}") && !environment.contains("smuggled"));
}

#[tokio::test]
async fn an_old_run_does_not_carry_its_data_to_a_job_that_became_a_command() {
    let site = Site::new("jobDetails: { a: { targetMethod: echo } }").await;
    site.tell("POST /api/jobs/DEFAULT/a/run", json!({ "jobData": { "x": 1 } })).await.is(202);
    let id = site.last_run().await["id"].clone();
    assert!(site.reload(&file(&usual_admin(), "jobDetails: { a: { shell: env } }")).await);
    site.ask(&format!("POST /api/runs/{id}/rerun")).await.refuses(403, Some("jobData"));
}

#[tokio::test]
async fn one_that_code_made_cannot_be_altered() {
    let site = Site::new("").await;
    let yearly = Trigger::new("t", Schedule::cron("0 0 0 1 1 ?").unwrap()).data("dryRun", true);
    site.scheduler.schedule(JobDetail::new("a", Target::shell("true")), yearly).await.unwrap();
    site.tell("PUT /api/jobs/DEFAULT/a", json!({ "targetMethod": "echo" })).await.refuses(403, None);
    site.tell("PUT /api/triggers/DEFAULT/t", json!({ "jobDetail": "a", "at": "now" })).await.refuses(403, None);
    site.ask("DELETE /api/triggers/DEFAULT/t").await.refuses(403, None);
    site.ask("DELETE /api/jobs/DEFAULT/a").await.refuses(403, None);
}

#[tokio::test]
async fn they_can_still_be_run_paused_and_scheduled() {
    let site = Site::new(JOBS).await;
    site.ask("POST /api/jobs/DEFAULT/command/run").await.is(202);
    assert_eq!(site.last_run().await["outcome"], "succeeded");
    site.tell("PUT /api/triggers/DEFAULT/t", json!({ "jobDetail": "command", "cron": "0 0 0 1 1 ?" })).await.is(201);
    site.ask("POST /api/jobs/DEFAULT/command/pause").await.is(204);
    site.ask("DELETE /api/triggers/DEFAULT/t").await.is(204);
}

#[tokio::test]
async fn the_check_sees_the_job_as_it_is_when_the_change_is_made() {
    // A check made before the transaction would find a harmless job here, as it would in a race with other code.
    let site = Site::new("").await;
    site.scheduler.add_job(JobDetail::new("a", "echo").durable(true)).await.unwrap();
    let data = json!({ "x": 1 }).as_object().unwrap().clone();
    let waiting = Batch::new().forbid_commands().run_now_with("a", data);
    site.scheduler.upsert_job(JobDetail::new("a", Target::shell("env")).durable(true)).await.unwrap();
    let refusal = site.scheduler.apply(waiting).await.unwrap_err();
    assert_eq!(refusal.kind(), scheduler_runtime::ErrorKind::Forbidden);
}

#[tokio::test]
async fn the_right_comes_and_goes_with_a_reload() {
    let site = Site::new("").await;
    let job = json!({ "shell": "printf %s \"$SCHEDULER_DATA\"", "at": "now", "jobData": { "home": "${HOME}" } });
    assert!(site.reload(&file(&format!("{}, allowCommands: true", usual_admin()), "")).await);
    site.tell("PUT /api/jobs/DEFAULT/a", job.clone()).await.is(201);
    assert_eq!(site.last_run().await["output"], r#"{"home":"${HOME}"}"#);
    assert!(site.reload(&file(&usual_admin(), "")).await);
    site.tell("PUT /api/jobs/DEFAULT/b", job.clone()).await.refuses(403, Some("shell"));

    // Taking the whole section out closes the port only at a restart, but the right goes at once.
    assert!(site.reload(&file(&format!("{}, allowCommands: true", usual_admin()), "")).await);
    assert!(site.reload("scheduler: { instanceId: here, jobStore: { url: memory } }").await);
    site.tell("PUT /api/jobs/DEFAULT/b", job).await.refuses(403, Some("shell"));
}
