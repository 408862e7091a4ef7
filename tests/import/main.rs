//! `scheduler import`, through the stock binary.

mod broken;
mod crontab;
mod originals;
mod quartz;
#[allow(dead_code, reason = "each test binary uses some of the servers")]
#[path = "../support/servers.rs"]
mod servers;
mod spring;
mod stubs;
mod support;
