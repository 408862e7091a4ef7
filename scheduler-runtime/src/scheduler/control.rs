//! Changing what is scheduled. Each call is one transaction, and takes effect across the cluster.

use smol_str::{SmolStr, format_smolstr};

use super::{Batch, Scheduler};
use crate::Result;
use crate::engine::Wiring;
use crate::model::stored::Reads;
use crate::model::{Calendar, FireId, HistoryEntry, JobData, JobDetail, Key, Trigger};
use crate::rules::edit::{self, Applied, Edit, Selection};
use crate::rules::{Draft, Known, validate};
use crate::store::{Purpose, Transaction};

impl Batch {
    /// Which lock it needs.
    pub(crate) fn purpose(&self) -> Purpose {
        if self.edits.iter().any(Edit::reshapes) { Purpose::Reshape } else { Purpose::Edit }
    }

    fn first_reads(&self, reads: &mut Reads) {
        self.edits.iter().for_each(|edit| edit.first_reads(reads));
    }
}

impl Scheduler {
    /// Makes all of the batch's changes, in order, or none.
    ///
    /// # Errors
    ///
    /// - [`Invalid`](crate::ErrorKind::Invalid) if a definition cannot work, names a target that this program lacks,
    ///   would never fire, or closes a cycle of `after` triggers.
    /// - [`NotFound`](crate::ErrorKind::NotFound) if a step names a job, a trigger or a calendar that is not there.
    /// - [`Clash`](crate::ErrorKind::Clash) if a key is taken, or belongs to an annotation or a file.
    /// - [`Store`](crate::ErrorKind::Store) if the store fails. The changes may have been made all the same.
    ///
    /// The methods that make a single change fail in the same ways.
    pub async fn apply(&self, batch: Batch) -> Result<Applied> {
        let wiring = self.engine().wiring();
        let by = self.vet(&batch, &wiring)?;
        let rule = |draft: &mut Draft<'_>| edit::apply(draft, &batch.edits, &by);
        self.engine().transact(batch.purpose(), &wiring, |reads| batch.first_reads(reads), rule).await
    }

    /// As [`Self::apply`], once, in a transaction that was begun elsewhere for [`Batch::purpose`].
    ///
    /// Listeners hear nothing, since only the owner of the transaction knows whether it lasts.
    #[cfg_attr(not(any(feature = "sqlite", feature = "postgres", feature = "mysql")), expect(dead_code))]
    pub(crate) async fn apply_within(
        &self,
        mut transaction: Box<dyn Transaction + '_>,
        batch: &Batch,
    ) -> Result<Applied> {
        let wiring = self.engine().wiring();
        let by = self.vet(batch, &wiring)?;
        let rule = |draft: &mut Draft<'_>| edit::apply(draft, &batch.edits, &by);
        let (applied, mut effects) = self
            .engine()
            .decide(&mut *transaction, &wiring, Known::default(), |reads| batch.first_reads(reads), rule)
            .await?;
        crate::engine::keep_history(&mut effects.changes, wiring.settings.history.keep);
        transaction.commit(effects.changes).await.map(|()| applied)
    }

    /// Refuses what is wrong whatever the store holds. Returns who the batch's pauses are recorded as coming from.
    fn vet(&self, batch: &Batch, wiring: &Wiring) -> Result<SmolStr> {
        self.ensure_open()?;
        let mut by = SmolStr::default();
        for edit in &batch.edits {
            match edit {
                Edit::PutJob { job, .. } => {
                    let found = || match self.0.remote_targets || wiring.dry_run {
                        true => Ok(()),
                        false => wiring.targets.resolve(&job.target, &wiring.beans).map(drop),
                    };
                    validate::job(job)
                        .and_then(|()| found())
                        .map_err(|error| error.context(format_args!("job `{}`", job.key)))?;
                }
                Edit::PutTrigger { trigger, .. } => {
                    validate::trigger(trigger)
                        .map_err(|error| error.context(format_args!("trigger `{}`", trigger.key)))?;
                }
                Edit::PutCalendar { name, calendar } => {
                    validate::name("the calendar's name", name)?;
                    validate::calendar(calendar).map_err(|error| error.context(format_args!("calendar `{name}`")))?;
                }
                Edit::RunNow { data, .. } => validate::job_data(data)?,
                Edit::SetPaused { .. } => {
                    by = batch.by.clone().unwrap_or_else(|| format_smolstr!("code on {}", wiring.env.instance_id));
                }
                _ => {}
            }
        }
        Ok(by)
    }

