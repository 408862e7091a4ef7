//! The admin API and the dashboard, each test on a server of its own.
#![allow(clippy::unwrap_used)]

mod access;
mod browser;
mod commands;
mod definitions;
mod monitoring;
mod operations;
#[path = "../support/servers.rs"]
mod servers;
mod serving;
mod site;
