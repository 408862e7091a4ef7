//! `scheduler import`, through the stock binary.

mod broken;
mod crontab;
mod originals;
mod quartz;
#[path = "../support/servers.rs"]
mod servers;
mod spring;
mod stubs;
mod support;