    /// Adds a job and a trigger for it. Neither key may be taken.
    pub async fn schedule(&self, job: JobDetail, trigger: Trigger) -> Result<()> {
        self.apply(Batch::new().schedule(job, trigger)).await.map(drop)
    }

    /// Adds or replaces a job and a trigger for it. Doing so again with the same definitions changes nothing.
    pub async fn upsert(&self, job: JobDetail, trigger: Trigger) -> Result<()> {
        self.apply(Batch::new().upsert(job, trigger)).await.map(drop)
    }

    /// Adds a job without a trigger. It must be [durable](JobDetail::durable).
    pub async fn add_job(&self, job: JobDetail) -> Result<()> {
        self.apply(Batch::new().add_job(job)).await.map(drop)
    }

    /// Adds or replaces a job. Its triggers, its pause and its stored data stay.
    pub async fn upsert_job(&self, job: JobDetail) -> Result<()> {
        self.apply(Batch::new().upsert_job(job)).await.map(drop)
    }

    /// Adds a trigger for the job that it [names](Trigger::for_job), which may be a declared one.
    pub async fn add_trigger(&self, trigger: Trigger) -> Result<()> {
        self.apply(Batch::new().add_trigger(trigger)).await.map(drop)
    }

    /// Adds or replaces a trigger. As in a reload, only a change of schedule, zone or calendar moves its next fire.
    pub async fn upsert_trigger(&self, trigger: Trigger) -> Result<()> {
        self.apply(Batch::new().upsert_trigger(trigger)).await.map(drop)
    }

    /// Replaces the trigger at `key` with one for the same job that begins afresh.
    pub async fn reschedule(&self, key: impl Into<Key>, trigger: Trigger) -> Result<()> {
        self.apply(Batch::new().reschedule(key, trigger)).await.map(drop)
    }

    /// Deletes a trigger and its waiting retries, and says whether there was one. A job that is not durable goes with
    /// its last trigger.
    pub async fn unschedule(&self, trigger: impl Into<Key>) -> Result<bool> {
        Ok(self.apply(Batch::new().unschedule(trigger)).await?.deleted > 0)
    }

    /// Deletes a job and its triggers, and says whether there was one. Runs in flight finish, and history stays.
    pub async fn delete_job(&self, job: impl Into<Key>) -> Result<bool> {
        Ok(self.apply(Batch::new().delete_job(job)).await?.deleted > 0)
    }

    /// Adds or replaces a calendar. The triggers that use it move to their first fire from now.
    pub async fn upsert_calendar(&self, name: &str, calendar: Calendar) -> Result<()> {
        self.apply(Batch::new().upsert_calendar(name, calendar)).await.map(drop)
    }

    /// Deletes a calendar that no trigger uses, and says whether there was one.
    pub async fn delete_calendar(&self, name: &str) -> Result<bool> {
        Ok(self.apply(Batch::new().delete_calendar(name)).await?.deleted > 0)
    }

    /// Pauses triggers and their waiting retries. Runs in flight go on.
    pub async fn pause(&self, selection: Selection) -> Result<()> {
        self.apply(Batch::new().pause(selection)).await.map(drop)
    }

    /// Resumes every selected trigger, however it was paused. The slots that passed meanwhile are recorded as skipped.
    pub async fn resume(&self, selection: Selection) -> Result<()> {
        self.apply(Batch::new().resume(selection)).await.map(drop)
    }

    /// Queues one run of a job, even a paused one, and returns its fire id: one for each node, with `scope: node`.
    pub async fn run_now(&self, job: impl Into<Key>) -> Result<Vec<FireId>> {
        self.run_now_with(job, JobData::new()).await
    }

    /// As [`Self::run_now`], with data for that run alone.
    pub async fn run_now_with(&self, job: impl Into<Key>, data: JobData) -> Result<Vec<FireId>> {
        Ok(self.apply(Batch::new().run_now_with(job, data)).await?.fires)
    }

    /// Queues another attempt at the slot of `entry`, with the same scheduled time and fire id.
    ///
    /// # Errors
    ///
    /// [`Clash`](crate::ErrorKind::Clash) if an attempt at that slot is already queued or running.
    pub async fn rerun(&self, entry: &HistoryEntry) -> Result<Vec<FireId>> {
        Ok(self.apply(Batch::new().rerun(entry)).await?.fires)
    }

    /// Asks a job's runs to stop, and says how many there were. Another node hears of it at its next check-in.
    pub async fn interrupt(&self, job: impl Into<Key>) -> Result<usize> {
        Ok(self.apply(Batch::new().interrupt(job)).await?.interrupted)
    }
}
