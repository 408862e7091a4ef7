//! The workloads of the admin server, and the full store that they share.

pub mod dashboard;
pub mod routes;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use scheduler_runtime::SchedulerBuilder;
use scheduler_runtime::model::HistoryEntry;
use scheduler_runtime::model::stored::Changes;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::{self, Purpose, StoreOptions};
use serde_json::json;

use crate::scratch::{Scratch, in_batches, now};

const JOBS: usize = 100_000;
const RUNS_PER_JOB: usize = 10;
const RUNS_PER_COMMIT: usize = 2000;
const TOKEN: &str = "benchmark-token";

fn key(i: usize) -> Key {
    format!("group{}/job{i}", i % 100).into()
}

/// The `i`th of some triggers that are spread over the coming day, from an hour away.
fn daily(key: Key, i: usize) -> Trigger {
    Trigger::new(key, Schedule::FixedRate(Duration::from_secs(86_400)))
        .start_time(now() + Duration::from_secs(3600 + i as u64 % 80_000))
}

/// A scheduler that serves the API, and a client of it.
struct Site {
    scheduler: Scheduler,
    client: reqwest::Client,
    address: std::net::SocketAddr,
}

impl Site {
    /// With `n` jobs that run until they are interrupted, and `runs` of history, whose job and trigger `owner` names.
    async fn open(
        scratch: &Scratch,
        builder: SchedulerBuilder,
        (n, runs): (usize, usize),
        owner: impl Fn(usize) -> Key,
    ) -> Result<Self> {
        let [url, prefix] = scratch.address();
        let mut options = StoreOptions::new(url);
        options.table_prefix = prefix.into();
        let store = store::open(options).await?;
        let scheduler = builder
            .store(store.clone())
            .set("scheduler.admin", json!({ "listen": "127.0.0.1:0", "token": TOKEN }))
            .target("stuck", async |context: JobContext| context.cancelled().await)
            .build()
            .await?;
        in_batches(&scheduler, n, |batch, i| batch.schedule(JobDetail::new(key(i), "stuck"), daily(key(i), i))).await?;
        let end = now();
        let entry = |i: usize| {
            let time = end - Duration::from_millis((runs - i) as u64 * 80);
            let outcome = if i.is_multiple_of(97) { Outcome::Failed } else { Outcome::Succeeded };
            let mut entry = HistoryEntry::new(owner(i), owner(i), time, outcome, "earlier".into(), time);
            (entry.attempt, entry.started) = (1, Some(time));
            entry
        };
        for first in (0..runs).step_by(RUNS_PER_COMMIT) {
            let history = (first..runs.min(first + RUNS_PER_COMMIT)).map(entry).collect();
            store.begin(Purpose::Complete).await?.commit(Changes { history, ..Changes::default() }).await?;
        }
        #[allow(deprecated, reason = "the client needs some provider, though it uses no TLS")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let client = reqwest::Client::builder().no_proxy().redirect(Policy::none()).build()?;
        Ok(Self { address: scheduler.admin_address().context("the admin API is not served")?, scheduler, client })
    }

    /// Sends `METHOD PATH [BODY]`, and returns once the reply has begun. A refusal is an error.
    async fn send(&self, request: &str) -> Result<reqwest::Response> {
        let (method, rest) = request.split_once(' ').context("no method")?;
        let (path, body) = rest.split_once(' ').unwrap_or((rest, ""));
        let kind = if body.starts_with('{') { "application/json" } else { "application/x-www-form-urlencoded" };
        let call = self.client.request(method.parse()?, format!("http://{}{path}", self.address)).bearer_auth(TOKEN);
        let call = if body.is_empty() { call } else { call.header(CONTENT_TYPE, kind).body(body.to_owned()) };
        let reply = call.send().await?;
        ensure!(reply.status().as_u16() < 400, "{request}: {} {}", reply.status(), reply.text().await?);
        Ok(reply)
    }

    async fn fetch(&self, request: &str) -> Result<String> {
        Ok(self.send(request).await?.text().await?)
    }
}
