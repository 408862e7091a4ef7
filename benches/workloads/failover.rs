use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use scheduler_runtime::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

use crate::instruments::now_micros;
use crate::options::Options;
use crate::scratch::Scratch;
use crate::steady::percentile;

pub const CHILD: &str = "failover-child";

const NODES: usize = 3;
/// The variables that tell a child where the store is, and the settings that they stand for.
const ADDRESS: [(&str, &str); 2] =
    [("FAILOVER_URL", "scheduler.jobStore.url"), ("FAILOVER_PREFIX", "scheduler.jobStore.tablePrefix")];

/// A line that a child prints when a run starts.
#[derive(Serialize, Deserialize)]
struct Start {
    process: u32,
    recovering: bool,
    micros: i64,
}

pub async fn run(options: &Options) -> Result<Value> {
    let (n, mut scratch) = (options.number("n", 9)?, Scratch::new(options)?);
    ensure!(!scratch.is_memory(), "failover needs a shared store");
    let client = scratch.builder().connect().await?;
    let (sender, mut starts) = mpsc::unbounded_channel();
    let mut next_start = async || -> Result<Start> {
        let line: Option<String> = tokio::time::timeout(Duration::from_secs(60), starts.recv()).await?;
        Ok(serde_json::from_str(&line.context("no node is left")?)?)
    };
    let (mut nodes, mut micros) = (Vec::new(), Vec::new());
    for trial in 0..n {
        while nodes.len() < NODES {
            nodes.push(spawn(&scratch, sender.clone()).await?);
        }
        let key = format!("job-{trial}");
        client.schedule(JobDetail::new(key.as_str(), "probe"), Trigger::new(key.as_str(), Schedule::now())).await?;
        let first = next_start().await?;
        let holder = nodes.iter().position(|node| node.id() == Some(first.process)).context("an unknown node")?;
        // At any point between two check-ins.
        tokio::time::sleep(Duration::from_millis(fastrand::u64(1000..2000))).await;
        let killed = now_micros();
        nodes.swap_remove(holder).kill().await?;
        let second = next_start().await?;
        ensure!(second.recovering && !first.recovering, "the run was not recovered exactly once");
        micros.push(second.micros - killed);
        // Or the next kill could cut this run too.
        while !client.running().await?.is_empty() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
    for mut node in nodes {
        node.kill().await?;
    }
    scratch.close(vec![client]).await?;
    let [min, median, max] = [0.0, 0.5, 1.0].map(|share| percentile(&mut micros, share));
    let mut line = scratch.describe(n, json!({ "min_ms": min, "median_ms": median, "max_ms": max }));
    line["nodes"] = NODES.into();
    Ok(line)
}

/// Starts a node, waits until it fires, and from then on hands its lines to `starts`.
async fn spawn(scratch: &Scratch, starts: mpsc::UnboundedSender<String>) -> Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(CHILD).envs(ADDRESS.map(|(variable, _)| variable).into_iter().zip(scratch.address()));
    let mut node = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let mut lines = BufReader::new(node.stdout.take().context("no pipe")?).lines();
    lines.next_line().await?.context("a node did not start")?;
    tokio::spawn(async move {
        while let Ok(Some(line)) = lines.next_line().await {
            starts.send(line).ok();
        }
    });
    Ok(node)
}

/// A node on default settings, until its parent has gone. A first attempt never ends, and a recovery ends at once.
pub async fn child() -> Result<Value> {
    let mut builder = Scheduler::builder().target("probe", async |context: JobContext| {
        let start = Start { process: std::process::id(), recovering: context.recovering(), micros: now_micros() };
        println!("{}", json!(start));
        if !start.recovering {
            context.cancelled().await;
        }
    });
    for (variable, setting) in ADDRESS {
        builder = builder.set(setting, std::env::var(variable)?);
    }
    let scheduler = builder.build().await?;
    scheduler.start().await?;
    println!("started");
    tokio::task::spawn_blocking(|| std::io::read_to_string(std::io::stdin())).await??;
    std::process::exit(0)
}
