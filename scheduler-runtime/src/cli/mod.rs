//! The command line, which the stock binary and every program with jobs of its own share.
//!
//! Each file in [`commands`] holds one subcommand's arguments and what it does.

mod arguments;
mod commands;
mod failure;
mod invocation;
mod logging;
mod output;
mod signals;
mod times;

use std::process::ExitCode;

use self::invocation::Invocation;
use self::output::Output;
use crate::SchedulerBuilder;

/// Does what the process's arguments ask, with the targets, beans and settings of `builder`.
///
/// With no arguments it runs the scheduler until SIGINT or SIGTERM; `--help` lists the other commands. The exit status
/// is 0 when done, 1 for a failure or invalid input, and 2 for wrong usage. Logs go to standard error, unless the
/// program has installed a `tracing` subscriber of its own.
///
/// ```no_run
/// use scheduler_runtime::prelude::*;
///
/// #[scheduled(cron = "0/5 * * * * ?")]
/// async fn heartbeat() {
///     println!("tick");
/// }
///
/// #[tokio::main]
/// async fn main() -> std::process::ExitCode {
///     scheduler_runtime::cli(Scheduler::builder()).await
/// }
/// ```
pub async fn cli(builder: SchedulerBuilder) -> ExitCode {
    let (options, command) = match arguments::parse() {
        Ok(parsed) => parsed,
        Err(usage) => return failure::report_usage(&usage),
    };
    let mut output = Output::new(options.json);
    logging::install(command.log_level(), options.json, output.secrets());
    let done = async { command.execute(Invocation::new(builder, &options, output.secrets())?, &mut output).await };
    match done.await.and(output.finish()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => failure::report(&error, options.json, output.secrets()),
    }
}
