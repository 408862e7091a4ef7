use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;
use smol_str::SmolStr;

use super::{FireId, HistoryEntry, Key, Moment, Outcome};

/// Something that happened on this node, as listeners and the event stream see it.
///
/// In JSON it is one flat object: `event` holds its [kind](Self::kind), and the other fields are in camel case. A
/// [`Recorded`](Self::Recorded) one has those of its entry of history.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields mean what they do in `HistoryEntry`")]
pub enum Event {
    /// A run is about to call its target.
    JobStarted { job: Key, trigger: Key, scheduled_time: Moment, attempt: u32, fire_id: FireId },
    /// An outcome has been stored, whether or not history keeps it.
    Recorded(Arc<HistoryEntry>),
    /// A job has not succeeded within its `expectSuccessWithin`. One node reports it, once for each such span.
    JobOverdue { job: Key, last_success: Option<Moment> },
    /// A job was added or changed.
    JobAdded { job: Key },
    /// A job was deleted or retired.
    JobRemoved { job: Key },
    /// A trigger was added or changed.
    TriggerScheduled { job: Key, trigger: Key },
    /// A trigger was deleted or retired.
    TriggerUnscheduled { job: Key, trigger: Key },
    /// A trigger has no more fires.
    TriggerFinalized { job: Key, trigger: Key },
    /// The scheduler has begun to fire.
    SchedulerStarted,
    /// The scheduler has stopped firing until it is started again.
    SchedulerStandby,
    /// The scheduler has begun to shut down.
    SchedulerShuttingDown,
    /// The scheduler has shut down. No event follows.
    SchedulerShutdown,
    /// The configuration was read again and applied.
    Reloaded(Arc<ReloadSummary>),
    /// The configuration was refused, and the last good one runs on.
    ReloadFailed { error: String },
    /// The store has stopped answering.
    StoreDown { error: String },
    /// The store answers again.
    StoreUp,
    /// This node has declared another dead.
    NodeDied { instance_id: SmolStr },
    /// This subscriber was too slow, and so many events were dropped for it.
    Lagged { missed: u64 },
}

/// The names by which listeners choose events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "most are named for their `Event` or `Outcome`")]
pub enum EventKind {
    JobStarted,
    JobSucceeded,
    /// A slot's final attempt failed, timed out, was interrupted or was lost.
    JobFailed,
    /// An attempt has ended, and another at the same slot will follow.
    JobRetrying,
    JobSkipped,
    JobVetoed,
    JobOverdue,
    JobAdded,
    JobRemoved,
    TriggerMisfired,
    TriggerScheduled,
    TriggerUnscheduled,
    TriggerFinalized,
    TriggerPaused,
    TriggerResumed,
    SchedulerStarted,
    SchedulerStandby,
    SchedulerShuttingDown,
    SchedulerShutdown,
    Reloaded,
    ReloadFailed,
    StoreDown,
    StoreUp,
    NodeDied,
    Lagged,
}

impl Event {
    /// The name by which listeners choose it.
    pub fn kind(&self) -> EventKind {
        match self {
            Self::Recorded(entry) if entry.detail.next_attempt.is_some() => EventKind::JobRetrying,
            Self::Recorded(entry) => match entry.outcome {
                Outcome::Succeeded => EventKind::JobSucceeded,
                Outcome::Failed | Outcome::TimedOut | Outcome::Interrupted | Outcome::Lost => EventKind::JobFailed,
                Outcome::Abandoned => EventKind::JobRetrying,
                Outcome::Missed => EventKind::TriggerMisfired,
                Outcome::Skipped => EventKind::JobSkipped,
                Outcome::Vetoed => EventKind::JobVetoed,
                Outcome::Paused => EventKind::TriggerPaused,
                Outcome::Resumed => EventKind::TriggerResumed,
            },
            Self::JobStarted { .. } => EventKind::JobStarted,
            Self::JobOverdue { .. } => EventKind::JobOverdue,
            Self::JobAdded { .. } => EventKind::JobAdded,
            Self::JobRemoved { .. } => EventKind::JobRemoved,
            Self::TriggerScheduled { .. } => EventKind::TriggerScheduled,
            Self::TriggerUnscheduled { .. } => EventKind::TriggerUnscheduled,
            Self::TriggerFinalized { .. } => EventKind::TriggerFinalized,
            Self::SchedulerStarted => EventKind::SchedulerStarted,
            Self::SchedulerStandby => EventKind::SchedulerStandby,
            Self::SchedulerShuttingDown => EventKind::SchedulerShuttingDown,
            Self::SchedulerShutdown => EventKind::SchedulerShutdown,
            Self::Reloaded(_) => EventKind::Reloaded,
            Self::ReloadFailed { .. } => EventKind::ReloadFailed,
            Self::StoreDown { .. } => EventKind::StoreDown,
            Self::StoreUp => EventKind::StoreUp,
            Self::NodeDied { .. } => EventKind::NodeDied,
            Self::Lagged { .. } => EventKind::Lagged,
        }
    }

