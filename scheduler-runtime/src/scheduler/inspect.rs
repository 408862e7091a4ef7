//! Reading what is scheduled, what is running and what has happened.

use smol_str::SmolStr;

use super::Scheduler;
use crate::Result;
use crate::config::Location;
use crate::context::SchedulerContext;
use crate::engine::EventStream;
use crate::model::stored::{
    CalendarRecord, Document, JobRecord, JobSelect, NodeRecord, Reads, RowId, Run, RunSelect, Snapshot, TriggerRecord,
    TriggerSelect,
};
use crate::model::{Key, Moment, Settings};
use crate::store::{Activity, Census, HistoryQuery, HistoryRow, JobQuery, Purpose, TriggerQuery};

/// A run in flight, anywhere in the cluster. It dereferences to the [`Run`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunInfo {
    /// The run.
    pub run: Run,
    /// Whether it is a blocking function that ignores its cancellation.
    pub overrunning: bool,
}

impl std::ops::Deref for RunInfo {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}

/// Each method that reads the store fails only if the store does, or the scheduler has been shut down.
impl Scheduler {
    pub(crate) async fn look(&self, reads: &Reads) -> Result<Snapshot> {
        self.ensure_open()?;
        self.engine().store.begin(Purpose::Look).await?.read(reads).await
    }

    /// The job with this key.
    pub async fn job(&self, key: impl Into<Key>) -> Result<Option<JobRecord>> {
        Ok(self.look(&Reads { jobs: vec![JobSelect::Key(key.into())], ..Reads::default() }).await?.jobs.pop())
    }

    /// The trigger with this key.
    pub async fn trigger(&self, key: impl Into<Key>) -> Result<Option<TriggerRecord>> {
        let triggers = vec![TriggerSelect::Row(RowId::main(&key.into()))];
        Ok(self.look(&Reads { triggers, ..Reads::default() }).await?.triggers.pop())
    }

    /// A page of jobs, in the order of their keys.
    pub async fn jobs(&self, query: &JobQuery) -> Result<Vec<JobRecord>> {
        self.ensure_open()?;
        self.engine().store.jobs(query).await
    }

    /// A page of triggers.
    pub async fn triggers(&self, query: &TriggerQuery) -> Result<Vec<TriggerRecord>> {
        self.ensure_open()?;
        self.engine().store.triggers(query).await
    }

    /// A page of history, latest first.
    pub async fn history(&self, query: &HistoryQuery) -> Result<Vec<HistoryRow>> {
        self.ensure_open()?;
        self.engine().store.history(query).await
    }

    /// The latest `each` entries of history of each of these different jobs, latest first.
    pub async fn latest_history(&self, jobs: &[Key], each: usize) -> Result<Vec<Vec<HistoryRow>>> {
        self.ensure_open()?;
        self.engine().store.latest_history(jobs, each).await
    }

    /// How often each outcome was recorded in each minute from `since` on, for up to a day back.
    pub async fn activity(&self, since: impl Into<Moment>) -> Result<Vec<Activity>> {
        self.ensure_open()?;
        self.engine().store.activity(since.into()).await
    }

    /// How much the store holds.
    pub async fn census(&self) -> Result<Census> {
        self.ensure_open()?;
        self.engine().store.census().await
    }

    /// All calendars, by name.
    pub async fn calendars(&self) -> Result<Vec<CalendarRecord>> {
        let documents = self.look(&Reads { calendars: true, ..Reads::default() }).await?.documents;
        let mut calendars: Vec<_> = documents.into_iter().filter_map(Document::into_calendar).collect();
        calendars.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(calendars)
    }

    /// The runs in flight across the cluster, oldest first.
    pub async fn running(&self) -> Result<Vec<RunInfo>> {
        let mut runs = self.look(&Reads { runs: vec![RunSelect::All], ..Reads::default() }).await?.runs;
        runs.sort_by_key(|run| run.fence);
        let flights = self.engine().flights();
        let overrunning: Vec<_> =
            flights.iter().filter(|flight| flight.is_overrunning()).map(|flight| flight.run.fence).collect();
        Ok(runs.into_iter().map(|run| RunInfo { overrunning: overrunning.contains(&run.fence), run }).collect())
    }

    /// The members of the cluster, and those that have died in the last five minutes, oldest first.
    pub async fn nodes(&self) -> Result<Vec<NodeRecord>> {
        let mut nodes = self.look(&Reads { nodes: true, ..Reads::default() }).await?.nodes;
        nodes.sort_by(|a, b| (a.started, &a.instance_id).cmp(&(b.started, &b.instance_id)));
        Ok(nodes)
    }

    /// The time by the store's clock, which decides what is due.
    pub async fn now(&self) -> Result<Moment> {
        self.ensure_open()?;
        Ok(Moment::floor(self.engine().store.begin(Purpose::Look).await?.now()))
    }

    /// The file and the line at which this node's configuration declares a job.
    pub fn declared_at(&self, job: &Key) -> Option<Location> {
        self.0.reloader.places.lock().get(job).cloned()
    }

    /// This node's name.
    pub fn instance_id(&self) -> SmolStr {
        self.engine().wiring().env.instance_id.clone()
    }

    /// The settings in force.
    pub fn settings(&self) -> Settings {
        self.engine().wiring().settings.clone()
    }

    /// The values that all runs on this node share.
    pub fn context(&self) -> &SchedulerContext {
        &self.engine().context
    }

    /// What happens on this node from now on.
    pub fn events(&self) -> EventStream {
        self.engine().events.subscribe(|_| true)
    }
}
