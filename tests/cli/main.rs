//! The command line, through the real binary, and every answer of `why`, on the test clock.
#![cfg(unix)]

mod check;
mod exec;
mod harness;
mod next;
mod run;
mod setup;
mod store;
mod usage;
mod why;

const PROGRAM: &str = env!("CARGO_BIN_EXE_scheduler");