    /// The job that it is about, if any.
    pub fn job(&self) -> Option<&Key> {
        match self {
            Self::Recorded(entry) => Some(&entry.job),
            Self::JobStarted { job, .. }
            | Self::JobOverdue { job, .. }
            | Self::JobAdded { job }
            | Self::JobRemoved { job }
            | Self::TriggerScheduled { job, .. }
            | Self::TriggerUnscheduled { job, .. }
            | Self::TriggerFinalized { job, .. } => Some(job),
            _ => None,
        }
    }

    /// The trigger that it is about, if any.
    pub fn trigger(&self) -> Option<&Key> {
        match self {
            Self::Recorded(entry) => Some(&entry.trigger),
            Self::JobStarted { trigger, .. }
            | Self::TriggerScheduled { trigger, .. }
            | Self::TriggerUnscheduled { trigger, .. }
            | Self::TriggerFinalized { trigger, .. } => Some(trigger),
            _ => None,
        }
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Tagged<T> {
            event: EventKind,
            #[serde(flatten)]
            fields: T,
        }
        let event = self.kind();
        let fields = match self {
            Self::Recorded(entry) => return Tagged { event, fields: entry }.serialize(serializer),
            Self::Reloaded(summary) => return Tagged { event, fields: summary }.serialize(serializer),
            Self::JobStarted { job, trigger, scheduled_time, attempt, fire_id } => json!({
                "job": job, "trigger": trigger, "scheduledTime": scheduled_time, "attempt": attempt, "fireId": fire_id
            }),
            Self::JobOverdue { job, last_success } => json!({ "job": job, "lastSuccess": last_success }),
            Self::JobAdded { job } | Self::JobRemoved { job } => json!({ "job": job }),
            Self::TriggerScheduled { job, trigger }
            | Self::TriggerUnscheduled { job, trigger }
            | Self::TriggerFinalized { job, trigger } => json!({ "job": job, "trigger": trigger }),
            Self::ReloadFailed { error } | Self::StoreDown { error } => json!({ "error": error }),
            Self::NodeDied { instance_id } => json!({ "instanceId": instance_id }),
            Self::Lagged { missed } => json!({ "missed": missed }),
            Self::SchedulerStarted
            | Self::SchedulerStandby
            | Self::SchedulerShuttingDown
            | Self::SchedulerShutdown
            | Self::StoreUp => json!({}),
        };
        Tagged { event, fields }.serialize(serializer)
    }
}

/// What applying the declarations changes in the store.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ReloadSummary {
    /// The jobs.
    pub jobs: Difference<Key>,
    /// The triggers.
    pub triggers: Difference<Key>,
    /// The calendars.
    pub calendars: Difference<SmolStr>,
    /// Settings that changed in the file and take effect only after a restart.
    pub needs_restart: Vec<&'static str>,
}

/// The keys of one kind of thing that differ between the declarations and the store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference<K> {
    /// New, or back from retirement.
    pub added: Vec<K>,
    /// Declared differently.
    pub changed: Vec<K>,
    /// No longer declared.
    pub retired: Vec<K>,
}

impl<K> Default for Difference<K> {
    fn default() -> Self {
        Self { added: Vec::new(), changed: Vec::new(), retired: Vec::new() }
    }
}

impl<K> Difference<K> {
    /// The keys that were added or changed.
    pub fn written(&self) -> impl Iterator<Item = &K> {
        self.added.iter().chain(&self.changed)
    }

    /// Whether nothing differs.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.changed.is_empty() && self.retired.is_empty()
    }
}

impl ReloadSummary {
    /// Whether the store already holds exactly what is declared.
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty() && self.triggers.is_empty() && self.calendars.is_empty()
    }
}
