//! A seeded storm on the test clock, for any store, with its history checked against an independent model.
//!
//! The seed fixes the jobs, the edits and the faults. Which node wins a slot is still up to the nodes, so a failure
//! prints what was done, and may need a few runs to show again.

#![allow(dead_code, reason = "each binary that includes this file uses a part of it")]
#![allow(clippy::unwrap_used, reason = "in a test's helpers, a panic is the failure")]

mod journal;
mod link;
mod oracle;
mod plan;
mod world;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use scheduler_runtime::Clock;
use scheduler_runtime::model::Outcome;
use scheduler_runtime::store::{self, MemoryStore, Store, StoreOptions};

#[allow(unused_imports, reason = "each binary that includes this file uses a part of it")]
pub use self::link::{Defect, Lag, Link, Wire};
use self::world::World;

/// One storm.
#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    pub seed: u64,
    /// How many nodes there are when none is down. More than one needs a shared store.
    pub nodes: usize,
    /// How many things happen, each followed by about two seconds.
    pub steps: usize,
    /// A fault to plant in the store, to show that it is found.
    pub defect: Option<Defect>,
}

/// What a simulation saw.
#[must_use]
pub struct Report {
    simulation: Simulation,
    story: Vec<String>,
    /// Each way in which the scheduler broke its promises.
    pub violations: Vec<String>,
    /// How many entries of history have each outcome.
    pub outcomes: BTreeMap<Outcome, usize>,
}

impl Simulation {
    pub fn new(seed: u64, nodes: usize) -> Self {
        Self { seed, nodes, steps: 100, defect: None }
    }

    /// Runs on the store that `open` connects to, once for each life of each node. It must be empty at first.
    pub async fn run(self, open: impl AsyncFn(Clock) -> Arc<dyn Store>) -> Report {
        World::new(self, open).await.run().await
    }

    /// Runs on the database at `url`, as a cluster of its own.
    pub async fn on_url(self, url: &str) -> Report {
        let mut options = StoreOptions::new(url);
        options.instance_name = format!("simulation{}", fastrand::u64(..)).into();
        self.run(async |clock| {
            let mut options = options.clone();
            options.clock = clock;
            store::open(options).await.unwrap()
        })
        .await
    }

    /// Runs on a memory store, which is a shared one if there are several nodes.
    pub async fn in_memory(self) -> Report {
        let made = OnceLock::new();
        self.run(async |clock| {
            let mut options = StoreOptions::new("memory");
            options.clock = clock.clone();
            let fresh: Arc<dyn Store> = match self.nodes {
                1 => store::open(options).await.unwrap(),
                _ => Arc::new(MemoryStore::shared(clock)),
            };
            made.get_or_init(|| fresh).clone()
        })
        .await
    }
}

impl Report {
    /// Panics, with the whole story, if anything went wrong.
    pub fn assert_sound(&self) {
        let first: Vec<_> = self.violations.iter().take(10).map(String::as_str).collect();
        assert!(first.is_empty(), "{}\n\n{:?} found:\n{}", self.story.join("\n"), self.simulation, first.join("\n"));
    }
}
