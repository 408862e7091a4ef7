//! What a node must be and have to claim a row.

use super::placeholders;
use super::timetable::custom_classes;
use crate::model::Calendar;
use crate::model::stored::{JobRecord, Lane, Need, Role, TriggerRecord};

/// The lane of `row`. `calendar` is the one that its trigger names.
pub(super) fn of(job: &JobRecord, row: &TriggerRecord, calendar: Option<&Calendar>) -> Lane {
    let runs_job = row.state.role != Role::Watch;
    let follows_schedule = matches!(row.state.role, Role::Schedule | Role::Owed);
    Lane {
        need: if runs_job { Need::from(&job.detail.target) } else { Need::Nothing },
        priority: row.trigger.options.priority,
        application: job.origin.application().cloned(),
        node: row.state.node,
        values: if runs_job { placeholders::required(job, Some(row)) } else { Vec::new() },
        classes: if follows_schedule { custom_classes(&row.trigger, calendar) } else { Vec::new() },
    }
}
