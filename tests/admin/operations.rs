//! Running, pausing, interrupting and rerunning, and hearing of it.

use std::time::Duration;

use serde_json::json;

use crate::site::{Site, column, read_until};

const JOBS: &str = "jobDetails:
  g/hourly: { targetMethod: echo, cron: '0 30 * * * ?' }
  broken: { targetMethod: fail, jobData: { say: no luck } }
  slow: { targetMethod: linger, concurrent: true }
triggers:
  north: { jobDetail: g/hourly, cron: '0 0 0 1 1 ?', jobData: { tenant: north } }
  slowly: { jobDetail: slow, cron: '0 0 0 1 1 ?' }
  next: { jobDetail: broken, after: [slow, g/hourly] }";
const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
async fn a_pause_says_where_it_came_from() {
    let site = Site::new(JOBS).await;
    site.ask("POST /api/jobs/g/hourly/pause").await.is(204);
    site.clock.advance(HOUR).await;
    let job = site.get("/api/jobs/g/hourly").await;
    assert_eq!((&job["status"], &job["paused"]["by"]), (&json!("paused"), &json!("the admin API on here (127.0.0.1)")));
    let why = &site.get("/api/jobs/g/hourly/why").await["findings"][0];
    assert!(why["answer"] == "paused" && why["text"].as_str().unwrap().contains("the admin API on here"), "{why}");

    site.ask("POST /api/jobs/g/hourly/resume").await.is(204);
    site.ask("POST /api/triggers/DEFAULT/north/pause").await.is(204);
    assert_eq!(site.get("/api/triggers/DEFAULT/north/why").await["findings"][0]["answer"], "paused");
    site.clock.advance(HOUR).await;
    assert_eq!(site.get("/api/triggers/g/hourly/why").await["findings"][0]["answer"], "ran");
    assert_eq!(
        column(&site.get("/api/runs?trigger=g/hourly&outcome=succeeded,skipped").await, "outcome"),
        ["succeeded", "skipped"]
    );
}

#[tokio::test]
async fn groups_and_everything_are_paused_only_when_named() {
    let site = Site::new(JOBS).await;
    site.ask("POST /api/pause").await.refuses(400, None);
    site.tell("POST /api/pause", json!({ "jobGroup": "g" })).await.is(204);
    assert_eq!(column(&site.get("/api/jobs").await, "status"), ["scheduled", "paused", "scheduled"]);
    assert!(site.get("/api/overview").await["paused"]["jobs"]["g"].is_object());
    site.tell("POST /api/pause", json!({ "all": true })).await.is(204);
    assert_eq!(column(&site.get("/api/jobs").await, "status"), ["paused"; 3]);
    site.tell("POST /api/resume", json!({ "all": true })).await.is(204);
    assert_eq!(column(&site.get("/api/jobs").await, "status"), ["scheduled"; 3]);
}

#[tokio::test]
async fn a_rerun_keeps_its_slot_and_its_fire_id() {
    let site = Site::new(JOBS).await;
    let queued = site.ask("POST /api/jobs/DEFAULT/broken/run").await.is(202);
    let first = site.last_run().await;
    assert_eq!((&first["fireId"], &first["message"]), (&queued["fireIds"][0], &json!("no luck")));
    site.clock.advance(Duration::from_secs(60)).await;
    site.ask(&format!("POST /api/runs/{}/rerun", first["id"])).await.is(202);
    let second = site.last_run().await;
    assert_eq!(
        (&second["fireId"], &second["scheduledTime"], &second["attempt"]),
        (&first["fireId"], &first["scheduledTime"], &json!(2))
    );
    site.ask("POST /api/runs/18446744073709551615/rerun").await.refuses(404, None);
}

#[tokio::test]
async fn running_a_trigger_hands_on_its_data_and_leaves_its_schedule() {
    let site = Site::new(JOBS).await;
    site.ask("POST /api/triggers/DEFAULT/north/run").await.is(202);
    let run = site.last_run().await;
    assert_eq!((&run["result"], &run["attempt"]), (&json!({ "tenant": "north" }), &json!(1)));
    assert_eq!(site.get("/api/triggers/DEFAULT/north").await["nextFire"], "2031-01-01T00:00:00Z");
    assert_eq!(site.get("/api/triggers/DEFAULT/next").await["waitingFor"], json!(["slow"]));
    assert_eq!(site.get("/api/jobs/g/hourly").await["followedBy"], json!(["broken"]));
}

