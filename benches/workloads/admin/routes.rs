//! Each HTTP route, on a store of `n` jobs, a `narrow` job with one trigger and a `wide` one with `n`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use super::{JOBS, RUNS_PER_JOB, Site, TOKEN, daily, key};
use crate::instruments::wait_for;
use crate::options::Options;
use crate::scratch::{Scratch, in_batches};
use crate::timings::Timings;

/// The API reuses a dear answer for up to five seconds, and a reused one would flatter it.
const UNTIL_COLD: Duration = Duration::from_millis(5100);

/// `overview` is first, so it pays for the counts that later ones may reuse.
const GENERAL: &str = r#"GET /api/overview
GET /health
GET /metrics
GET /api/running
GET /api/nodes
GET /api/timeline
GET /api/activity
GET /api/activity?minutes=1440
GET /api/jobs
GET /api/jobs?retired=false&limit=25
GET /api/jobs?after=group9/job9
GET /api/jobs?group=group50
GET /api/jobs?search=nowhere
GET /api/jobs?retired=true
GET /api/triggers
GET /api/triggers?search=nowhere
GET /api/runs
GET /api/runs?after=100
GET /api/runs?outcome=failed,timedOut,interrupted,lost,abandoned
GET /api/runs?outcome=paused,resumed
GET /api/targets
GET /api/config
GET /api/openapi.json
GET /
GET /dashboard
GET /assets/js/main.js
GET /sign-in?token={token}
POST /sign-in token={token}
POST /sign-out
POST /api/preview {"cron": "0 0 9 L * ?", "zone": "Europe/Berlin"}
PUT /api/jobs/made/new {"targetMethod": "stuck", "cron": "0 0 2 1 1 ? 2090"}
DELETE /api/jobs/made/new
PUT /api/calendars/holidays {"kind": "holiday", "dates": ["2090-12-25"]}
GET /api/calendars
GET /api/calendars/holidays
DELETE /api/calendars/holidays
POST /api/pause {"jobGroup": "group50"}
POST /api/resume {"jobGroup": "group50"}
POST /api/pause {"triggerGroup": "wide"}
POST /api/resume {"triggerGroup": "wide"}
POST /api/pause {"all": true}
POST /api/resume {"all": true}
POST /api/standby
POST /api/start
POST /api/config/reload"#;

/// `@` stands for `narrow` or `wide`. Its first trigger has the job's own key.
const OF_A_JOB: &str = r#"GET /api/jobs?group=@
GET /api/jobs/@/job
GET /api/jobs/@/job/why
GET /api/triggers?job=@/job
GET /api/triggers/@/job
GET /api/triggers/@/job/why
GET /api/runs?job=@/job
PUT /api/jobs/@/job {"targetMethod": "stuck", "durable": true, "jobData": {"edited": true}}
PUT /api/triggers/@/extra {"jobDetail": "@/job", "cron": "0 0 2 1 1 ? 2090"}
DELETE /api/triggers/@/extra
POST /api/jobs/@/job/pause
POST /api/jobs/@/job/resume
POST /api/triggers/@/job/pause
POST /api/triggers/@/job/resume"#;

pub async fn run(options: &Options) -> Result<Value> {
    let (n, mut scratch) = (options.number("n", JOBS)?, Scratch::new(options)?);
    let runs = options.number("runs", RUNS_PER_JOB * n)?;
    let owner = |i: usize| if i % 10 == 1 { "wide/job".into() } else { key(i % n) };
    let site = Site::open(&scratch, scratch.builder(), (n, runs), owner).await?;
    site.scheduler.start().await?;
    let survey = Survey { site, timings: Timings::default() };
    for round in 0..options.number("rounds", 3)? {
        let cold = tokio::time::sleep(if round == 0 { Duration::ZERO } else { UNTIL_COLD });
        survey.add_job("narrow", 1).await?;
        survey.add_job("wide", n).await?;
        scratch.analyze().await?;
        cold.await;
        for request in GENERAL.lines() {
            survey.time(request).await?;
        }
        survey.time_streams().await?;
        survey.time_job("narrow").await?;
        survey.time_job("wide").await?;
    }
    survey.check_none_is_left_out().await?;
    scratch.close(vec![survey.site.scheduler]).await?;
    Ok(scratch.describe(n, json!({ "runs": runs, "median_ms": survey.timings.medians() })))
}

