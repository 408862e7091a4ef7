use std::sync::Arc;

use smol_str::SmolStr;

use crate::model::{Calendar, FireId, HistoryEntry, JobData, JobDetail, Key, Trigger};
use crate::rules::edit::{Edit, Selection};

/// Changes that [`Scheduler::apply`](crate::Scheduler::apply) makes in one transaction: all of them, in order, or none.
///
/// Each method means what the [`Scheduler`](crate::Scheduler) method of the same name does.
///
/// ```
/// use scheduler_runtime::prelude::*;
///
/// let mut batch = Batch::new().upsert_job(JobDetail::new("billing", "bill").durable(true));
/// for tenant in ["north", "south"] {
///     let nightly = Trigger::new(Key::new("tenants", tenant), Schedule::cron("0 0 2 * * ?")?);
///     batch = batch.upsert_trigger(nightly.for_job("billing").data("tenant", tenant));
/// }
/// assert_eq!(batch.len(), 3);
/// # Ok::<(), scheduler_runtime::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Batch {
    pub(crate) edits: Vec<Edit>,
    pub(crate) by: Option<SmolStr>,
}

impl Batch {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many steps it has.
    pub fn len(&self) -> usize {
        self.edits.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// Says where the changes come from, for the history of pauses. The default names this node.
    pub fn by(self, who: &str) -> Self {
        Self { by: Some(who.into()), ..self }
    }

    /// For changes from somebody who may not choose what a `command`, `shell` or `http` job does.
    ///
    /// The batch fails as [`Forbidden`](crate::ErrorKind::Forbidden) if it would add, replace or delete such a job, or
    /// hand one data. That is judged inside the transaction, so no other change can slip in between.
    pub fn forbid_commands(self) -> Self {
        self.with(Edit::ForbidCommands)
    }

    fn with(mut self, edit: Edit) -> Self {
        self.edits.push(edit);
        self
    }

    fn with_pair(self, job: JobDetail, trigger: Trigger, replace: bool) -> Self {
        let trigger = Arc::new(trigger.for_job(&job.key));
        self.with(Edit::PutJob { job: Arc::new(job), replace, alone: false })
            .with(Edit::PutTrigger { trigger, replace })
    }

    /// Adds a job and a trigger for it.
    pub fn schedule(self, job: JobDetail, trigger: Trigger) -> Self {
        self.with_pair(job, trigger, false)
    }

    /// Adds or replaces a job and a trigger for it.
    pub fn upsert(self, job: JobDetail, trigger: Trigger) -> Self {
        self.with_pair(job, trigger, true)
    }

    /// Adds a durable job.
    pub fn add_job(self, job: JobDetail) -> Self {
        self.with(Edit::PutJob { job: Arc::new(job), replace: false, alone: true })
    }

    /// Adds or replaces a job.
    pub fn upsert_job(self, job: JobDetail) -> Self {
        self.with(Edit::PutJob { job: Arc::new(job), replace: true, alone: true })
    }

    /// Adds a trigger for a job that exists.
    pub fn add_trigger(self, trigger: Trigger) -> Self {
        self.with(Edit::PutTrigger { trigger: Arc::new(trigger), replace: false })
    }

    /// Adds or replaces a trigger.
    pub fn upsert_trigger(self, trigger: Trigger) -> Self {
        self.with(Edit::PutTrigger { trigger: Arc::new(trigger), replace: true })
    }

    /// Replaces a trigger with one that begins afresh.
    pub fn reschedule(self, key: impl Into<Key>, trigger: Trigger) -> Self {
        self.with(Edit::Reschedule { key: key.into(), trigger: Arc::new(trigger) })
    }

    /// Deletes a trigger, if there is one.
    pub fn unschedule(self, trigger: impl Into<Key>) -> Self {
        self.with(Edit::Unschedule(trigger.into()))
    }

    /// Deletes a job with its triggers, if there is one.
    pub fn delete_job(self, job: impl Into<Key>) -> Self {
        self.with(Edit::DeleteJob(job.into()))
    }

    /// Adds or replaces a calendar.
    pub fn upsert_calendar(self, name: &str, calendar: Calendar) -> Self {
        self.with(Edit::PutCalendar { name: name.into(), calendar: Arc::new(calendar) })
    }

    /// Deletes a calendar, if there is one.
    pub fn delete_calendar(self, name: &str) -> Self {
        self.with(Edit::DeleteCalendar(name.into()))
    }

    /// Pauses triggers.
    pub fn pause(self, selection: Selection) -> Self {
        self.with(Edit::SetPaused { selection, paused: true })
    }

    /// Resumes triggers.
    pub fn resume(self, selection: Selection) -> Self {
        self.with(Edit::SetPaused { selection, paused: false })
    }

    /// Queues one run of a job.
    pub fn run_now(self, job: impl Into<Key>) -> Self {
        self.run_now_with(job, JobData::new())
    }

    /// Queues one run of a job, with data for that run alone.
    pub fn run_now_with(self, job: impl Into<Key>, data: JobData) -> Self {
        self.with(Edit::RunNow { job: job.into(), data })
    }

    /// Queues another attempt at the slot of an entry of history.
    pub fn rerun(self, entry: &HistoryEntry) -> Self {
        self.with(Edit::Rerun(Box::new(entry.clone())))
    }

    /// Asks a job's runs to stop.
    pub fn interrupt(self, job: impl Into<Key>) -> Self {
        self.with(Edit::Interrupt { job: job.into(), only: None })
    }

    /// Asks one of a job's runs to stop.
    pub fn interrupt_fire(self, job: impl Into<Key>, fire_id: FireId) -> Self {
        self.with(Edit::Interrupt { job: job.into(), only: Some(fire_id) })
    }
}
