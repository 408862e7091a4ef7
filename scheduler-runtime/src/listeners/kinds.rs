//! The traits that listeners implement, and which event calls which method.

use crate::JobContext;
use crate::model::{Event, FireId, HistoryEntry, Key, Moment, Outcome, ReloadSummary};

/// A run that has started.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Firing {
    /// The job.
    pub job: Key,
    /// The trigger.
    pub trigger: Key,
    /// The slot.
    pub scheduled_time: Moment,
    /// Which attempt at the slot this is, from 1.
    pub attempt: u32,
    /// What all attempts at the slot share.
    pub fire_id: FireId,
}

/// Declares methods that an `async fn` overrides, and that do nothing otherwise.
macro_rules! hooks {
    ($($(#[$doc:meta])+ fn $name:ident($($parameter:ident: $type:ty),*);)*) => {$(
        $(#[$doc])+
        fn $name(&self, $($parameter: $type),*) -> impl Future<Output = ()> + Send {
            $(let _ = $parameter;)*
            async {}
        }
    )*};
}

/// Hears every [`Event`] as it is. A closure that takes an `Event` and returns a future is one.
pub trait EventListener: Send + Sync + 'static {
    /// Something has happened.
    fn on_event(&self, event: Event) -> impl Future<Output = ()> + Send;
}

impl<Call, Hearing> EventListener for Call
where
    Call: Fn(Event) -> Hearing + Send + Sync + 'static,
    Hearing: Future<Output = ()> + Send,
{
    fn on_event(&self, event: Event) -> impl Future<Output = ()> + Send {
        self(event)
    }
}

/// Hears of jobs' runs. Write the methods that you need as `async fn`.
pub trait JobListener: Send + Sync + 'static {
    hooks! {
        /// A run is starting. It does not wait for this.
        fn job_to_be_executed(firing: &Firing);
        /// A [`TriggerListener`] has refused a run.
        fn job_execution_vetoed(entry: &HistoryEntry);
        /// An attempt has ended, in any way, and its outcome is stored.
        fn job_was_executed(entry: &HistoryEntry);
        /// A job has not succeeded within its `expectSuccessWithin`.
        fn job_overdue(job: &Key, last_success: Option<Moment>);
        /// This listener fell behind, and so many events were dropped for it.
        fn events_missed(count: u64);
    }
}

/// Hears what becomes of triggers' slots, and may refuse a run. Write the methods that you need as `async fn`.
pub trait TriggerListener: Send + Sync + 'static {
    /// Whether to refuse this attempt, which ends its slot as vetoed.
    ///
    /// The run waits for the answer. It goes ahead if that takes five seconds or panics.
    fn veto_job_execution(&self, context: &JobContext) -> impl Future<Output = bool> + Send {
        let _ = context;
        async { false }
    }

    hooks! {
        /// A run that nobody vetoed is starting. It does not wait for this.
        fn trigger_fired(firing: &Firing);
        /// Some slots were later than the misfire threshold, and will not run.
        fn trigger_misfired(entry: &HistoryEntry);
        /// Some slots were passed over, for the entry's reason.
        fn trigger_skipped(entry: &HistoryEntry);
        /// A slot's last attempt has ended or been vetoed.
        fn trigger_complete(entry: &HistoryEntry);
        /// This listener fell behind, and so many events were dropped for it.
        fn events_missed(count: u64);
    }
}

