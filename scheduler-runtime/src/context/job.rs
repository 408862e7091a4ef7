use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{SchedulerContext, shared};
use crate::engine::flight::Flight;
use crate::model::stored::Upstream;
use crate::model::{FireId, JobData, JobDetail, Key, Moment, Target, Trigger, Zone};
use crate::registry::Beans;
use crate::rules::completion::Unschedule;
use crate::rules::validate;
use crate::{Error, Result, Scheduler, Secrets};

/// What a run knows about itself, and how it tells the scheduler what should happen next. It is cheap to clone.
///
/// ```
/// use scheduler_runtime::prelude::*;
///
/// #[scheduled(cron = "0 0 2 * * ?", zone = "Europe/Berlin")]
/// async fn bill(context: JobContext) {
///     // The slot, not the time now: a catch-up or a retry still bills the right day.
///     let day = context.scheduled_time().in_zone(context.zone()).date();
///     println!("billing {day} under the idempotency key {}", context.fire_id());
/// }
/// ```
#[derive(Clone)]
pub struct JobContext(Arc<Flight>);

impl JobContext {
    pub(crate) fn new(flight: Arc<Flight>) -> Self {
        Self(flight)
    }

    /// The job, as it was when the run was claimed.
    pub fn job(&self) -> &JobDetail {
        &self.0.job.detail
    }

    /// The trigger that fired. For "run now" its key is `MANUAL/` and the job's.
    pub fn trigger(&self) -> &Trigger {
        &self.0.run.trigger
    }

    /// The trigger's zone.
    pub fn zone(&self) -> Zone {
        self.0.run.zone
    }

    /// The slot that this run is for. A catch-up, a retry and a recovery all see the original one.
    pub fn scheduled_time(&self) -> Moment {
        self.0.run.fire.slot
    }

    /// When this attempt was claimed, by the store's clock.
    pub fn fire_time(&self) -> Moment {
        self.0.run.started
    }

    /// The trigger's slot before this one.
    pub fn previous_fire_time(&self) -> Option<Moment> {
        self.0.run.fire.previous
    }

    /// The trigger's slot after this one, if that is known.
    pub fn next_fire_time(&self) -> Option<Moment> {
        self.0.run.fire.next
    }

    /// Which attempt at the slot this is, from 1. Recoveries count.
    pub fn attempt(&self) -> u32 {
        self.0.run.fire.attempt
    }

    /// Whether the previous attempt was cut off, and so may have done any part of the work.
    pub fn recovering(&self) -> bool {
        self.0.run.fire.detail.recovering
    }

    /// The same for every attempt at this slot: an idempotency key.
    pub fn fire_id(&self) -> FireId {
        self.0.run.fire.id
    }

    /// A number above that of every earlier run of this job. A resource that remembers the highest can refuse stale ones.
    pub fn fence(&self) -> u64 {
        self.0.run.fence.0
    }

    /// This node's name.
    pub fn instance_id(&self) -> &str {
        &self.0.run.instance_id
    }

    /// The job data. Later sources win: the job's, what earlier runs stored, the trigger's, this fire's, [`Self::put`].
    pub fn data(&self) -> JobData {
        let mut data = self.0.first_data().into_owned();
        self.0.report(|report| data.extend(report.changed_data.clone()));
        data
    }

