//! Adding, reading, listing and deleting jobs, triggers and calendars.

use std::time::Duration;

use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::site::{Site, column, send};

#[tokio::test]
async fn one_request_adds_a_job_with_its_trigger() {
    let site = Site::new("").await;
    let body =
        json!({ "targetMethod": "echo", "cron": "0 30 10 * * ?", "zone": "Europe/Berlin", "jobData": { "n": 1 } });
    let job = site.tell("PUT /api/jobs/reports/daily", body.clone()).await.is(201);
    assert_eq!((&job["definition"], &job["nextFire"]), (&body, &json!("2030-01-07T09:30:00Z")));
    assert_eq!((&job["status"], &job["origin"]["declared"]), (&json!("scheduled"), &json!(false)));
    assert_eq!(site.tell("PUT /api/jobs/reports/daily", job["definition"].clone()).await.is(200), job);
    send(site.request("PUT /api/jobs/reports/daily").header("if-none-match", "*").body(body.to_string()))
        .await
        .refuses(409, None);

    site.clock.advance(Duration::from_secs(1800)).await;
    assert_eq!(site.last_run().await["result"], json!({ "n": 1 }));
    assert_eq!(site.get("/api/jobs").await["items"][0]["recent"][0]["outcome"], "succeeded");
    site.ask("DELETE /api/jobs/reports/daily").await.is(204);
    for line in ["DELETE /api/jobs/reports/daily", "GET /api/jobs/reports/daily", "GET /api/triggers/reports/daily"] {
        site.ask(line).await.refuses(404, None);
    }
}

#[tokio::test]
async fn a_refusal_names_the_field() {
    let site = Site::new("").await;
    for (field, body) in [
        ("cron", json!({ "targetMethod": "echo", "cron": "0 0 25 * * ?" })),
        ("targetMethod", json!({ "targetMethod": "ehco", "at": "now" })),
        ("retry.backoff", json!({ "targetMethod": "echo", "at": "now", "retry": { "backoff": "soon" } })),
        ("fixedRat", json!({ "targetMethod": "echo", "fixedRat": "1s" })),
        ("calendar", json!({ "targetMethod": "echo", "fixedRate": "1s", "calendar": "none" })),
        ("after", json!({ "targetMethod": "echo", "after": ["nobody"] })),
        ("durable", json!({ "targetMethod": "echo" })),
    ] {
        site.tell("PUT /api/jobs/DEFAULT/a", body).await.refuses(400, Some(field));
    }
    let two = json!({ "targetMethod": "echo", "cron": "nonsense", "timeout": 5 });
    assert_eq!(site.tell("PUT /api/jobs/DEFAULT/a", two).await.is(400)["errors"].as_array().unwrap().len(), 2);
    for body in ["{", "[]", "null", "", &"[".repeat(100_000)] {
        send(site.request("PUT /api/jobs/DEFAULT/a").body(body.to_owned())).await.refuses(400, None);
    }
    for (field, path) in [
        ("limit", "jobs?limit=0"),
        ("limit", "runs?limit=201"),
        ("limit", "triggers?limit=many"),
        ("serch", "jobs?serch=a"),
        ("outcome", "runs?outcome=failed,broken"),
        ("minutes", "activity?minutes=0"),
        ("at", "jobs/DEFAULT/a/why?at=noon"),
        ("group", "jobs/a%2Fb/c"),
    ] {
        site.ask(&format!("GET /api/{path}")).await.refuses(400, Some(field));
    }
    site.tell("POST /api/jobs/DEFAULT/a/run", json!({ "data": {} })).await.refuses(400, Some("data"));
    site.ask("GET /api/jobs/backup").await.refuses(404, None);
    site.ask("PATCH /api/jobs").await.refuses(405, None);
    assert_eq!(site.get("/api/jobs").await["items"], json!([]));
}

#[tokio::test]
async fn what_a_file_declares_is_shown_with_its_line_and_left_alone() {
    let site = Site::new("jobDetails:\n  a: { targetMethod: nothing, fixedRate: 1h }").await;
    let job = site.get("/api/jobs/DEFAULT/a").await;
    assert!(job["origin"]["source"].as_str().unwrap().ends_with("applicationContext.yaml:7"), "{job}");
    assert_eq!(job["triggers"][0]["schedule"], "Every 1h");
    site.tell("PUT /api/jobs/DEFAULT/a", job["definition"].clone()).await.refuses(409, None);
    site.ask("DELETE /api/jobs/DEFAULT/a").await.refuses(409, None);
    site.ask("DELETE /api/triggers/DEFAULT/a").await.refuses(409, None);
}

#[tokio::test]
async fn any_name_can_be_addressed() {
    let site = Site::new("").await;
    for (address, key) in [
        ("files/a%2Fb%2Frun", "files/a/b/run"),
        ("DEFAULT/x%2Fy", "DEFAULT/x/y"),
        ("%E6%97%A5%E6%AC%A1/%F0%9F%8C%99%20100%25+%3F%23", "日次/🌙 100%+?#"),
        ("-/-?key=..", ".."),
        ("-/-", "-/-"),
    ] {
        site.tell(&format!("PUT /api/jobs/{address}"), json!({ "targetMethod": "echo", "durable": true }))
            .await
            .is(201);
        assert!(site.scheduler.job(key).await.unwrap().is_some(), "{key}");
        assert_eq!(site.get(&format!("/api/jobs/{address}")).await["key"], key);
    }
    site.tell("PUT /api/jobs/DEFAULT/a%00b", json!({ "targetMethod": "echo", "durable": true })).await.is(400);
}

