//! A program with a job of its own, and those of a second crate.

use scheduler_linking as _;

#[path = "../report.rs"]
mod report;

#[scheduler_runtime::scheduled(at = "startup")]
fn from_program() {}

fn main() -> scheduler_runtime::Result<()> {
    report::print()
}
