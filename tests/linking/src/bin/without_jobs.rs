//! A program that never names the crate of jobs, and so has none.

#[path = "../report.rs"]
mod report;

fn main() -> scheduler_runtime::Result<()> {
    report::print()
}
