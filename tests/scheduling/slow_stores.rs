//! On a durable store, results are written while claims go on.

use std::sync::Arc;

use scheduler_runtime::prelude::*;
use scheduler_runtime::store::{self, StoreOptions};

use crate::rig::*;
use crate::simulation::{Lag, Link, Wire};

async fn behind_a_link(most_runs: usize) -> (Rig, Arc<Link>) {
    let site = Site::new();
    let mut options = StoreOptions::new(format!("sqlite:{}", site.folder.path().join("slow.db").display()));
    options.clock = (&site.clock).into();
    let link = Link::new(store::open(options).await.unwrap(), None);
    let scheduler = site.node(|node| node.store(link.clone()).set("scheduler.maxConcurrentJobs", most_runs)).await;
    (Rig { site, scheduler }, link)
}

#[tokio::test]
async fn claims_go_on_beside_slow_results_but_do_not_run_away() {
    let (rig, link) = behind_a_link(4).await;
    for key in (0..20).map(|index| format!("job{index}")) {
        rig.add(job(&key), once(&key, 1)).await;
    }
    link.slow_down(Lag::BeforeCompleting, (&rig.site.clock).into());
    rig.until(9).await;
    assert_eq!(rig.starts("*"), [1; 8], "as many results may wait as runs may go");
    rig.until(120).await;
    assert_eq!((rig.starts("*").len(), rig.census().await.unwrap().jobs), (20, 0));
}

#[tokio::test]
async fn a_run_that_is_stored_during_a_read_back_is_not_started_again() {
    let (rig, link) = behind_a_link(100).await;
    rig.add(job("ending").data("takes", 5), once("ending", 0)).await;
    rig.add(job("unheard"), once("unheard", 2)).await;
    rig.until(1).await;
    link.set(Wire::LosesReply);
    link.slow_down(Lag::AfterReadingRuns, (&rig.site.clock).into());
    rig.until(60).await;
    assert_eq!((rig.starts("ending"), rig.site.calls("unheard").len()), (vec![0], 1));
    assert!(rig.site.calls("unheard")[0].started > at(5), "the read-back must outlast the other run");
}
