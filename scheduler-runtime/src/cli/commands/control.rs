//! `trigger`, `pause`, `resume` and `interrupt`: changes made in the store, for its nodes to act on.

use clap::Args;
use serde_json::{Value, json};

use crate::cli::invocation::Connection;
use crate::cli::output::Output;
use crate::config::parse_override;
use crate::model::{JobData, Key};
use crate::rules::liveness::is_responsive;
use crate::rules::wording::counted;
use crate::store::JobQuery;
use crate::{Batch, Error, ErrorKind, Result, Selection};

// Data for one run. A doc comment here would become the help of each command that takes it.
#[derive(Args)]
pub(in crate::cli) struct ExtraData {
    /// Job data for this run alone
    #[arg(long = "data", value_name = "KEY=VALUE")]
    pairs: Vec<String>,
}

impl ExtraData {
    pub(super) fn read(&self) -> Result<JobData> {
        let pair = |pair: &String| -> Result<(String, Value)> {
            parse_override(pair).map_err(|error| error.context("--data").with_help("write it like --data region=eu"))
        };
        self.pairs.iter().map(pair).collect()
    }
}

#[derive(Args)]
pub(in crate::cli) struct RunNow {
    /// The job, as group/name or a bare name
    job: Key,
    #[command(flatten)]
    data: ExtraData,
}

impl RunNow {
    pub(super) async fn execute(self, store: &Connection, out: &mut Output) -> Result<()> {
        store.job(&self.job).await?;
        let fires = store.scheduler.run_now_with(&self.job, self.data.read()?).await?;
        warn_if_nobody_fires(store, fires.len()).await?;
        let text = format_args!("Queued {} of {}", counted(fires.len(), "run"), self.job);
        out.result(&json!({ "job": self.job, "fireIds": fires }), text);
        Ok(())
    }
}

pub(super) async fn warn_if_nobody_fires(store: &Connection, queued: usize) -> Result<()> {
    if queued == 0 {
        return Err(Error::invalid("nothing was queued: the job runs on each node, and no node is running"));
    }
    let (nodes, now) = (store.scheduler.nodes().await?, store.scheduler.now().await?);
    if !nodes.iter().any(|node| node.firing && is_responsive(node, now)) {
        tracing::warn!("no scheduler is firing, so the run waits until one is");
    }
    Ok(())
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(in crate::cli) struct Selected {
    /// The job, as group/name or a bare name
    job: Option<Key>,
    /// One trigger, instead of a job
    #[arg(long)]
    trigger: Option<Key>,
    /// Every job in this group
    #[arg(long)]
    group: Option<String>,
    /// Everything
    #[arg(long)]
    all: bool,
}

impl Selected {
    pub(super) async fn set_paused(self, paused: bool, store: &Connection, out: &mut Output) -> Result<()> {
        let (selection, mut result, what) = match self {
            Self { job: Some(job), .. } => {
                store.job(&job).await?;
                (Selection::job(&job), json!({ "job": job }), job.to_string())
            }
            Self { trigger: Some(key), .. } => {
                (Selection::trigger(&key), json!({ "trigger": key }), format!("the trigger {key}"))
            }
            Self { group: Some(group), .. } => {
                let members = JobQuery { group: Some(group.as_str().into()), limit: 1, ..JobQuery::default() };
                // Pausing a mistyped group would leave the real one firing, with nothing to show for it.
                if paused && store.scheduler.jobs(&members).await?.is_empty() {
                    return Err(Error::new(ErrorKind::NotFound, format_args!("no job is in the group `{group}`")));
                }
                (Selection::JobGroup(group.as_str().into()), json!({ "group": group }), format!("the group {group}"))
            }
            _ => (Selection::All, json!({ "all": true }), "everything".to_owned()),
        };
        let batch = Batch::new().by(&who());
        store.scheduler.apply(if paused { batch.pause(selection) } else { batch.resume(selection) }).await?;
        result["paused"] = paused.into();
        out.result(&result, format_args!("{} {what}", if paused { "Paused" } else { "Resumed" }));
        Ok(())
    }
}

/// Who is at the keyboard, and where.
fn who() -> String {
    let user = ["SUDO_USER", "USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    let place = format!("the command line on {}", gethostname::gethostname().to_string_lossy());
    user.map_or_else(|| place.clone(), |user| format!("{user} at {place}"))
}

#[derive(Args)]
pub(in crate::cli) struct Interrupt {
    /// The job, as group/name or a bare name
    job: Key,
}

impl Interrupt {
    pub(super) async fn execute(self, store: &Connection, out: &mut Output) -> Result<()> {
        let runs = store.suggesting(&self.job, store.scheduler.interrupt(&self.job).await).await?;
        let text = match runs {
            0 => format!("{} is not running", self.job),
            _ => format!("Asked {} of {} to stop", counted(runs, "run"), self.job),
        };
        out.result(&json!({ "job": self.job, "interrupted": runs }), text);
        Ok(())
    }
}
