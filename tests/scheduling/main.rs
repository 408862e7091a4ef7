//! How a scheduler behaves, seen through its public API on the test clock.
//!
//! The tests run on the memory store, and `stores` runs them again on each of the others. To choose one by hand, set
//! `SCHEDULER_TEST_STORE` to `sqlite` or to the URL of a scratch database.
#![expect(clippy::unwrap_used, reason = "in a test's helpers, a panic is the failure")]

mod clock_changes;
mod concurrency;
mod context;
mod control;
mod dependencies;
mod failure;
mod handovers;
mod history;
mod lifecycle;
mod listener_classes;
mod listeners;
mod manual;
mod misfires;
mod pausing;
mod reruns;
mod rig;
mod schedules;
#[path = "../support/servers.rs"]
mod servers;
#[path = "../support/simulation/mod.rs"]
mod simulation;
mod slow_stores;
mod stores;
mod storms;
mod threads;
mod timers;
