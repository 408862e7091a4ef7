//! `command` and `shell` jobs.

#[cfg(unix)]
mod account;
#[cfg(unix)]
mod child;
#[cfg(unix)]
mod env_file;
#[cfg(unix)]
mod launch;
#[cfg(unix)]
mod session;
#[cfg(unix)]
mod spawn;

use super::Output;
use crate::JobContext;
use crate::model::Target;

#[cfg(unix)]
pub(crate) use child::run;

/// Variables that the scheduler sets for a child, over all others.
///
/// One that is too long for the environment goes into a file instead, which `NAME_FILE` names.
pub(crate) type Variables = Vec<(&'static str, String)>;

pub(crate) async fn run_job(context: JobContext) -> Result<(), String> {
    let Target::Process(process) = context.target() else { return Err("the target is not a process".into()) };
    let variables = vec![
        ("SCHEDULER_JOB", context.job().key.to_string()),
        ("SCHEDULER_TRIGGER", context.trigger().key.to_string()),
        ("SCHEDULER_FIRE_ID", context.fire_id().to_string()),
        ("SCHEDULER_SCHEDULED_TIME", context.scheduled_time().to_string()),
        ("SCHEDULER_ATTEMPT", context.attempt().to_string()),
        ("SCHEDULER_INSTANCE_ID", context.instance_id().to_owned()),
        ("SCHEDULER_DATA", serde_json::Value::Object(context.data()).to_string()),
    ];
    run(process, variables, context.cancellation_token().cancelled_owned(), &mut Output::of_run(&context)).await
}

#[cfg(not(unix))]
pub(crate) async fn run(
    _: &crate::model::Process,
    _: Variables,
    _: impl Future<Output = ()>,
    _: &mut Output,
) -> Result<(), String> {
    Err("`command` and `shell` need a Unix system".into())
}
