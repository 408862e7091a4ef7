//! A listener of any kind, with the choice of what it hears.

use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use smol_str::SmolStr;

use super::kinds::{tell_job_listener, tell_scheduler_listener, tell_trigger_listener};
use super::{EventListener, JobListener, Matcher, SchedulerListener, TriggerListener};
use crate::model::{Event, EventKind, Key};
use crate::{Clock, JobContext, Secrets};

/// What a listener may need to know of the node that it is on.
pub(super) struct Post {
    pub(super) name: SmolStr,
    pub(super) instance_id: SmolStr,
    pub(super) clock: Clock,
    pub(super) secrets: Secrets,
}

type Hear = dyn Fn(Event, Arc<Post>) -> BoxFuture<'static, Result<(), String>> + Send + Sync;
type Refuse = dyn Fn(JobContext) -> BoxFuture<'static, bool> + Send + Sync;

/// A listener, ready to be [added](crate::Scheduler::add_listener). Clones share the one value.
#[derive(Clone)]
pub struct Listener {
    pub(super) hear: Arc<Hear>,
    pub(super) refuse: Option<Arc<Refuse>>,
    /// Whether it has a method for such events. Others take no room in its queue.
    understands: fn(EventKind) -> bool,
    kinds: Vec<EventKind>,
    jobs: Vec<Matcher>,
    triggers: Vec<Matcher>,
}

fn is_about_a_run(kind: EventKind) -> bool {
    use EventKind::{JobFailed, JobRetrying, JobStarted, JobSucceeded, JobVetoed};
    matches!(kind, JobStarted | JobSucceeded | JobFailed | JobRetrying | JobVetoed)
}

fn is_for_job_listeners(kind: EventKind) -> bool {
    is_about_a_run(kind) || kind == EventKind::JobOverdue
}

fn is_for_trigger_listeners(kind: EventKind) -> bool {
    is_about_a_run(kind) || matches!(kind, EventKind::TriggerMisfired | EventKind::JobSkipped)
}

impl Listener {
    /// One whose hearing may fail, which is logged.
    pub(super) fn fallible<T, Hearing>(value: Arc<T>, hear: fn(Arc<T>, Event, Arc<Post>) -> Hearing) -> Self
    where
        T: Send + Sync + 'static,
        Hearing: Future<Output = Result<(), String>> + Send + 'static,
    {
        Self {
            hear: Arc::new(move |event, post| Box::pin(hear(value.clone(), event, post))),
            refuse: None,
            understands: |_| true,
            kinds: Vec::new(),
            jobs: Vec::new(),
            triggers: Vec::new(),
        }
    }

    /// A job listener.
    pub fn job(listener: impl JobListener) -> Self {
        let hear = |it: Arc<_>, event, _| async move { tell_job_listener(&*it, event).map(Ok).await };
        Self { understands: is_for_job_listeners, ..Self::fallible(Arc::new(listener), hear) }
    }

    /// A trigger listener.
    pub fn trigger(listener: impl TriggerListener) -> Self {
        let hear = |it: Arc<_>, event, _| async move { tell_trigger_listener(&*it, event).map(Ok).await };
        let listener = Arc::new(listener);
        let hearing = Self::fallible(listener.clone(), hear);
        let refuse = move |context: JobContext| {
            let listener = listener.clone();
            async move { listener.veto_job_execution(&context).await }.boxed()
        };
        Self { understands: is_for_trigger_listeners, refuse: Some(Arc::new(refuse)), ..hearing }
    }

    /// A scheduler listener.
    pub fn scheduler(listener: impl SchedulerListener) -> Self {
        let hear = |it: Arc<_>, event, _| async move { tell_scheduler_listener(&*it, event).map(Ok).await };
        let understands = |kind| !is_for_job_listeners(kind) && !is_for_trigger_listeners(kind);
        Self { understands, ..Self::fallible(Arc::new(listener), hear) }
    }

    /// One that takes events as they are, such as `|event: Event| async move { … }`.
    pub fn event<T: EventListener>(listener: T) -> Self {
        Self::fallible(Arc::new(listener), |it: Arc<T>, event, _| async move { it.on_event(event).map(Ok).await })
    }

    /// Adds jobs that it hears of and may veto. With none, all. Events about no job are not affected.
    #[must_use]
    pub fn for_jobs(mut self, matcher: impl Into<Matcher>) -> Self {
        self.jobs.push(matcher.into());
        self
    }

    /// Adds triggers that it hears of and may veto. With none, all. Events about no trigger are not affected.
    #[must_use]
    pub fn for_triggers(mut self, matcher: impl Into<Matcher>) -> Self {
        self.triggers.push(matcher.into());
        self
    }

    /// Adds kinds of event that it hears. With none, all. It is always told when it has fallen behind.
    #[must_use]
    pub fn for_events(mut self, kinds: impl IntoIterator<Item = EventKind>) -> Self {
        self.kinds.extend(kinds);
        self
    }

    pub(super) fn covers(&self, job: Option<&Key>, trigger: Option<&Key>) -> bool {
        [(&self.jobs, job), (&self.triggers, trigger)].into_iter().all(|(matchers, key)| {
            matchers.is_empty() || key.is_none_or(|key| matchers.iter().any(|matcher| matcher.matches(key)))
        })
    }

    pub(super) fn wants(&self, event: &Event) -> bool {
        let kind = event.kind();
        (self.understands)(kind)
            && (self.kinds.is_empty() || self.kinds.contains(&kind))
            && self.covers(event.job(), event.trigger())
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener")
            .field("events", &self.kinds)
            .field("jobs", &self.jobs)
            .field("triggers", &self.triggers)
            .finish_non_exhaustive()
    }
}
