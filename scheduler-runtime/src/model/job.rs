use std::num::NonZeroU32;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::serde_helpers::{duration, is_default, optional_duration};
use super::sparse::blank_by_default;
use super::{JobData, Key, Origin, Sparse, Target};

/// A job: what to run, and how. Triggers say when.
///
/// ```
/// use std::time::Duration;
/// use scheduler_runtime::model::{JobDetail, Retry};
///
/// let job = JobDetail::new("reports/purge", "Reports.purge")
///     .data("olderThanDays", 90)
///     .retry(Retry::attempts(5))
///     .timeout(Duration::from_secs(600));
/// assert_eq!(job.options.job_data["olderThanDays"], 90);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobDetail {
    /// Its group and name.
    pub key: Key,
    /// What it runs.
    pub target: Target,
    /// Everything that has a default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Sparse<JobOptions>,
}

/// The optional parts of a [`JobDetail`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct JobOptions {
    /// What the job is for.
    #[serde(skip_serializing_if = "is_default")]
    pub description: Option<String>,
    /// A disabled job is listed and never runs.
    #[serde(skip_serializing_if = "is_default")]
    pub disabled: bool,
    /// Whether an API-made job stays after its last trigger has ended.
    #[serde(skip_serializing_if = "is_default")]
    pub durable: bool,
    /// Values for every run. A trigger's values win over these.
    #[serde(skip_serializing_if = "is_default")]
    pub job_data: JobData,
    /// Whether the values that a run changes are stored for the next one.
    #[serde(skip_serializing_if = "is_default")]
    pub persist_job_data: bool,
    /// How many runs may overlap, across the cluster.
    #[serde(skip_serializing_if = "is_default")]
    pub concurrent: Concurrency,
    /// What a fire does when no more runs may overlap.
    #[serde(skip_serializing_if = "is_default")]
    pub when_busy: WhenBusy,
    /// Whether and when a failed run is tried again.
    #[serde(skip_serializing_if = "is_default")]
    pub retry: Option<Retry>,
    /// How long a run may take before it is cancelled.
    #[serde(with = "optional_duration", skip_serializing_if = "is_default")]
    pub timeout: Option<Duration>,
    /// The opposite of `requestsRecovery`: a run whose node died is recorded as lost and not run again.
    #[serde(skip_serializing_if = "is_default")]
    pub at_most_once: bool,
    /// What a run does while its node is cut off from the store.
    #[serde(skip_serializing_if = "is_default")]
    pub on_lease_loss: OnLeaseLoss,
    /// Whether a slot runs on one node or on each.
    #[serde(skip_serializing_if = "is_default")]
    pub scope: Scope,
    /// The job is reported as overdue when it has not succeeded for this long.
    #[serde(with = "optional_duration", skip_serializing_if = "is_default")]
    pub expect_success_within: Option<Duration>,
}
blank_by_default!(JobOptions);

impl JobOptions {
    /// Whether the job, if it came from `origin`, goes once it has no trigger and no run.
    pub(crate) fn is_transient_from(&self, origin: &Origin) -> bool {
        !origin.is_declared() && !self.durable && self.expect_success_within.is_none()
    }
}

/// How many runs of a job may overlap. `false`, `true` and a number convert into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Concurrency {
    /// One at a time, across all of the job's triggers.
    #[default]
    Forbidden,
    /// One at a time for each trigger.
    PerTrigger,
    /// At most this many.
    Limit(NonZeroU32),
    /// Any number.
    Unlimited,
}

impl From<bool> for Concurrency {
    fn from(concurrent: bool) -> Self {
        if concurrent { Self::Unlimited } else { Self::Forbidden }
    }
}

impl From<u32> for Concurrency {
    /// Zero and one both mean that nothing overlaps.
    fn from(limit: u32) -> Self {
        NonZeroU32::new(limit).filter(|limit| limit.get() > 1).map_or(Self::Forbidden, Self::Limit)
    }
}

/// What a fire does when its job is busy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum WhenBusy {
    /// Starts when a run ends. The wait counts toward the misfire threshold.
    #[default]
    Wait,
    /// Is recorded as skipped.
    Skip,
    /// Cancels the oldest run, and starts when that has ended.
    Replace,
}

/// What a run does while its node is cut off from the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OnLeaseLoss {
    /// Goes on, and may overlap its own recovery.
    #[default]
    Continue,
    /// Is cancelled at two thirds of the cluster timeout, before any other node may take it over.
    Cancel,
}