    /// One value of the job data, if there is one.
    ///
    /// # Errors
    ///
    /// If it is not a `T`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let changed = self.0.report(|report| report.changed_data.get(name).cloned());
        shared::read(name, changed.as_ref().or(self.0.first_data().get(name)))
    }

    /// Changes one value of the job data. With `persistJobData` it is stored when the run ends, however it ends.
    ///
    /// # Errors
    ///
    /// If the value has no JSON form, or the job's stored data would grow past 1 MiB.
    pub fn put(&self, name: impl Into<String>, value: impl Serialize) -> Result<()> {
        let (name, value) = (name.into(), to_json(value)?);
        self.0.report(|report| {
            let mut stored = self.0.job.state.data.clone();
            stored.extend(report.changed_data.clone());
            stored.insert(name.clone(), value.clone());
            validate::job_data(&stored)?;
            report.changed_data.insert(name, value);
            Ok(())
        })
    }

    /// Hands a value to history, to listeners, and to the jobs that run `after` this one.
    ///
    /// # Errors
    ///
    /// If the value has no JSON form or is larger than 1 MiB.
    pub fn set_result(&self, result: impl Serialize) -> Result<()> {
        let mut wrapped = JobData::from_iter([("result".to_owned(), to_json(result)?)]);
        validate::job_data(&wrapped)?;
        self.0.report(|report| report.result = wrapped.remove("result"));
        Ok(())
    }

    /// How each job ended that this run's `after` trigger waited for.
    pub fn upstream(&self) -> &BTreeMap<Key, Upstream> {
        &self.0.run.fire.detail.upstream
    }

    /// The result of one of the jobs that this run waited for, if it set one.
    ///
    /// # Errors
    ///
    /// If it is not a `T`.
    pub fn result_of<T: DeserializeOwned>(&self, job: impl Into<Key>) -> Result<Option<T>> {
        let job = job.into();
        shared::read(job.as_str(), self.upstream().get(&job).and_then(|upstream| upstream.result.as_ref()))
    }

    /// Declares that if this run fails, the failure is permanent: there is no retry.
    pub fn give_up(&self) {
        self.0.report(|report| report.permanent = true);
    }

    /// Asks for another attempt at this slot, `delay` after this one ends. It does not use up a retry.
    pub fn run_again_in(&self, delay: Duration) {
        self.0.report(|report| report.again_in = Some(delay));
    }

    /// Ends the trigger that fired, when this run ends, unless somebody has edited it meanwhile.
    pub fn unschedule(&self) {
        self.0.report(|report| report.unschedule = Some(Unschedule::ThisTrigger));
    }

    /// Ends all of the job's triggers, when this run ends.
    pub fn unschedule_all(&self) {
        self.0.report(|report| report.unschedule = Some(Unschedule::AllTriggers));
    }

    /// Whether a timeout, an interrupt, a lost lease or a shutdown has asked this run to stop.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_stopped()
    }

    /// Resolves when the run is asked to stop. An async run then has a second before its future is dropped.
    pub async fn cancelled(&self) {
        self.0.engine().clock.rest(self.0.token().cancelled_owned()).await;
    }

    /// A token that is cancelled when the run is asked to stop.
    pub fn cancellation_token(&self) -> CancellationToken {
        self.0.token().child_token()
    }

    /// Sleeps on the scheduler's clock, so that under a test clock it takes no real time.
    pub async fn sleep(&self, duration: Duration) {
        self.0.engine().clock.sleep(duration).await;
    }

    /// The scheduler that runs this job.
    pub fn scheduler(&self) -> &Scheduler {
        &self.0.pad.scheduler
    }

    /// The values that all runs on this node share.
    pub fn scheduler_context(&self) -> &SchedulerContext {
        &self.0.engine().context
    }

    pub(crate) fn beans(&self) -> &Beans {
        &self.0.pad.wiring.beans
    }

    /// The target, with its placeholders filled in.
    pub(crate) fn target(&self) -> &Target {
        self.0.target()
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        &self.0.engine().secrets
    }

    pub(crate) fn set_output(&self, output: String) {
        let output = (!output.is_empty()).then(|| self.secrets().mask(&output).into_owned());
        self.0.report(|report| report.output = output);
    }
}

fn to_json(value: impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|cause| Error::invalid("the value cannot be stored as JSON").with_cause(cause))
}

impl fmt::Debug for JobContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobContext")
            .field("job", &self.job().key)
            .field("trigger", &self.trigger().key)
            .field("scheduled_time", &self.scheduled_time())
            .field("attempt", &self.attempt())
            .finish_non_exhaustive()
    }
}
