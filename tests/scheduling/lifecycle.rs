//! Start, standby and shutdown.

use scheduler_runtime::model::Reason;
use scheduler_runtime::prelude::*;
use scheduler_runtime::{ErrorKind, Phase};

use crate::rig::*;

#[tokio::test]
async fn nothing_fires_before_the_start_or_in_standby() {
    let site = Site::new();
    let scheduler = site.builder().build().await.unwrap();
    scheduler.schedule(job("a").data("takes", 4), every("t", 20)).await.unwrap();
    site.until(5).await;
    scheduler.start().await.unwrap();
    site.until(6).await;
    scheduler.standby().await;
    site.until(30).await;
    assert_eq!((scheduler.phase(), entries(&scheduler, "a").await[0].ended), (Phase::Standby, at(9)));
    scheduler.start().await.unwrap();
    site.until(40).await;
    assert_eq!(site.starts("a"), [5, 30, 40]);
}

#[tokio::test]
async fn the_startup_delay_holds_back_the_first_start() {
    let file = "scheduler: { startupDelay: 30s }\njobDetails: { boot: { targetMethod: work, at: startup } }";
    let rig = Rig::with(|builder| builder.config_text(file)).await;
    rig.add(job("a"), every("t", 50)).await;
    rig.until(40).await;
    rig.standby().await;
    rig.scheduler.start().await.unwrap();
    rig.until(60).await;
    assert_eq!((rig.starts("a"), rig.starts("boot")), (vec![30, 50], vec![30]));
}

#[tokio::test]
async fn a_startup_trigger_fires_for_each_start_and_no_reload() {
    let site = Site::shared();
    for round in 1..=2 {
        let file = "jobDetails: { boot: { targetMethod: work, at: startup } }";
        let scheduler = site.node(|builder| builder.config_text(file)).await;
        site.until(round * HOUR - 10).await;
        scheduler.reload().await.unwrap();
        site.until(round * HOUR).await;
        scheduler.shutdown().await;
    }
    assert_eq!(site.starts("boot"), [0, HOUR]);
}

/// Shuts down while the clock runs on to `second`, and returns when the shutdown ended.
async fn shut_down(site: &Site, scheduler: &Scheduler, second: i64) -> i64 {
    let shutdown = tokio::spawn({
        let scheduler = scheduler.clone();
        async move { scheduler.shutdown().await }
    });
    eventually(async || scheduler.phase() != Phase::Started).await;
    site.clock.settle().await;
    while scheduler.phase() != Phase::ShutDown {
        assert!(site.clock.now() < at(second), "it has not shut down");
        site.clock.advance(secs(1)).await;
    }
    shutdown.await.unwrap();
    second_of(site.clock.now())
}

#[tokio::test]
async fn a_shutdown_stops_claiming_and_waits_for_runs() {
    let rig = Rig::of(job("slow").data("takes", 20), once("slow", 0)).await;
    rig.add(job("other"), every("other", 5)).await;
    rig.until(1).await;
    let mut events = rig.events();
    assert_eq!(shut_down(&rig.site, &rig, 100).await, 20);
    assert_eq!(rig.starts("other"), [0]);
    use EventKind::*;
    assert_eq!(kinds(&mut events), [SchedulerShuttingDown, JobSucceeded, SchedulerShutdown]);
    assert_eq!(events.recv().await, None);
    assert_eq!(rig.run_now("other").await.unwrap_err().kind(), ErrorKind::ShutDown);
    assert_eq!(rig.scheduler.start().await.unwrap_err().kind(), ErrorKind::ShutDown);
}

#[tokio::test]
async fn a_run_that_a_shutdown_cuts_is_recovered_or_lost() {
    for (wait, cut_at) in [(true, 26), (false, 1)] {
        let site = Site::shared();
        let first = site.node(|builder| builder.set("scheduler.waitForJobsToCompleteOnShutdown", wait)).await;
        first.schedule(job("again").data("takes", 100), once("again", 0)).await.unwrap();
        first.schedule(job("lost").data("takes", 100).requests_recovery(false), once("lost", 0)).await.unwrap();
        let alarm = Trigger::new("alarm", Schedule::after(["lost"], Condition::Failure));
        first.schedule(job("alarm"), alarm).await.unwrap();
        site.until(1).await;
        assert_eq!(shut_down(&site, &first, 100).await, cut_at);
        site.until(HOUR).await;
        let rig = Rig { scheduler: site.node(|builder| builder).await, site };
        rig.until(2 * HOUR).await;
        assert_eq!(rig.outcomes("again").await, [(0, Outcome::Abandoned), (0, Outcome::Succeeded)]);
        let calls = rig.site.calls("again");
        assert!(calls[1].context.recovering() && calls[1].context.attempt() == 2);
        assert_eq!(calls[0].context.fire_id(), calls[1].context.fire_id());
        assert_eq!(rig.unrun("lost", Outcome::Lost).await, [(0, 1, Reason::Shutdown)]);
        assert_eq!((rig.starts("lost"), rig.starts("alarm")), (vec![0], vec![HOUR]));
    }
}

#[tokio::test]
async fn an_old_node_that_is_shutting_down_rolls_nothing_back() {
    let site = Site::shared();
    let node = |jobs: &'static str| {
        site.node(move |builder| {
            builder.config_text(format!("jobDetails: {jobs}")).set("scheduler.jobStore.clusterCheckinInterval", "1s")
        })
    };
    let old = node("{ slow: { targetMethod: work, at: now, jobData: { takes: 20 } } }").await;
    site.until(1).await;
    let new = node("{ added: { targetMethod: work } }").await;
    site.until(5).await;
    tokio::join!(biased; old.shutdown(), async {
        new.shutdown().await;
        site.until(30).await;
    });
    let onlooker = site.builder().connect().await.unwrap();
    assert_eq!(onlooker.job("added").await.unwrap().unwrap().state.retired, None);
}
