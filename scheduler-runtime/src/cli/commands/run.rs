//! `run`: the scheduler itself.

use clap::Args;

use crate::cli::invocation::Invocation;
use crate::cli::signals::Signals;
use crate::config::Context;
use crate::rules::timetable::describe;
use crate::rules::wording::{counted, local};
use crate::store::TriggerQuery;
use crate::{ErrorKind, Result, Scheduler};

/// How many triggers the log names at the start.
const LISTED: usize = 50;

#[derive(Args, Default)]
pub(in crate::cli) struct Run {
    /// Log each fire instead of running it, and leave the store alone
    #[arg(long)]
    dry_run: bool,
}

impl Run {
    pub(super) async fn execute(self, mut invocation: Invocation) -> Result<()> {
        let signals = Signals::listen()?;
        let mut context = invocation.load().await?;
        if self.dry_run {
            invocation.builder.dry_run = true;
            invocation.builder.isolate(&mut context);
            tracing::info!("a dry run: fires are logged, and nothing runs");
        }
        log_configuration(&context);
        invocation.builder.give_up = signals.stop.clone();
        let scheduler = match invocation.builder.build_from(context).await {
            Err(error) if error.kind() == ErrorKind::ShutDown && signals.stop.is_cancelled() => return Ok(()),
            built => built?,
        };
        let served = signals.stop.run_until_cancelled(serve(&scheduler, &signals)).await;
        scheduler.shutdown().await;
        tracing::info!("shut down");
        served.unwrap_or(Ok(()))
    }
}

/// Returns when the start fails, or the program's own code shuts the scheduler down.
async fn serve(scheduler: &Scheduler, signals: &Signals) -> Result<()> {
    log_triggers(scheduler).await?;
    if scheduler.settings().auto_startup {
        scheduler.start().await?;
        tracing::info!(instance_id = %scheduler.instance_id(), "started");
    } else {
        tracing::info!(instance_id = %scheduler.instance_id(), "in standby, because autoStartup is false");
    }
    loop {
        tokio::select! {
            () = signals.reload.notified() => scheduler.request_reload(),
            () = scheduler.stopped() => return Ok(()),
        }
    }
}

fn log_configuration(context: &Context) {
    let Context { settings, declarations, files, notes, secrets, .. } = context;
    let files = files.iter().map(|file| file.display().to_string()).collect::<Vec<_>>().join(", ");
    tracing::info!(
        store = %secrets.mask(&settings.job_store.url),
        application = %settings.application,
        config = (!files.is_empty()).then_some(files),
        "starting with {} and {}",
        counted(declarations.jobs.len(), "job"),
        counted(declarations.triggers.len(), "trigger"),
    );
    for note in notes.iter() {
        tracing::warn!(at = note.location.as_ref().map(tracing::field::display), "{}", note.message);
    }
}

async fn log_triggers(scheduler: &Scheduler) -> Result<()> {
    let rows = scheduler.triggers(&TriggerQuery { limit: LISTED + 1, ..TriggerQuery::default() }).await?;
    for row in rows.iter().take(LISTED).filter(|row| row.state.retired.is_none()) {
        tracing::info!(
            job = %row.trigger.job,
            trigger = (row.trigger.key != row.trigger.job).then(|| tracing::field::display(row.key())),
            next = row.due().map(|due| local(due, row.zone)),
            held = row.hold().map(|hold| hold.to_string()),
            "{}",
            describe(&row.trigger),
        );
    }
    if rows.len() > LISTED {
        tracing::info!("and more triggers, which `check` and `list` show");
    }
    Ok(())
}
