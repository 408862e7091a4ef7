//! `http` jobs, against servers on loopback.

use std::sync::{Arc, Mutex};

use scheduler_runtime::model::{HistoryEntry, Outcome};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::support::{failure, output, run};

struct Server {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Gives these replies to successive connections, and then accepts no more.
    async fn replying(replies: Vec<String>) -> anyhow::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let server = Self { url: format!("http://{}", listener.local_addr()?), requests: Arc::default() };
        let requests = server.requests.clone();
        tokio::spawn(async move {
            for reply in replies {
                let mut stream = BufReader::new(listener.accept().await?.0);
                let mut request = String::new();
                while !request.ends_with("\r\n\r\n") && stream.read_line(&mut request).await? > 0 {}
                let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                (&mut stream).take(length.unwrap_or(0)).read_to_string(&mut request).await?;
                requests.lock().expect("no holder panics").push(request);
                stream.write_all(reply.as_bytes()).await?;
            }
            std::future::pending::<anyhow::Result<()>>().await
        });
        Ok(server)
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().expect("no holder panics").clone()
    }
}

fn reply(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn redirect(status: &str, location: &str) -> String {
    reply(&format!("{status}\r\nlocation: {location}"), "")
}

async fn send(request: Value) -> HistoryEntry {
    run(Scheduler::builder(), json!({ "http": request })).await
}

#[tokio::test]
async fn the_request_is_sent_as_declared_and_the_reply_is_the_output() -> anyhow::Result<()> {
    let server = Server::replying(vec![reply("201 Created", "thanks")]).await?;
    let url = format!("{}/hook?a=1", server.url);
    let entry = send(json!({ "method": "put", "url": url, "headers": { "X-Key": "k" }, "body": "{\"é\": 1}" })).await;
    assert_eq!((entry.outcome, output(&entry)), (Outcome::Succeeded, "thanks"));

    let [request] = &server.requests()[..] else { panic!("not one request") };
    let fire_id = format!("scheduler-fire-id: {}", entry.fire_id.expect("it ran"));
    for line in ["PUT /hook?a=1 HTTP/1.1", "x-key: k", "content-type: application/json", &fire_id, "{\"é\": 1}"] {
        assert!(request.lines().any(|each| each == line), "{line} is not in {request}");
    }
    Ok(())
}

#[tokio::test]
async fn another_status_fails_with_the_end_of_the_reply() -> anyhow::Result<()> {
    let server =
        Server::replying(vec![reply("503 Service Unavailable", &("x".repeat(300_000) + "\ntry later"))]).await?;
    let entry = send(json!({ "url": format!("{}/secret-path", server.url) })).await;
    assert_eq!(failure(&entry), format!("{} answered 503 Service Unavailable: try later", server.url));
    assert_eq!(output(&entry).len(), 64 * 1024);
    Ok(())
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_a_failure() -> anyhow::Result<()> {
    let server = Server::replying(vec![reply("200 OK", "whole").replace("whole", "wh")]).await?;
    let entry = send(json!({ "url": format!("{}/secret-path", server.url) })).await;
    assert!(failure(&entry).starts_with(&format!("the request to {} failed: ", server.url)), "{entry:?}");
    assert!(!failure(&entry).contains("secret-path"));
    Ok(())
}

#[tokio::test]
async fn a_redirect_is_followed_on_the_same_server_only() -> anyhow::Result<()> {
    let other = Server::replying(vec![reply("200 OK", "")]).await?;
    let server = Server::replying(vec![
        redirect("307 Temporary Redirect", "/moved"),
        redirect("307 Temporary Redirect", &other.url),
    ])
    .await?;
    let entry = send(json!({ "url": server.url, "headers": { "X-Api-Key": "k" }, "body": "b" })).await;
    assert!(failure(&entry).contains(&format!("the redirect to {} is not followed", other.url)), "{entry:?}");
    assert!(server.requests()[1].starts_with("POST /moved ") && server.requests()[1].ends_with("\r\nb"));
    assert_eq!(other.requests(), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_redirect_does_not_turn_a_post_into_a_get() -> anyhow::Result<()> {
    for (method, outcome) in [("POST", Outcome::Failed), ("GET", Outcome::Succeeded)] {
        let server = Server::replying(vec![redirect("302 Found", "/elsewhere"), reply("200 OK", "")]).await?;
        assert_eq!(send(json!({ "method": method, "url": server.url })).await.outcome, outcome);
    }
    Ok(())
}

#[tokio::test]
async fn a_silent_server_is_left_at_the_timeout() -> anyhow::Result<()> {
    let server = Server::replying(Vec::new()).await?;
    let entry = run(Scheduler::builder(), json!({ "http": { "url": server.url }, "timeout": "100ms" })).await;
    assert_eq!(entry.outcome, Outcome::TimedOut);
    Ok(())
}
