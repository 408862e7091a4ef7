//! The subcommands. To add one, give it a file here, a variant of [`Command`] and an arm in [`Command::execute`].

mod check;
mod control;
mod exec;
mod history;
mod import;
mod list;
mod migrate;
mod next;
mod nodes;
mod plan;
mod rerun;
mod run;
mod setup;
mod why;

use clap::Subcommand;
use tracing::level_filters::LevelFilter;

use super::invocation::Invocation;
use super::output::Output;
use crate::Result;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run the jobs on their schedules, until SIGINT or SIGTERM
    Run(run::Run),
    /// Validate the configuration, and show each trigger in English with its next fires
    Check(check::Check),
    /// Show the coming fire times of each trigger, or of one cron expression
    Next(next::Next),
    /// Show what applying the configuration would add, change and retire in the store
    Plan,
    /// List the stored jobs and their triggers
    List(list::List),
    /// Show how past slots ended, latest first
    History(history::History),
    /// List the nodes of the cluster
    Nodes,
    /// Explain why a job ran, is late, or did not run
    Why(why::Why),
    /// Queue one run of a job now
    Trigger(control::RunNow),
    /// Stop a job's triggers from firing
    Pause(control::Selected),
    /// Let paused triggers fire again, without catching up
    Resume(control::Selected),
    /// Ask a job's runs in flight to stop
    Interrupt(control::Interrupt),
    /// Queue another attempt at a slot that failed, was lost or was missed
    Rerun(rerun::Rerun),
    /// Run one job here and now, apart from the store, and show its output
    Exec(exec::Exec),
    /// Print an applicationContext.yaml made from Spring, Quartz or crontab files
    Import(import::Import),
    /// Write a starter applicationContext.yaml
    Init,
    /// Print the JSON Schema of the configuration file
    Schema,
    /// Make or update the store's tables
    Migrate(migrate::Migrate),
    /// Print a shell's completion script
    Completions(setup::Completions),
}

impl Default for Command {
    fn default() -> Self {
        Self::Run(run::Run::default())
    }
}

impl Command {
    pub(super) fn log_level(&self) -> LevelFilter {
        if matches!(self, Self::Run(_) | Self::Exec(_)) { LevelFilter::INFO } else { LevelFilter::WARN }
    }

    pub(super) async fn execute(self, invocation: Invocation, out: &mut Output) -> Result<()> {
        match self {
            Self::Run(run) => run.execute(invocation).await,
            Self::Check(check) => check.execute(invocation, out).await,
            Self::Next(next) => next.execute(invocation, out).await,
            Self::Plan => plan::execute(invocation, out).await,
            Self::List(list) => invocation.with_store(async |store| list.execute(store, out).await).await,
            Self::History(history) => invocation.with_store(async |store| history.execute(store, out).await).await,
            Self::Nodes => invocation.with_store(async |store| nodes::execute(store, out).await).await,
            Self::Why(why) => invocation.with_store(async |store| why.execute(store, out).await).await,
            Self::Trigger(run) => invocation.with_store(async |store| run.execute(store, out).await).await,
            Self::Pause(what) => invocation.with_store(async |store| what.set_paused(true, store, out).await).await,
            Self::Resume(what) => invocation.with_store(async |store| what.set_paused(false, store, out).await).await,
            Self::Interrupt(job) => invocation.with_store(async |store| job.execute(store, out).await).await,
            Self::Rerun(slot) => invocation.with_store(async |store| slot.execute(store, out).await).await,
            Self::Exec(exec) => exec.execute(invocation, out).await,
            Self::Import(import) => import.execute(invocation, out).await,
            Self::Init => setup::init(invocation, out),
            Self::Schema => setup::schema(out),
            Self::Migrate(migrate) => migrate.execute(invocation, out).await,
            Self::Completions(completions) => completions.execute(out),
        }
    }
}
