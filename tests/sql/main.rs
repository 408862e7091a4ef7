//! What is particular to the SQL store. The contract that it shares with the others is in `tests/stores`.

#![allow(clippy::unwrap_used, reason = "in a test's helpers, a panic is the failure")]

#[macro_use]
mod database;
#[path = "../support/servers.rs"]
mod servers;

mod connections;
mod opening;
mod transactions;
mod upkeep;
