//! A scheduler on a test clock, its admin server on a free loopback port, and a client.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use scheduler_runtime::SchedulerBuilder;
use scheduler_runtime::prelude::*;
use scheduler_runtime::testing::TestClock;
use serde_json::Value;

pub const TOKEN: &str = "correct-horse-battery-staple";
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Site {
    pub scheduler: Scheduler,
    pub clock: TestClock,
    pub url: String,
    pub folder: tempfile::TempDir,
}

/// A file with these `admin` settings, followed by `rest`.
pub fn file(admin: &str, rest: &str) -> String {
    format!(
        "scheduler:\n  instanceId: here\n  timeZone: UTC\n  jobStore: {{ url: memory }}\n  admin: {{ {admin} }}\n{rest}\n"
    )
}

pub fn usual_admin() -> String {
    format!("listen: '127.0.0.1:0', token: {TOKEN}")
}

pub fn builder() -> SchedulerBuilder {
    let fail =
        |context: JobContext| async move { Err::<(), _>(context.get::<String>("say").unwrap().unwrap_or_default()) };
    Scheduler::builder()
        .watch(false)
        .target("nothing", || async {})
        .target("fail", fail)
        .target("echo", |context: JobContext| async move { context.set_result(context.data()) })
        .target("linger", |context: JobContext| async move { context.cancelled().await })
}

pub fn client() -> Client {
    #[allow(deprecated, reason = "the client needs some provider, though no test uses TLS")]
    rustls::crypto::ring::default_provider().install_default().ok();
    Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).timeout(PATIENCE).build().unwrap()
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let began = Instant::now();
    while !holds().await {
        assert!(began.elapsed() < PATIENCE, "it never came true that {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

impl Site {
    pub async fn new(declarations: &str) -> Self {
        Self::from_file(&file(&usual_admin(), declarations)).await
    }

    pub async fn from_file(text: &str) -> Self {
        Self::from_builder(builder(), text, TestClock::new("2030-01-07T09:00:00Z".parse::<Moment>().unwrap())).await
    }

    pub async fn from_builder(builder: SchedulerBuilder, text: &str, clock: TestClock) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("applicationContext.yaml");
        std::fs::write(&path, text).unwrap();
        let scheduler = builder.config(path).clock(&clock).build().await.unwrap();
        scheduler.start().await.unwrap();
        let url = scheduler.admin_address().map(|address| format!("http://{address}")).unwrap_or_default();
        Self { scheduler, clock, url, folder }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("applicationContext.yaml")
    }

    /// Whether the new text was accepted.
    pub async fn reload(&self, text: &str) -> bool {
        std::fs::write(self.path(), text).unwrap();
        self.scheduler.reload().await.is_ok()
    }

    /// `line` is such as `GET /health`.
    pub fn anonymous(&self, line: &str) -> RequestBuilder {
        thread_local!(static CLIENT: Client = client());
        let (method, path) = line.split_once(' ').unwrap();
        CLIENT.with(|client| client.request(method.parse().unwrap(), format!("{}{path}", self.url)))
    }

    pub fn request(&self, line: &str) -> RequestBuilder {
        self.anonymous(line).bearer_auth(TOKEN)
    }

    pub async fn ask(&self, line: &str) -> Reply {
        send(self.request(line)).await
    }

    pub async fn tell(&self, line: &str, body: Value) -> Reply {
        send(self.request(line).body(body.to_string())).await
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ask(&format!("GET {path}")).await.is(200)
    }

    /// The latest entry of history, whole, once all that is due has run.
    pub async fn last_run(&self) -> Value {
        self.clock.settle().await;
        self.get(&format!("/api/runs/{}", self.get("/api/runs").await["items"][0]["id"])).await
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

pub async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        text: response.text().await.unwrap(),
    }
}

impl Reply {
    /// Checks the status, and gives the body if it is JSON.
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// Checks that it is a problem document with this status, which names this field.
    #[track_caller]
    pub fn refuses(&self, status: u16, field: Option<&str>) -> Value {
        let problem = self.is(status);
        assert_eq!(self.header("content-type"), "application/problem+json");
        assert_eq!((problem["status"].as_u64(), problem["field"].as_str()), (Some(status.into()), field), "{problem}");
        problem
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

/// One member of each item of a page.
pub fn column<'a>(page: &'a Value, name: &str) -> Vec<&'a str> {
    page["items"].as_array().unwrap().iter().map(|item| item[name].as_str().unwrap()).collect()
}

/// Every operation of the OpenAPI document, as a request line for the job `a`.
pub async fn operations(site: &Site) -> Vec<String> {
    let document = site.get("/api/openapi.json").await;
    let paths = document["paths"].as_object().unwrap().iter();
    let lines = paths.flat_map(|(path, methods)| {
        let path = path.replace("{group}", "DEFAULT").replace("{name}", "a").replace("{id}", "1");
        methods.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    lines.collect()
}

/// Reads a stream of events until it has held `wanted`, and returns all of it so far.
pub async fn read_until(stream: &mut reqwest::Response, wanted: &str) -> String {
    let mut text = String::new();
    while !(text.contains(wanted) && text.ends_with("\n\n")) {
        text += str::from_utf8(&stream.chunk().await.unwrap().expect("the stream ended")).unwrap();
    }
    text
}
