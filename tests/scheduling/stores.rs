//! Every feature works on every store: this binary runs itself again on each.
//!
//! No server crashes here, so none waits for its disk.

use std::process::Command;

use crate::rig::STORE_VARIABLE;
use crate::servers::{Kind, Server};

/// These never open the store that the variable names.
const STORELESS: [&str; 7] =
    ["stores::", "timers::", "manual::", "planted_defects", "a_dry_run", "a_slow_listener", "slow_stores::"];

fn run_all_on(store: &str) {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(STORELESS.iter().flat_map(|name| ["--skip", name]))
        // Each test has connections of its own, and a server allows only so many.
        .args(["--test-threads", "2"])
        .env(STORE_VARIABLE, store)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("keeps_its_promises ... ok"), "{report}");
}

#[test]
fn sqlite() {
    run_all_on("sqlite");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres() {
    run_all_on(&Server::with_arguments(Kind::Postgres, &["-c", "fsync=off"]).url());
}

#[test]
#[ignore = "needs MariaDB"]
fn mariadb() {
    run_all_on(&Server::with_arguments(Kind::Mariadb, &["--innodb-flush-log-at-trx-commit=0"]).url());
}

#[test]
#[ignore = "needs Redis"]
fn redis() {
    run_all_on(&Server::redis().url());
}