/// Hears of changes to the schedule and to the scheduler. Write the methods that you need as `async fn`.
pub trait SchedulerListener: Send + Sync + 'static {
    hooks! {
        /// A job was added or changed.
        fn job_added(job: &Key);
        /// A job was deleted or retired.
        fn job_deleted(job: &Key);
        /// A trigger was added or changed.
        fn job_scheduled(trigger: &Key);
        /// A trigger was deleted or retired.
        fn job_unscheduled(trigger: &Key);
        /// A trigger has no more fires.
        fn trigger_finalized(trigger: &Key);
        /// A trigger was paused, alone or with its job or its group.
        fn trigger_paused(trigger: &Key);
        /// A trigger was resumed, alone or with its job or its group.
        fn trigger_resumed(trigger: &Key);
        /// The scheduler has begun to fire.
        fn scheduler_started();
        /// The scheduler has stopped firing until it is started again.
        fn scheduler_in_standby_mode();
        /// The scheduler has begun to shut down.
        fn scheduler_shutting_down();
        /// The scheduler has shut down. Nothing follows.
        fn scheduler_shutdown();
        /// The store has stopped answering, or a reload was refused.
        fn scheduler_error(error: &str);
        /// The store answers again.
        fn store_recovered();
        /// The configuration was read again and applied.
        fn reloaded(summary: &ReloadSummary);
        /// This node has declared another dead.
        fn node_died(instance_id: &str);
        /// This listener fell behind, and so many events were dropped for it.
        fn events_missed(count: u64);
    }
}

fn firing(event: Event) -> Option<Firing> {
    let Event::JobStarted { job, trigger, scheduled_time, attempt, fire_id } = event else { return None };
    Some(Firing { job, trigger, scheduled_time, attempt, fire_id })
}

pub(super) async fn tell_job_listener(listener: &impl JobListener, event: Event) {
    match event {
        Event::Recorded(entry) if entry.outcome == Outcome::Vetoed => listener.job_execution_vetoed(&entry).await,
        Event::Recorded(entry) if entry.attempt > 0 => listener.job_was_executed(&entry).await,
        Event::JobOverdue { job, last_success } => listener.job_overdue(&job, last_success).await,
        Event::Lagged { missed } => listener.events_missed(missed).await,
        other => {
            if let Some(firing) = firing(other) {
                listener.job_to_be_executed(&firing).await;
            }
        }
    }
}

pub(super) async fn tell_trigger_listener(listener: &impl TriggerListener, event: Event) {
    match event {
        Event::Recorded(entry) if entry.outcome == Outcome::Missed => listener.trigger_misfired(&entry).await,
        Event::Recorded(entry) if entry.outcome == Outcome::Skipped => listener.trigger_skipped(&entry).await,
        Event::Recorded(entry) if entry.settled_slots() > 0 => listener.trigger_complete(&entry).await,
        Event::Lagged { missed } => listener.events_missed(missed).await,
        other => {
            if let Some(firing) = firing(other) {
                listener.trigger_fired(&firing).await;
            }
        }
    }
}

pub(super) async fn tell_scheduler_listener(listener: &impl SchedulerListener, event: Event) {
    match event {
        Event::JobAdded { job } => listener.job_added(&job).await,
        Event::JobRemoved { job } => listener.job_deleted(&job).await,
        Event::TriggerScheduled { trigger, .. } => listener.job_scheduled(&trigger).await,
        Event::TriggerUnscheduled { trigger, .. } => listener.job_unscheduled(&trigger).await,
        Event::TriggerFinalized { trigger, .. } => listener.trigger_finalized(&trigger).await,
        Event::Recorded(entry) if entry.outcome == Outcome::Paused => listener.trigger_paused(&entry.trigger).await,
        Event::Recorded(entry) if entry.outcome == Outcome::Resumed => listener.trigger_resumed(&entry.trigger).await,
        Event::SchedulerStarted => listener.scheduler_started().await,
        Event::SchedulerStandby => listener.scheduler_in_standby_mode().await,
        Event::SchedulerShuttingDown => listener.scheduler_shutting_down().await,
        Event::SchedulerShutdown => listener.scheduler_shutdown().await,
        Event::StoreDown { error } | Event::ReloadFailed { error } => listener.scheduler_error(&error).await,
        Event::StoreUp => listener.store_recovered().await,
        Event::Reloaded(summary) => listener.reloaded(&summary).await,
        Event::NodeDied { instance_id } => listener.node_died(&instance_id).await,
        Event::Lagged { missed } => listener.events_missed(missed).await,
        Event::JobStarted { .. } | Event::Recorded(_) | Event::JobOverdue { .. } => {}
    }
}
