//! Keeps a sender who is trusted with schedules from choosing what a process or a request does.

use super::Edit;
use crate::model::stored::RowId;
use crate::model::{JobData, Key, Program, Target, Trigger};
use crate::rules::Draft;
use crate::{Error, ErrorKind, Result};

/// Refuses `edit` if it defines, replaces or deletes a `command`, `shell` or `http` job, or changes what one is handed.
pub(super) fn refuse(draft: &mut Draft<'_>, edit: &Edit) -> Result<()> {
    match edit {
        Edit::PutJob { job, .. } => match field_of(&job.target) {
            Some(field) => Err(forbidden(&job.key, field, "defined").with_field(field)),
            None => unless_code(draft, &job.key, "replaced"),
        },
        Edit::DeleteJob(job) => unless_code(draft, job, "deleted"),
        Edit::PutTrigger { trigger, .. } => {
            replacing(draft, &trigger.key).and(handing_on(draft, &trigger.job, trigger))
        }
        Edit::Reschedule { key, trigger } => match draft.row(RowId::main(key)) {
            Some(old) => replacing(draft, key).and(handing_on(draft, &old.trigger.job, trigger)),
            // Without the old row, there is no telling here whose trigger it would become.
            None => Err(super::not_found("trigger", key)),
        },
        Edit::Unschedule(key) => replacing(draft, key),
        Edit::RunNow { job, data } => handing(draft, job, data),
        Edit::Rerun(entry) => handing(draft, &entry.job, &entry.detail.job_data).and(handing(
            draft,
            &entry.job,
            &entry.detail.trigger_data,
        )),
        Edit::PutCalendar { .. }
        | Edit::DeleteCalendar(_)
        | Edit::SetPaused { .. }
        | Edit::Interrupt { .. }
        | Edit::ForbidCommands => Ok(()),
    }
}

fn field_of(target: &Target) -> Option<&'static str> {
    match target {
        Target::Function(_) | Target::Method(_) | Target::Class(_) => None,
        Target::Process(process) if matches!(process.program, Program::Shell(_)) => Some("shell"),
        Target::Process(_) => Some("command"),
        Target::Http(_) => Some("http"),
    }
}

fn forbidden(job: &Key, kind: &str, deed: &str) -> Error {
    Error::new(ErrorKind::Forbidden, format_args!("the `{kind}` job `{job}` may not be {deed} from here"))
        .with_help("declare it in the file, or set `scheduler.admin.allowCommands`")
}

fn unless_code(draft: &mut Draft<'_>, job: &Key, deed: &str) -> Result<()> {
    let kind = draft.job(job).and_then(|job| field_of(&job.detail.target));
    kind.map_or(Ok(()), |kind| Err(forbidden(job, kind, deed)))
}

fn handing(draft: &mut Draft<'_>, job: &Key, data: &JobData) -> Result<()> {
    if data.is_empty() {
        return Ok(());
    }
    unless_code(draft, job, "handed data").map_err(|error| error.with_field("jobData"))
}

fn handing_on(draft: &mut Draft<'_>, job: &Key, trigger: &Trigger) -> Result<()> {
    if !trigger.schedule.upstream().is_empty() {
        unless_code(draft, job, "made to follow other jobs").map_err(|error| error.with_field("after"))?;
    }
    handing(draft, job, &trigger.options.job_data)
}

/// Taking a trigger's data away changes what its job is handed too.
fn replacing(draft: &mut Draft<'_>, trigger: &Key) -> Result<()> {
    match draft.row(RowId::main(trigger)).filter(|old| !old.trigger.options.job_data.is_empty()) {
        Some(old) => unless_code(draft, &old.trigger.job, "parted from a trigger's data"),
        None => Ok(()),
    }
}
