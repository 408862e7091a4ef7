//! Who gets in, from where, with how much, and what they never see.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::site::{Site, TOKEN, file, operations, read_until, send, usual_admin};

const JOB: &str = "jobDetails: { a: { targetMethod: nothing, cron: '0 0 12 * * ?' } }";

async fn cookie(site: &Site) -> String {
    let reply = send(
        site.anonymous("POST /sign-in")
            .header("content-type", "application/x-www-form-urlencoded")
            .body(format!("token={TOKEN}")),
    )
    .await;
    reply.is(303);
    let cookie = reply.header("set-cookie");
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite") && !cookie.contains(TOKEN), "{cookie}");
    cookie.split(';').next().unwrap().to_owned()
}

#[tokio::test]
async fn every_operation_needs_the_token() {
    let site = Site::new(JOB).await;
    let operations = operations(&site).await;
    assert!(operations.len() > 35);
    for line in operations.iter().map(String::as_str).chain(["GET /api/nothing", "PATCH /api/jobs"]) {
        send(site.anonymous(line)).await.refuses(401, None);
        send(site.anonymous(line).bearer_auth("wrong")).await.refuses(401, None);
    }
    for page in ["GET /", "GET /dashboard", "GET /sign-in?token=wrong", "GET /sign-in?token="] {
        let reply = send(site.anonymous(page)).await;
        assert!(reply.status == 401 && reply.text.contains("Sign in") && reply.header("set-cookie").is_empty());
    }
    for open in ["GET /health", "GET /metrics"] {
        send(site.anonymous(open)).await.is(200);
    }
}

#[tokio::test]
async fn a_near_miss_is_answered_like_any_other() {
    let site = Site::new(JOB).await;
    let far = send(site.anonymous("GET /api/jobs").bearer_auth("x")).await;
    for guess in ["", &TOKEN[..TOKEN.len() - 1], &format!("{TOKEN}x"), &TOKEN.to_uppercase()] {
        let near = send(site.anonymous("GET /api/jobs").bearer_auth(guess)).await;
        assert_eq!((near.status, near.text), (401, far.text.clone()));
    }
    send(site.anonymous(&format!("GET /api/jobs?token={TOKEN}"))).await.is(401);
    send(site.anonymous("GET /api/jobs").header("authorization", format!("bearer {TOKEN}"))).await.is(200);
}

#[tokio::test]
async fn a_new_token_shuts_out_the_old_one_with_its_cookies_and_streams() {
    let site = Site::new(JOB).await;
    let cookie = format!("other=1; {}", cookie(&site).await);
    let with_cookie = async || send(site.anonymous("GET /api/jobs").header("cookie", &cookie)).await.status;
    assert_eq!(with_cookie().await, 200);
    let stream = site.request("GET /api/events").send().await.unwrap();

    assert!(site.reload(&file("listen: '127.0.0.1:0', token: a-second-token", JOB)).await);
    assert_eq!((with_cookie().await, site.ask("GET /api/jobs").await.status), (401, 401));
    send(site.anonymous("GET /api/jobs").bearer_auth("a-second-token")).await.is(200);
    stream.text().await.expect("the stream should end");

    assert!(site.reload(&file("listen: '127.0.0.1:0'", JOB)).await);
    send(site.anonymous("GET /api/jobs")).await.is(401);
    send(site.anonymous("GET /api/jobs").bearer_auth("a-second-token")).await.is(401);
}

#[tokio::test]
async fn another_site_changes_nothing() {
    let site = Site::new(JOB).await;
    let cookie = cookie(&site).await;
    let foreign = [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "https://other.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
    ];
    let mut changes = operations(&site).await;
    changes.retain(|line| !line.starts_with("GET"));
    for line in changes.iter().map(String::as_str).chain(["POST /sign-in", "POST /sign-out"]) {
        for (name, value) in foreign {
            let reply = send(site.anonymous(line).header("cookie", &cookie).header(name, value)).await;
            reply.refuses(403, None);
            assert_eq!(reply.header("access-control-allow-origin"), "");
        }
    }
    assert_eq!(site.get("/api/runs").await["items"], json!([]));
    for (name, value) in [("sec-fetch-site", "same-origin"), ("origin", &site.url)] {
        send(site.anonymous("POST /api/jobs/DEFAULT/a/pause").header("cookie", &cookie).header(name, value))
            .await
            .is(204);
    }
}

#[tokio::test]
async fn a_loopback_server_answers_only_to_its_own_name() {
    let site = Site::new(JOB).await;
    for line in ["GET /api/jobs", "GET /", "GET /health", "GET /metrics"] {
        for host in ["other.example", "localhost.other.example:80", "127.0.0.1.other.example"] {
            send(site.request(line).header("host", host)).await.refuses(403, None);
        }
        for host in ["localhost:9", "LOCALHOST", "[::1]:8080"] {
            send(site.request(line).header("host", host)).await.is(200);
        }
    }
}

