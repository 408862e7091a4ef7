//! Every store against the one contract suite and the simulation.

mod memory;
mod redis;
#[path = "../support/servers.rs"]
mod servers;
#[path = "../support/simulation/mod.rs"]
mod simulation;
mod sql;
mod storms;
