//! The node: an ordinary program on [`scheduler_runtime::cli`], whose jobs write down what they do.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use nix::sys::signal::{SigSet, Signal, raise};
use scheduler_runtime::prelude::*;
use serde::Deserialize;

use super::journal::{self, Note, Step};

/// The variable that makes this program a node, and gives it its name in the journal.
pub const NAME: &str = "FAULTS_NODE";
/// How many seconds its clock is ahead.
pub const SKEW: &str = "FAULTS_SKEW";
/// Set for the release that also has the target `novel`.
pub const NEW_RELEASE: &str = "FAULTS_NEW_RELEASE";

const GLANCE: Duration = Duration::from_millis(50);

pub fn main() -> ExitCode {
    // Even a frozen node ends with the scenario that started it, however that ends.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL).expect("a parent to watch");
    // A write past the limit on a file's size then fails, as it does on a full disk.
    SigSet::from(Signal::SIGXFSZ).thread_block().expect("a signal that can be blocked");

    let mut builder = Scheduler::builder().target("work", work).target("report_health", report_health);
    if std::env::var_os(NEW_RELEASE).is_some() {
        builder = builder.target("novel", work);
    }
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime.expect("a runtime").block_on(scheduler_runtime::cli(builder))
}

/// What a run of `work` does, from its job data.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Orders {
    millis: u64,
    /// It goes on until a file of this name is there.
    until: Option<String>,
    /// It keeps its thread while it waits.
    hogs: bool,
    failures: u32,
    kills_its_node: bool,
    /// How many runs have ended before this one, if the job has `persistJobData`.
    count: u64,
}

async fn work(context: JobContext, Data(orders): Data<Orders>) -> Result<()> {
    note(&context, Step::Began);
    context.set_result(context.fence())?;
    if orders.kills_its_node {
        raise(Signal::SIGKILL)?;
    }
    let busy = async {
        tokio::time::sleep(Duration::from_millis(orders.millis)).await;
        while orders.until.as_ref().is_some_and(|file| !Path::new(file).exists()) {
            if orders.hogs {
                std::thread::sleep(GLANCE);
            } else {
                tokio::time::sleep(GLANCE).await;
            }
        }
    };
    if context.cancellation_token().run_until_cancelled(busy).await.is_none() {
        note(&context, Step::Cancelled);
        context.put("spoiled", true)?;
    } else if context.attempt() <= orders.failures {
        note(&context, Step::Failed);
        bail!("as ordered");
    } else {
        context.put("count", orders.count + 1)?;
        note(&context, Step::Ended);
    }
    Ok(())
}

/// Keeps the node's health in a file, for as long as the node lives.
async fn report_health(context: JobContext) {
    let scheduler = context.scheduler().clone();
    tokio::spawn(async move {
        loop {
            let health = serde_json::to_string(&scheduler.health().await).expect("health to have a JSON form");
            std::fs::write(format!("{}.health", name()), health).expect("a writable folder");
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    });
}

fn name() -> String {
    std::env::var(NAME).expect("a name")
}

fn note(context: &JobContext, step: Step) {
    let skew: i64 = std::env::var(SKEW).map_or(0, |skew| skew.parse().expect("seconds"));
    let clock = super::now();
    journal::append(&Note {
        step,
        node: name(),
        job: context.job().key.to_string(),
        trigger: context.trigger().key.to_string(),
        slot: context.scheduled_time(),
        fire_id: context.fire_id(),
        attempt: context.attempt(),
        recovering: context.recovering(),
        fence: context.fence(),
        at: Moment::from_millis(clock.as_millis() - skew * 1000),
        clock,
        data: context.data(),
    });
}
