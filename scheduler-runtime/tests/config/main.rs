//! The configuration files, from their text to what they declare.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod annotations;
mod formats;
mod fuzz;
mod json;
mod layers;
mod limits;
mod mistakes;
mod placeholders;
mod quartz;
mod samples;
mod support;
mod watcher;