struct Survey {
    site: Site,
    timings: Timings,
}

impl Survey {
    async fn add_job(&self, group: &str, triggers: usize) -> Result<()> {
        let job = Key::from(format!("{group}/job"));
        self.site.scheduler.add_job(JobDetail::new(&job, "stuck").durable(true)).await?;
        let key = |i| if i == 0 { job.clone() } else { format!("{group}/trigger{i}").into() };
        in_batches(&self.site.scheduler, triggers, |batch, i| batch.add_trigger(daily(key(i), i).for_job(&job))).await
    }

    async fn time(&self, request: &str) -> Result<()> {
        let name = request.split_once(" {").filter(|_| request.starts_with("PUT")).map_or(request, |(name, _)| name);
        self.timings.time(name, self.site.fetch(&request.replace("{token}", TOKEN))).await.map(drop)
    }

    /// Ends by deleting the job.
    async fn time_job(&self, group: &str) -> Result<()> {
        for request in OF_A_JOB.replace('@', group).lines() {
            self.time(request).await?;
        }
        for kind in ["jobs", "triggers"] {
            self.time(&format!("POST /api/{kind}/{group}/job/run")).await?;
            self.interrupt(kind, group).await?;
        }
        let runs = self.site.fetch(&format!("GET /api/runs?job={group}/job&limit=1")).await?;
        let id =
            serde_json::from_str::<Value>(&runs)?["items"][0]["id"].as_u64().context("no run is in the history")?;
        for request in ["GET /api/runs/@", "POST /api/runs/@/rerun"] {
            let name = request.replace('@', &format!("{{{group}}}"));
            self.timings.time(&name, self.site.fetch(&request.replace('@', &id.to_string()))).await?;
        }
        self.interrupt("jobs", group).await?;
        self.time(&format!("DELETE /api/jobs/{group}/job")).await
    }

    /// Waits for the queued run to start, interrupts it, and waits for its end.
    async fn interrupt(&self, kind: &str, group: &str) -> Result<()> {
        let scheduler = &self.site.scheduler;
        wait_for("a run to start", async || Ok(!scheduler.running().await?.is_empty())).await?;
        self.time(&format!("POST /api/{kind}/{group}/job/interrupt")).await?;
        wait_for("a run to end", async || Ok(scheduler.running().await?.is_empty())).await
    }

    /// A stream is timed until its opening. The first of `changes` comes on a timer, so only an event is waited for.
    async fn time_streams(&self) -> Result<()> {
        let open = async |request| {
            let mut stream = self.site.send(request).await?;
            stream.chunk().await?.context("the stream did not open")?;
            Ok(stream)
        };
        self.timings.time("GET /api/changes", open("GET /api/changes")).await?;
        let mut events = self.timings.time("GET /api/events", open("GET /api/events?job=narrow/job")).await?;
        let first_event = async {
            self.site.fetch("POST /api/jobs/narrow/job/run").await?;
            let chunk = tokio::time::timeout(Duration::from_secs(10), events.chunk()).await??;
            ensure!(chunk.is_some_and(|chunk| chunk.starts_with(b"event:")), "no event came");
            Ok(())
        };
        self.timings.time("GET /api/events from a run's request to its first event", first_event).await?;
        self.interrupt("jobs", "narrow").await
    }

    /// The OpenAPI document is made from the router, so it lists every route under `/api`.
    async fn check_none_is_left_out(&self) -> Result<()> {
        let document: Value = serde_json::from_str(&self.site.fetch("GET /api/openapi.json").await?)?;
        let timed = self.timings.names();
        for (path, methods) in document["paths"].as_object().context("the document has no paths")? {
            for method in methods.as_object().context("a path has no methods")?.keys() {
                let fits = |name: &String| {
                    let mut words = name.split([' ', '?']);
                    let (verb, asked) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
                    verb.eq_ignore_ascii_case(method)
                        && asked.split('/').count() == path.split('/').count()
                        && asked.split('/').zip(path.split('/')).all(|(it, part)| it == part || part.starts_with('{'))
                };
                ensure!(timed.iter().any(fits), "{method} {path} is not timed");
            }
        }
        Ok(())
    }
}
