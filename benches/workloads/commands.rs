//! Each command of the stock binary, from its spawn to its exit, on a file of `n` jobs.

use std::fmt::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use crate::instruments::{now_micros, wait_for};
use crate::options::Options;
use crate::scratch::Scratch;
use crate::timings::Timings;

const FILE: &str = r#"
scheduler: { waitForJobsToCompleteOnShutdown: false }
jobDetails:
  first: { shell: "date +%s%6N > fired", at: startup }
  failing: { command: ["false"], at: startup }
  stuck: { command: [sleep, "600"] }
"#;

const WITHOUT_A_NODE: [&str; 9] = [
    "check",
    "next",
    "next --cron @daily --dialect unix",
    "exec tenants/job-0",
    "import crontab --crontab user",
    "init -c starter.yaml",
    "schema",
    "completions bash",
    "migrate",
];
const BESIDE_A_NODE: [&str; 15] = [
    "plan",
    "list",
    "list nowhere",
    "history",
    "history failing",
    "nodes",
    "why tenants/job-0",
    "pause tenants/job-0",
    "resume tenants/job-0",
    "pause --group tenants",
    "resume --group tenants",
    "pause --all",
    "resume --all",
    "rerun failing",
    "trigger stuck",
];

pub async fn run(options: &Options) -> Result<Value> {
    let (n, mut scratch, timings) = (options.number("n", 1000)?, Scratch::new(options)?, Timings::default());
    ensure!(!scratch.is_memory(), "commands needs a store that other processes can open");
    for _ in 0..options.number("rounds", 3)? {
        let shell = Shell::new(&scratch, n, &timings)?;
        for line in WITHOUT_A_NODE {
            shell.time(line).await?;
        }
        if !scratch.is_redis() {
            shell.time("migrate --print").await?;
        }
        let node = shell.start("run, on an empty store").await?;
        let client = scratch.builder().connect().await?;
        let is_quiet = async |failures| {
            let query = HistoryQuery { job: Some("failing".into()), ..HistoryQuery::default() };
            Ok(client.history(&query).await?.len() >= failures && client.running().await?.is_empty())
        };
        wait_for("the first runs to end", async || is_quiet(1).await).await?;
        timings.note("run, from SIGTERM to exit", shell.stop(node).await?);

        let node = shell.start("run, again").await?;
        wait_for("the first runs to end", async || is_quiet(2).await).await?;
        for line in BESIDE_A_NODE {
            shell.time(line).await?;
        }
        wait_for("a run to interrupt", async || {
            Ok(client.running().await?.iter().any(|run| run.job().name() == "stuck"))
        })
        .await?;
        shell.time("interrupt stuck").await?;
        shell.stop(node).await?;
        shell.check_none_is_left_out().await?;
        scratch.close(vec![client]).await?;
    }
    Ok(scratch.describe(n, json!({ "median_ms": timings.medians() })))
}

/// A folder with the files, and the binary pointed at the scratch store.
struct Shell<'a> {
    folder: tempfile::TempDir,
    settings: [String; 3],
    timings: &'a Timings,
}

impl<'a> Shell<'a> {
    fn new(scratch: &Scratch, n: usize, timings: &'a Timings) -> Result<Self> {
        let (folder, mut file, mut crontab) = (tempfile::tempdir()?, FILE.to_owned(), String::new());
        for i in 0..n {
            let (minute, hour) = (i % 60, i / 60 % 24);
            writeln!(file, "  tenants/job-{i}:\n    command: [echo, \"{i}\"]\n    cron: 0 {minute} {hour} 1 1 ? 2090")?;
            writeln!(crontab, "{minute} {hour} * * * /usr/local/bin/report --tenant {i}")?;
        }
        std::fs::write(folder.path().join("applicationContext.yaml"), file)?;
        std::fs::write(folder.path().join("crontab"), crontab)?;
        let settings = scratch.settings().map(|(key, value)| format!("--set={key}={value}"));
        Ok(Self { folder, settings, timings })
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scheduler"));
        command.args(&self.settings).args(line.split(' ')).current_dir(&self.folder).env_remove("SCHEDULER_CONFIG");
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    async fn output(&self, line: &str) -> Result<Vec<u8>> {
        let output = self.command(line).output().await?;
        ensure!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    }

    async fn time(&self, line: &str) -> Result<()> {
        self.timings.time(line, self.output(line)).await.map(drop)
    }

    /// Starts a node, and notes how long it took until its first job read the clock.
    async fn start(&self, name: &str) -> Result<Child> {
        let (fired, log) = (self.folder.path().join("fired"), std::fs::File::create(self.folder.path().join("log"))?);
        let (spawned, mut node) = (now_micros(), self.command("run").stdout(Stdio::null()).stderr(log).spawn()?);
        wait_for("the first fire", async || {
            ensure!(node.try_wait()?.is_none(), "`run` failed: {}", self.log());
            Ok(fired.metadata().is_ok_and(|file| file.len() > 0))
        })
        .await?;
        let micros = std::fs::read_to_string(&fired)?.trim().parse::<i64>()? - spawned;
        self.timings.note(name, Duration::from_micros(micros.try_into()?));
        std::fs::remove_file(fired)?;
        Ok(node)
    }

    async fn stop(&self, mut node: Child) -> Result<Duration> {
        let start = Instant::now();
        kill(Pid::from_raw(node.id().context("the node has gone")?.try_into()?), Signal::SIGTERM)?;
        ensure!(node.wait().await?.success(), "`run` failed: {}", self.log());
        Ok(start.elapsed())
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    async fn check_none_is_left_out(&self) -> Result<()> {
        let (help, timed) = (String::from_utf8(self.output("--help").await?)?, self.timings.names());
        let listed = help.split_once("Commands:\n").context("the help lists no commands")?.1;
        for command in listed.lines().map_while(|line| line.split_whitespace().next()) {
            let is_timed = timed.iter().any(|name| name.split([' ', ',']).next() == Some(command));
            ensure!(is_timed || command == "help", "`{command}` is not timed");
        }
        Ok(())
    }
}