#[tokio::test]
async fn a_body_may_have_one_mebibyte() {
    let site = Site::new(JOB).await;
    let padded = |length: usize| format!("{{}}{}", " ".repeat(length - 2));
    send(site.request("POST /api/jobs/DEFAULT/a/run").body(padded(1 << 20))).await.is(202);

    // Neither body is ever finished, so only a refusal that does not wait for the end can come back.
    let over = (1 << 20) + 1;
    for rest in [
        format!("content-length: {over}\r\n\r\n"),
        format!("transfer-encoding: chunked\r\n\r\n{over:x}\r\n{}", padded(over)),
    ] {
        let mut socket = tokio::net::TcpStream::connect(site.scheduler.admin_address().unwrap()).await.unwrap();
        let head =
            format!("POST /api/jobs/DEFAULT/a/run HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {TOKEN}\r\n");
        socket.write_all((head + &rest).as_bytes()).await.unwrap();
        let mut status = [0; 12];
        socket.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 413");
    }
}

#[tokio::test]
async fn pages_forbid_everything_but_their_own_files() {
    let site = Site::new(JOB).await;
    for line in ["GET /", "GET /sign-in", "GET /api/jobs", "GET /assets/js/main.js"] {
        let reply = site.ask(line).await;
        let policy = reply.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"), "{line}");
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
    site.ask("GET /assets/..%2Fmod.rs").await.refuses(404, None);
}

#[tokio::test]
async fn no_reply_holds_a_secret() {
    // Cargo sets this variable, and whatever a job is handed from the environment counts as a secret.
    let from_environment = std::env::var("CARGO_MANIFEST_DIR").unwrap();
    let password = "hunter2hunter2";
    let jobs = format!(
        "jobDetails:
  a:
    shell: 'echo $LEAK {TOKEN} $URL; exit 3'
    env: {{ LEAK: '${{CARGO_MANIFEST_DIR}}', URL: 'postgres://app:{password}@db/app' }}
    description: 'opens with {TOKEN}'
    jobData: {{ {TOKEN}: ['{TOKEN}'] }}
    fixedRate: 1h
calendars: {{ a: {{ kind: weekly, daysOfWeek: [SUN], description: '{TOKEN}' }} }}"
    );
    let site = Site::new(&jobs).await;
    let mut events = site.request("GET /api/events").send().await.unwrap();
    assert_eq!(site.last_run().await["output"], "****** ****** postgres://app:******@db/app\n");
    let echo = json!({ "targetMethod": "echo", "at": "now", "durable": true, "jobData": { "it": TOKEN } });
    let mut seen = site.tell("PUT /api/jobs/DEFAULT/b", echo).await.text;
    seen += &site.last_run().await.to_string();
    seen += &site.tell("PUT /api/jobs/DEFAULT/c", json!({ "targetMethod": TOKEN, "at": "now" })).await.text;
    assert!(!site.reload(&file(&format!("{}, tokn: x", usual_admin()), &jobs.replace("env: {", "env: { [], "))).await);
    assert!(!site.reload(&file(&format!("{}, tokn: x", usual_admin()), &jobs)).await);
    seen += &read_until(&mut events, "tokn").await;

    let mut lines = operations(&site).await;
    lines.retain(|line| line.starts_with("GET") && !line.ends_with("/events") && !line.ends_with("/changes"));
    let others = ["GET /", "GET /health", "GET /metrics", "GET /api/jobs/DEFAULT/b/why"];
    for line in lines.iter().map(String::as_str).chain(others) {
        let reply = site.ask(line).await;
        reply.is(200);
        seen += &format!("\n{line}: {reply:?}");
    }
    for secret in [TOKEN, password, &from_environment] {
        assert_eq!(seen.lines().find(|line| line.contains(secret)), None);
    }
}

#[tokio::test]
async fn an_edit_cannot_write_the_mask_over_a_secret() {
    let site = Site::new("").await;
    let job = json!({ "targetMethod": "echo", "durable": true, "jobData": { "db": "mysql://app:swordfish@db" } });
    let shown = site.tell("PUT /api/jobs/DEFAULT/a", job.clone()).await.is(201)["definition"].clone();
    assert_eq!(shown["jobData"]["db"], "mysql://app:******@db");
    site.tell("PUT /api/jobs/DEFAULT/a", shown).await.refuses(400, Some("jobData"));
    site.tell("PUT /api/jobs/DEFAULT/a", job).await.is(200);
}
