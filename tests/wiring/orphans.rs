//! Nothing that a job started outlives its run, or the scheduler.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use scheduler_runtime::model::Outcome;
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{ended, eventually, output, run, start};

/// Starts a grandchild, and another under `timeout`, which has a process group of its own. All ignore SIGTERM.
const FAMILY: &str = r#"trap '' TERM; echo started; echo $$ >> pids
    sleep 300 & echo $! >> pids
    timeout 300 sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 300' &
    wait"#;

async fn family_in(folder: &Path) -> Vec<String> {
    let listed = || Some(fs::read_to_string(folder.join("pids")).ok()?.lines().map(String::from).collect::<Vec<_>>());
    let pids = eventually("the family has started", async || listed().filter(|pids| pids.len() == 3)).await;
    assert!(pids.iter().all(|pid| is_alive(pid)));
    pids
}

fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

async fn all_gone(pids: &[String]) {
    eventually("the processes have gone", async || pids.iter().all(|pid| !is_alive(pid)).then_some(())).await;
}

fn shell_in(folder: &Path, line: &str) -> Value {
    json!({ "shell": line, "workingDirectory": folder })
}

#[tokio::test]
async fn a_background_process_neither_holds_the_run_open_nor_outlives_it() {
    let entry = run(Scheduler::builder(), json!({ "shell": "sleep 300 & echo $!" })).await;
    assert_eq!(entry.outcome, Outcome::Succeeded);
    all_gone(&[output(&entry).trim().parse::<u32>().expect("a process id").to_string()]).await;
}

#[tokio::test]
async fn an_interrupt_lets_a_grandchild_clean_up() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let line = r#"sh -c 'trap "sleep 1; echo cleaned; exit" TERM; sleep 300 & : > ready; wait'; echo not reached"#;
    let scheduler = start(Scheduler::builder(), shell_in(folder.path(), line)).await?;
    eventually("the trap is set", async || folder.path().join("ready").exists().then_some(())).await;
    scheduler.interrupt("subject").await?;
    let entry = ended(&scheduler).await;
    assert_eq!((entry.outcome, output(&entry)), (Outcome::Interrupted, "cleaned\n"));
    Ok(())
}

#[tokio::test]
async fn processes_that_ignore_an_interrupt_are_killed_and_their_output_kept() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let scheduler = start(Scheduler::builder(), shell_in(folder.path(), FAMILY)).await?;
    let pids = family_in(folder.path()).await;
    scheduler.interrupt("subject").await?;
    let entry = ended(&scheduler).await;
    assert_eq!((entry.outcome, output(&entry)), (Outcome::Interrupted, "started\n"));
    all_gone(&pids).await;
    Ok(())
}

#[tokio::test]
async fn killing_the_scheduler_leaves_nothing_and_its_store_url_was_never_inherited() -> anyhow::Result<()> {
    // The scheduler to kill is this same test, run again as a process of its own.
    if let Some(folder) = std::env::var_os("DOOMED_IN") {
        let line = format!("echo ${{STORE-hidden}} $OTHER $SCHEDULER_DATA_FILE > seen; {FAMILY}");
        let mut job = shell_in(folder.as_ref(), &line);
        job["jobData"] = json!({ "a": "x".repeat(200_000) });
        let entry = run(Scheduler::builder().set("scheduler.jobStore.url", "${STORE}"), job).await;
        anyhow::bail!("the run ended before the scheduler was killed: {entry:?}");
    }
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("orphans::killing_the_scheduler").env("DOOMED_IN", folder.path());
    command.envs([("STORE", "memory"), ("OTHER", "inherited")]);
    let mut scheduler = command.stdout(Stdio::null()).kill_on_drop(true).spawn()?;

    let pids = family_in(folder.path()).await;
    let seen = fs::read_to_string(folder.path().join("seen"))?;
    let data_file = Path::new(seen.trim_end().strip_prefix("hidden inherited ").expect("only the store is hidden"));
    assert!(data_file.exists());
    scheduler.kill().await?;
    all_gone(&pids).await;
    eventually("the data file has gone", async || (!data_file.exists()).then_some(())).await;
    Ok(())
}