/// Where a slot runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    /// On one node.
    #[default]
    Cluster,
    /// On every node, each on its own and without recovery.
    Node,
}

/// When a failed run is tried again: after `backoff`, then `multiplier` times as long each time, up to `max_backoff`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Retry {
    /// The most attempts at one slot, the first included.
    pub max_attempts: u32,
    /// The wait before the second attempt.
    #[serde(with = "duration")]
    pub backoff: Duration,
    /// How much each wait grows.
    pub multiplier: f64,
    /// The longest wait. Without it, an hour or `backoff`, whichever is longer.
    #[serde(default, with = "optional_duration", skip_serializing_if = "is_default")]
    pub max_backoff: Option<Duration>,
}

impl Default for Retry {
    fn default() -> Self {
        Self::attempts(3)
    }
}

impl Retry {
    /// Up to `max_attempts` attempts, ten seconds apart at first and twice as far each time.
    pub fn attempts(max_attempts: u32) -> Self {
        Self { max_attempts, backoff: Duration::from_secs(10), multiplier: 2.0, max_backoff: None }
    }

    /// Sets the wait before the second attempt.
    #[must_use]
    pub fn backoff(self, backoff: Duration) -> Self {
        Self { backoff, ..self }
    }

    /// Sets how much each wait grows.
    #[must_use]
    pub fn multiplier(self, multiplier: f64) -> Self {
        Self { multiplier, ..self }
    }

    /// Sets the longest wait.
    #[must_use]
    pub fn max_backoff(self, max_backoff: Duration) -> Self {
        Self { max_backoff: Some(max_backoff), ..self }
    }
}

impl JobDetail {
    /// A job with every option at its default.
    pub fn new(key: impl Into<Key>, target: impl Into<Target>) -> Self {
        Self { key: key.into(), target: target.into(), options: Sparse::default() }
    }

    fn with(mut self, change: impl FnOnce(&mut JobOptions)) -> Self {
        change(&mut self.options);
        self
    }

    /// Says what the job is for.
    #[must_use]
    pub fn description(self, text: impl Into<String>) -> Self {
        self.with(|options| options.description = Some(text.into()))
    }

    /// With `false`, the job is listed and never runs.
    #[must_use]
    pub fn enabled(self, enabled: bool) -> Self {
        self.with(|options| options.disabled = !enabled)
    }

    /// With `true`, the job stays after its last trigger has ended.
    #[must_use]
    pub fn durable(self, durable: bool) -> Self {
        self.with(|options| options.durable = durable)
    }

    /// Adds one value to the job data.
    #[must_use]
    pub fn data(self, name: impl Into<String>, value: impl Into<serde_json::Value>) -> Self {
        self.with(|options| drop(options.job_data.insert(name.into(), value.into())))
    }

    /// With `true`, the values that a run changes are stored for the next one.
    #[must_use]
    pub fn persist_job_data(self, persist: bool) -> Self {
        self.with(|options| options.persist_job_data = persist)
    }

    /// Sets how many runs may overlap.
    #[must_use]
    pub fn concurrent(self, concurrent: impl Into<Concurrency>) -> Self {
        self.with(|options| options.concurrent = concurrent.into())
    }

    /// Sets what a fire does when the job is busy.
    #[must_use]
    pub fn when_busy(self, when_busy: WhenBusy) -> Self {
        self.with(|options| options.when_busy = when_busy)
    }

    /// Tries a failed run again.
    #[must_use]
    pub fn retry(self, retry: Retry) -> Self {
        self.with(|options| options.retry = Some(retry))
    }

    /// Cancels a run that takes longer than this.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        self.with(|options| options.timeout = Some(timeout))
    }

    /// With `false`, a run whose node died is recorded as lost and not run again.
    #[must_use]
    pub fn requests_recovery(self, recover: bool) -> Self {
        self.with(|options| options.at_most_once = !recover)
    }

    /// Sets what a run does while its node is cut off from the store.
    #[must_use]
    pub fn on_lease_loss(self, on_lease_loss: OnLeaseLoss) -> Self {
        self.with(|options| options.on_lease_loss = on_lease_loss)
    }

    /// Sets whether a slot runs on one node or on each.
    #[must_use]
    pub fn scope(self, scope: Scope) -> Self {
        self.with(|options| options.scope = scope)
    }

    /// Reports the job as overdue when it has not succeeded for this long.
    #[must_use]
    pub fn expect_success_within(self, window: Duration) -> Self {
        self.with(|options| options.expect_success_within = Some(window))
    }
}
