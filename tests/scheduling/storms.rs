//! The seeded simulation. `SCHEDULER_TEST_SEEDS=0..1000` runs other seeds than the usual few.

use std::collections::BTreeSet;

use scheduler_runtime::prelude::*;

use crate::rig::Site;
use crate::simulation::{Defect, Simulation};

/// Runs each seed, and returns the outcomes that came about.
async fn weather(nodes: usize) -> BTreeSet<Outcome> {
    let chosen = std::env::var("SCHEDULER_TEST_SEEDS").ok().map(|seeds| {
        let (first, end) = seeds.split_once("..").expect("a range of seeds");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let mut outcomes = BTreeSet::new();
    for seed in chosen.unwrap_or(if Site::new().url.is_some() { 0..1 } else { 0..8 }) {
        let (simulation, site) = (Simulation::new(seed, nodes), Site::new());
        let report = match &site.url {
            Some(url) => simulation.on_url(url).await,
            None => simulation.in_memory().await,
        };
        report.assert_sound();
        outcomes.extend(report.outcomes.into_keys());
    }
    outcomes
}

#[tokio::test]
async fn one_node_keeps_its_promises() {
    use Outcome::*;
    let outcomes = weather(1).await;
    assert!(outcomes.is_superset(&[Succeeded, Failed, Missed, Skipped].into()), "too mild: {outcomes:?}");
}

#[tokio::test]
async fn a_cluster_keeps_its_promises() {
    let outcomes = weather(3).await;
    assert!(outcomes.contains(&Outcome::Abandoned), "too mild: {outcomes:?}");
}

#[tokio::test]
async fn the_simulation_finds_planted_defects() {
    for (defect, symptom) in [
        (Defect::IgnoresLimits, "overlaps"),
        (Defect::ForgetsOutcomes, "no outcome"),
        (Defect::ForgetsProgress, "ran twice"),
        (Defect::LosesTriggers, "has stopped"),
    ] {
        let report = Simulation { defect: Some(defect), steps: 30, ..Simulation::new(0, 1) }.in_memory().await;
        assert!(report.violations.iter().any(|it| it.contains(symptom)), "{defect:?}: {:?}", report.violations);
    }
}
