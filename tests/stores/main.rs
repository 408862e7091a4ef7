//! Every store against the one contract suite.

mod memory;
#[path = "../support/servers.rs"]
mod servers;
mod sql;
