//! `/metrics`: what this node has seen happen, and how the cluster stands.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use hashbrown::HashMap;
use parking_lot::Mutex;
use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::Admin;
use super::problem::Problem;
use crate::model::{Event, HistoryEntry, Key, Outcome};
use crate::{Phase, Scheduler};

/// How many jobs get a label of their own. API-made ones may come by the million, and must not crowd out the others.
const MOST_LABELS: usize = 1000;
const MOST_LABELS_FOR_API_JOBS: usize = 200;
/// What the remaining jobs are counted under. No key is empty.
const OTHERS: &str = "";
const SECONDS: [f64; 14] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0, 300.0, 900.0, 3600.0, 14400.0];

#[derive(Clone, Default)]
struct Tally {
    outcomes: [u64; Outcome::ALL.len()],
    seconds: f64,
    last_success: Option<i64>,
}

pub(super) struct Metrics {
    jobs: Mutex<HashMap<Key, Tally>>,
    duration: Histogram,
    lateness: Histogram,
    reloads: Counter,
    reload_failures: Counter,
    store_errors: Counter,
    nodes_died: Counter,
    events: AtomicU64,
}

impl Metrics {
    pub(super) fn observing(scheduler: &Scheduler) -> Arc<Self> {
        let metrics = Arc::new(Self {
            jobs: Mutex::default(),
            duration: Histogram::new(SECONDS),
            lateness: Histogram::new(SECONDS),
            reloads: Counter::default(),
            reload_failures: Counter::default(),
            store_errors: Counter::default(),
            nodes_died: Counter::default(),
            events: AtomicU64::new(0),
        });
        let (observer, observed) = (metrics.clone(), scheduler.clone());
        scheduler.engine().events.observe(move |event| {
            observer.note(event, &observed);
            true
        });
        metrics
    }

    /// A number that changes whenever anything happens on this node.
    pub(super) fn events_seen(&self) -> u64 {
        self.events.load(Ordering::Relaxed)
    }

    fn note(&self, event: &Event, scheduler: &Scheduler) {
        self.events.fetch_add(1, Ordering::Relaxed);
        match event {
            Event::Recorded(entry) => self.count(entry, scheduler),
            Event::JobRemoved { job } => drop(self.jobs.lock().remove(job)),
            Event::Reloaded(_) => drop(self.reloads.inc()),
            Event::ReloadFailed { .. } => drop(self.reload_failures.inc()),
            Event::StoreDown { .. } => drop(self.store_errors.inc()),
            Event::NodeDied { .. } => drop(self.nodes_died.inc()),
            _ => {}
        }
    }

    fn count(&self, entry: &HistoryEntry, scheduler: &Scheduler) {
        let seconds = entry.duration().map(|duration| duration.as_secs_f64());
        seconds.into_iter().for_each(|seconds| self.duration.observe(seconds));
        if let Some(started) = entry.started.filter(|_| entry.attempt == 1) {
            self.lateness.observe(started.since(entry.scheduled_time).as_secs_f64());
        }
        let mut jobs = self.jobs.lock();
        let labelled = jobs.len() < MOST_LABELS_FOR_API_JOBS
            || jobs.contains_key(&entry.job)
            || (jobs.len() < MOST_LABELS && scheduler.declared_at(&entry.job).is_some());
        let tally = jobs.entry(if labelled { entry.job.clone() } else { OTHERS.into() }).or_default();
        let count = &mut tally.outcomes[entry.outcome as usize];
        *count = count.saturating_add(entry.detail.count.unwrap_or(1));
        tally.seconds += seconds.unwrap_or_default();
        if entry.outcome == Outcome::Succeeded {
            tally.last_success = Some(entry.ended.as_seconds());
        }
    }

    fn register(&self, registry: &mut Registry) {
        let outcomes = Family::<[(&str, String); 2], Counter>::default();
        let seconds = Family::<[(&str, String); 1], Counter<f64>>::default();
        let last_success = Family::<[(&str, String); 1], Gauge>::default();
        let jobs = self.jobs.lock().clone();
        for (job, tally) in jobs {
            let job = ("job_key", job.to_string());
            for (outcome, count) in Outcome::ALL.into_iter().zip(tally.outcomes) {
                // A series that appears only with its first failure would hide that one from `increase`.
                if count > 0 || matches!(outcome, Outcome::Succeeded | Outcome::Failed) {
                    outcomes.get_or_create(&[job.clone(), ("outcome", outcome.to_string())]).inc_by(count);
                }
            }
            let labels = [job];
            seconds.get_or_create(&labels).inc_by(tally.seconds);
            if let Some(time) = tally.last_success {
                last_success.get_or_create(&labels).set(time);
            }
        }
        registry.register("outcomes", "Outcomes that this node recorded", outcomes);
        registry.register("job_run_seconds", "Time spent in each job's runs", seconds);
        registry.register("job_last_success_timestamp_seconds", "When each job last succeeded here", last_success);
        registry.register("run_duration_seconds", "How long runs took", self.duration.clone());
        registry.register("run_lateness_seconds", "From a slot to its first attempt", self.lateness.clone());
        registry.register("reloads", "Reloads that were applied", self.reloads.clone());
        registry.register("reload_failures", "Reloads that were refused", self.reload_failures.clone());
        registry.register("store_errors", "Times that the store stopped answering", self.store_errors.clone());
        registry.register("nodes_died", "Nodes that this one declared dead", self.nodes_died.clone());
    }
}

pub(super) async fn show(State(admin): State<Admin>) -> Result<impl IntoResponse, Problem> {
    let (health, config) = (admin.health().await, admin.scheduler.config_status());
    let census = if health.store_error.is_none() { admin.census().await.ok() } else { None };
    let mut registry = Registry::with_prefix("scheduler");
    admin.metrics.register(&mut registry);
    let mut gauge = |name: &str, help: &str, value: u64| registry.register(name, help, ConstGauge::new(value));
    gauge("firing", "Whether this node is started", (admin.scheduler.phase() == Phase::Started).into());
    gauge("node_running", "Runs in flight on this node", admin.scheduler.engine().flights().len() as u64);
    gauge("store_up", "Whether the store answers", census.is_some().into());
    gauge("config_revision", "The revision that this node holds", config.revision.into());
    gauge("config_ok", "Whether the last reload was accepted", config.error.is_none().into());
    if let Some(census) = census {
        gauge("jobs", "Jobs in the store", census.jobs);
        gauge("triggers", "Triggers in the store", census.triggers);
        gauge("running", "Runs in flight in the cluster", census.running);
        gauge("backlog", "Fires that are due and have not started", census.backlog);
        gauge("overdue_jobs", "Jobs past their expectSuccessWithin", health.overdue.len() as u64);
    }
    let mut body = String::new();
    text::encode(&mut body, &registry).map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], body))
}
