#![allow(clippy::unwrap_used, reason = "in a test's helpers, a panic is the failure")]

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use redis::FromRedisValue;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::{self, Store, StoreOptions};
use scheduler_runtime::{Result, SchedulerBuilder};

use crate::servers::Server;

/// What every key begins with under the default settings.
pub const PREFIX: &str = "sched_{scheduler}:";

/// Sends one command, as an operator would.
pub fn send<T: FromRedisValue>(server: &Server, words: &[&str]) -> T {
    let mut connection = redis::Client::open(server.url()).unwrap().get_connection().unwrap();
    redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
}

pub fn configure(server: &Server, setting: &str, value: &str) {
    send(server, &["CONFIG", "SET", setting, value])
}

pub fn key(name: &str) -> String {
    format!("{PREFIX}{name}")
}

pub async fn open(url: &str) -> Result<Arc<dyn Store>> {
    store::open(StoreOptions::new(url)).await
}

pub fn refusal<T>(result: Result<T>) -> String {
    result.err().expect("it to be refused").to_string()
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds().await {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

pub fn once_now(key: &str) -> (JobDetail, Trigger) {
    (JobDetail::new(key, "note"), Trigger::new(key, Schedule::now()))
}

pub fn batch(jobs: impl IntoIterator<Item = (JobDetail, Trigger)>) -> Batch {
    jobs.into_iter().fold(Batch::new(), |batch, (job, trigger)| batch.schedule(job, trigger))
}

/// A run of the target `note`.
#[derive(Clone, Debug)]
pub struct Note {
    pub job: Key,
    pub node: String,
    pub fence: u64,
}

/// The runs of every scheduler that it has built.
#[derive(Clone, Default)]
pub struct Notes(Arc<Mutex<Vec<Note>>>);

impl Notes {
    pub fn builder(&self, server: &Server) -> SchedulerBuilder {
        let notes = self.0.clone();
        let note = move |context: JobContext| {
            let (job, node) = (context.job().key.clone(), context.instance_id().to_owned());
            notes.lock().unwrap().push(Note { job, node, fence: context.fence() });
            std::future::ready(())
        };
        Scheduler::builder().annotations(false).set("scheduler.jobStore.url", server.url()).target("note", note)
    }

    pub fn all(&self) -> Vec<Note> {
        self.0.lock().unwrap().clone()
    }

    pub async fn reach(&self, count: usize) {
        eventually("the jobs have run", async || self.0.lock().unwrap().len() >= count).await;
    }
}
