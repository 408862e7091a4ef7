//! Blocking functions, which hold a thread in real time.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use scheduler_runtime::prelude::*;

use crate::rig::*;

/// Holds each caller until the test lets it through.
#[derive(Default)]
struct Turnstile {
    arrived: AtomicUsize,
    allowed: AtomicUsize,
}

fn block(turnstile: Bean<Turnstile>) {
    let place = turnstile.arrived.fetch_add(1, SeqCst);
    while turnstile.allowed.load(SeqCst) <= place {
        std::thread::sleep(Duration::from_millis(1));
    }
}

async fn rig_with(threads: u32) -> (Rig, Arc<Turnstile>) {
    let turnstile = Arc::new(Turnstile::default());
    let rig = Rig::with(|builder| {
        builder.set("scheduler.threadPool.threadCount", threads).bean(turnstile.clone()).blocking_target("block", block)
    });
    (rig.await, turnstile)
}

#[tokio::test]
async fn the_thread_pool_limits_blocking_functions_and_no_others() {
    let (rig, turnstile) = rig_with(2).await;
    for key in ["a", "b", "c", "d", "e"] {
        rig.add(JobDetail::new(key, "block"), once(key, 0)).await;
    }
    rig.add(job("async"), once("async", 0).priority(0)).await;
    eventually(async || turnstile.arrived.load(SeqCst) >= 2 && !rig.entries("async").await.is_empty()).await;
    assert_eq!(rig.running().await.unwrap().len(), 2);
    turnstile.allowed.store(5, SeqCst);
    rig.site.clock.settle().await;
    assert_eq!(rig.history(&HistoryQuery::default()).await.unwrap().len(), 6);
}

#[tokio::test]
async fn a_function_that_ignores_its_timeout_overruns_and_keeps_its_place() {
    let (rig, turnstile) = rig_with(8).await;
    let trigger = every("t", 2).repeat_count(1).misfire_instruction(MisfireInstruction::IgnoreMisfires);
    rig.add(JobDetail::new("a", "block").timeout(secs(3)), trigger).await;
    eventually(async || turnstile.arrived.load(SeqCst) == 1).await;
    eventually(async || {
        rig.site.clock.jump(secs(1));
        rig.running().await.unwrap()[0].overrunning
    })
    .await;
    rig.site.clock.advance(secs(30)).await;
    assert_eq!((turnstile.arrived.load(SeqCst), rig.outcomes("a").await), (1, vec![]));
    turnstile.allowed.store(2, SeqCst);
    eventually(async || rig.entries("a").await.len() == 2).await;
    assert_eq!(rig.outcomes("a").await, [(0, Outcome::TimedOut), (2, Outcome::Succeeded)]);
}

#[cfg(unix)]
#[tokio::test]
async fn the_test_clock_waits_for_a_child_process() {
    let rig = Rig::of(JobDetail::new("a", Target::shell("echo $SCHEDULER_SCHEDULED_TIME")), every("t", HOUR)).await;
    rig.until(HOUR).await;
    let output: Vec<_> = rig.entries("a").await.iter().map(|entry| entry.detail.output.clone().unwrap()).collect();
    assert_eq!(output, ["2030-01-01T00:00:00Z\n", "2030-01-01T01:00:00Z\n"]);
}