#[tokio::test]
async fn one_run_or_all_can_be_interrupted() {
    let site = Site::new(JOBS).await;
    for owner in ["jobs/DEFAULT/slow", "jobs/DEFAULT/slow", "jobs/DEFAULT/slow", "triggers/DEFAULT/slowly"] {
        site.ask(&format!("POST /api/{owner}/run")).await.is(202);
        site.clock.settle().await;
    }
    assert_eq!(site.get("/api/jobs/DEFAULT/slow").await["running"], 4);
    let oldest = json!({ "fireId": site.get("/api/running?job=slow").await["items"][0]["fireId"] });
    for (owner, body, runs) in [
        ("triggers/DEFAULT/slowly", json!({}), 1),
        ("jobs/DEFAULT/slow", oldest, 1),
        ("jobs/DEFAULT/slow", json!({}), 2),
    ] {
        assert_eq!(site.tell(&format!("POST /api/{owner}/interrupt"), body).await.is(200)["interrupted"], runs);
        site.clock.settle().await;
    }
    assert_eq!(column(&site.get("/api/runs").await, "outcome"), ["interrupted"; 4]);
}

#[tokio::test]
async fn a_node_in_standby_is_served_and_can_be_started() {
    let site = Site::new(JOBS).await;
    site.ask("POST /api/standby").await.is(204);
    site.ask("POST /api/jobs/g/hourly/run").await.is(202);
    site.clock.settle().await;
    assert_eq!(column(&site.get("/api/nodes").await, "status"), ["standby"]);
    assert_eq!(site.get("/api/overview").await["census"]["backlog"], 1);
    site.ask("POST /api/start").await.is(204);
    assert_eq!(site.last_run().await["outcome"], "succeeded");
    assert_eq!(column(&site.get("/api/nodes").await, "status"), ["firing"]);
}

#[tokio::test]
async fn events_are_streamed_and_filtered() {
    let site = Site::new(JOBS).await;
    let mut events = site.request("GET /api/events?kind=jobFailed,jobSucceeded&job=broken").send().await.unwrap();
    let mut changes = site.request("GET /api/changes").send().await.unwrap();
    assert_eq!(events.headers()["content-type"], "text/event-stream");
    for job in ["g/hourly", "DEFAULT/broken"] {
        site.ask(&format!("POST /api/jobs/{job}/run")).await.is(202);
        site.clock.settle().await;
    }
    let text = read_until(&mut events, "no luck").await;
    assert_eq!(text.lines().filter(|line| line.starts_with("event:")).collect::<Vec<_>>(), ["event: jobFailed"]);
    read_until(&mut changes, "event: changed").await;
}

#[tokio::test]
async fn the_chart_and_the_timeline_show_what_ran_and_what_is_coming() {
    let site = Site::new("jobDetails: { a: { targetMethod: nothing, cron: '0 0/20 * * * ?' }, b: { targetMethod: fail, fixedRate: 10s } }").await;
    site.clock.advance(HOUR + Duration::from_secs(65)).await;
    let chart = site.get("/api/activity?minutes=1440").await;
    let steps = chart["steps"].as_array().unwrap();
    assert_eq!((steps.len(), &chart["stepMinutes"]), (72, &json!(20)));
    assert_eq!(steps[70], json!({ "from": "2030-01-07T09:40:00Z", "counts": { "succeeded": 1, "failed": 120 } }));

    let timeline = site.get("/api/timeline").await;
    let (rare, frequent) = (&timeline["lanes"][0], &timeline["lanes"][1]);
    assert_eq!((rare["ran"].as_array().unwrap().len(), &rare["coming"]), (3, &json!(["2030-01-07T10:20:00Z"])));
    assert_eq!([&rare["moreRan"], &frequent["moreRan"], &frequent["moreComing"]], [false, true, true]);
}