#[tokio::test]
async fn lists_are_paged_and_filtered() {
    let site = Site::new("").await;
    let keys: Vec<_> = (0..120).map(|n| format!("g{}/job{n:03}", n / 60)).collect();
    let hourly = |key: &String| Trigger::new(key, Schedule::FixedRate(Duration::from_secs(3600)));
    let batch =
        keys.iter().fold(Batch::new(), |batch, key| batch.schedule(JobDetail::new(key, "nothing"), hourly(key)));
    site.scheduler.apply(batch).await.unwrap();
    site.clock.settle().await;
    for (list, name) in [("jobs", "key"), ("triggers", "key"), ("runs", "job")] {
        let (mut page, mut seen, mut pages) = (site.get(&format!("/api/{list}?limit=40")).await, Vec::new(), 1);
        while let Value::String(next) = &page["next"] {
            seen.extend(column(&page, name).into_iter().map(String::from));
            (page, pages) = (site.get(&format!("/api/{list}?limit=40&after={next}")).await, pages + 1);
        }
        seen.extend(column(&page, name).into_iter().map(String::from));
        seen.sort();
        assert_eq!((&seen, pages), (&keys, 3));
    }
    assert_eq!(column(&site.get("/api/jobs?group=g1&search=JOB05").await, "key"), [""; 0]);
    assert_eq!(column(&site.get("/api/jobs?group=g0&search=JOB05").await, "key"), keys[50..60]);
    assert_eq!(column(&site.get("/api/triggers?job=g1/job077").await, "key"), ["g1/job077"]);
    assert_eq!(column(&site.get("/api/runs?job=g1/job077&outcome=succeeded,failed").await, "job"), ["g1/job077"]);
    assert_eq!(site.get("/api/runs?outcome=failed").await["items"], json!([]));
}

#[tokio::test]
async fn a_job_with_many_triggers_shows_a_few_and_the_earliest_fire_of_all() {
    let site = Site::new("jobDetails: { report: { targetMethod: echo } }").await;
    for n in 0..12 {
        let body = json!({ "jobDetail": "report", "cron": format!("0 0 {} * * ?", 23 - n) });
        site.tell(&format!("PUT /api/triggers/tenants/t{n:02}"), body).await.is(201);
    }
    let job = site.get("/api/jobs/DEFAULT/report").await;
    assert_eq!((job["triggers"].as_array().unwrap().len(), &job["moreTriggers"]), (5, &json!(true)));
    assert_eq!(job["nextFire"], "2030-01-07T12:00:00Z");
}

#[tokio::test]
async fn a_calendar_moves_the_preview_and_the_real_fires_alike() {
    let site = Site::new("jobDetails: { a: { targetMethod: nothing } }").await;
    let calendar = json!({ "kind": "holiday", "dates": ["2030-01-08"] });
    assert_eq!(site.tell("PUT /api/calendars/off", calendar.clone()).await.is(201)["definition"], calendar);
    let trigger = json!({ "cron": "0 0 8 * * ?", "calendar": "off" });
    let preview = site.tell("POST /api/preview", trigger.clone()).await.is(200);
    assert_eq!(
        (&preview["fires"][0], &preview["fires"][4]),
        (&json!("2030-01-09T08:00:00Z"), &json!("2030-01-13T08:00:00Z"))
    );
    let stored = site.tell("PUT /api/triggers/DEFAULT/a", trigger).await.is(201);
    assert_eq!((&stored["nextFire"], &stored["schedule"]), (&preview["fires"][0], &preview["schedule"]));
    assert_eq!(site.get("/api/jobs/DEFAULT/a/why?at=2030-01-08T08:00:00Z").await["findings"][0]["answer"], "excluded");

    assert_eq!(column(&site.get("/api/calendars").await, "name"), ["off"]);
    site.ask("DELETE /api/calendars/off").await.is(409);
    site.ask("DELETE /api/triggers/DEFAULT/a").await.is(204);
    site.ask("DELETE /api/calendars/off").await.is(204);
}

#[tokio::test]
async fn the_openapi_document_refers_to_nothing_that_it_lacks() {
    fn references<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
        found.extend(value["$ref"].as_str());
        let inside =
            value.as_object().into_iter().flat_map(|map| map.values()).chain(value.as_array().into_iter().flatten());
        inside.for_each(|value| references(value, found));
    }
    let (document, mut found) = (Site::new("").await.get("/api/openapi.json").await, Vec::new());
    references(&document, &mut found);
    assert!(found.contains(&"#/components/schemas/apiJob"));
    found.retain(|reference| document.pointer(&reference[1..]).is_none());
    assert_eq!(found, [""; 0]);
    assert!(document["components"]["schemas"]["apiJob"]["properties"]["cron"].is_object());
}
