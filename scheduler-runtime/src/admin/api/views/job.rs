use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{OriginView, PauseView, TriggerView};
use crate::Result;
use crate::admin::Admin;
use crate::config::{job_to_json, trigger_to_json};
use crate::model::stored::{
    JobRecord, Reads, Role, RowId, RunSelect, Tag, TriggerRecord, TriggerSelect, TriggerStatus,
};
use crate::model::{JobDetail, Key, Moment, Outcome, Trigger};
use crate::store::{HistoryRow, TriggerOrder, TriggerQuery};

/// A job may have a trigger for each of many tenants. It shows this many rows, and `/api/triggers` has the rest.
const TRIGGERS_SHOWN: usize = 5;
const OUTCOMES_SHOWN: usize = 10;
const FOLLOWERS_SHOWN: usize = 100;
/// How many of a page's queries are under way at once, which leaves the store's other connections to the jobs.
const AT_ONCE: usize = 2;

/// A job's state in one word.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
enum JobStatus {
    Running,
    Scheduled,
    /// Nothing will fire it but a request.
    Idle,
    Paused,
    Disabled,
    Retired,
}

/// One of a job's latest entries of history.
#[derive(Serialize, ToSchema)]
struct Recent {
    id: u64,
    outcome: Outcome,
    ended: Moment,
}

/// A job, and how it stands.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(in crate::admin) struct JobView {
    key: Key,
    description: Option<String>,
    /// What it runs.
    target: String,
    /// Whether that is a `command`, `shell` or `http`.
    external: bool,
    status: JobStatus,
    /// How many of its runs are in flight.
    running: usize,
    /// Its earliest fire, retry or queued run.
    next_fire: Option<Moment>,
    paused: Option<PauseView>,
    /// Its first few triggers.
    triggers: Vec<TriggerView>,
    /// Whether it may have more, which `/api/triggers?job=` lists.
    more_triggers: bool,
    /// Its latest outcomes, latest first.
    recent: Vec<Recent>,
    origin: OriginView,
    #[serde(flatten)]
    whole: Option<Whole>,
}

/// What lists leave out.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Whole {
    /// The file's keys, as `PUT` takes them, with those of the trigger that has the job's own key.
    #[schema(value_type = Object)]
    definition: Value,
    /// The values that its runs have stored.
    #[schema(value_type = Object)]
    stored_data: Value,
    /// The jobs that have an `after` trigger which lists this one.
    followed_by: Vec<Key>,
}

/// What a job's rows of triggers say about it.
struct Rows {
    shown: Vec<TriggerRecord>,
    more: bool,
    next_fire: Option<Moment>,
}

impl Rows {
    async fn of(job: Key, admin: &Admin) -> Result<Self> {
        let query = TriggerQuery { job: Some(job), all_parts: true, limit: TRIGGERS_SHOWN + 1, ..Default::default() };
        let mut rows = admin.scheduler.triggers(&query).await?;
        let more = rows.len() > TRIGGERS_SHOWN;
        let soonest = TriggerQuery { order: TriggerOrder::Due, limit: 2, ..query };
        let soonest = if more { admin.scheduler.triggers(&soonest).await? } else { Vec::new() };
        let fires = rows.iter().chain(&soonest).filter(|row| row.state.role != Role::Watch);
        let next_fire = fires.filter_map(TriggerRecord::due).min();
        rows.retain(TriggerRecord::is_main);
        rows.truncate(TRIGGERS_SHOWN);
        Ok(Self { shown: rows, more, next_fire })
    }

    fn status(&self) -> JobStatus {
        let any = |wanted: &[TriggerStatus]| self.shown.iter().any(|row| wanted.contains(&row.status()));
        if self.next_fire.is_some() || any(&[TriggerStatus::Normal, TriggerStatus::Blocked]) {
            JobStatus::Scheduled
        } else if any(&[TriggerStatus::Paused]) {
            JobStatus::Paused
        } else {
            JobStatus::Idle
        }
    }
}

/// The job as one entry of a file would have it. A trigger with a description, data or a switch of its own cannot be
/// written on its job, where those keys are the job's.
pub(in crate::admin) fn definition_of(job: &JobDetail, own: Option<&Trigger>) -> Value {
    let fits = |trigger: &&Trigger| {
        let options = &*trigger.options;
        trigger.job == job.key && options.description.is_none() && options.job_data.is_empty() && !options.disabled
    };
    let parts = [Some(job_to_json(job)), own.filter(fits).map(trigger_to_json)];
    parts.iter().flatten().filter_map(Value::as_object).flat_map(Clone::clone).collect()
}

impl JobView {
    /// It takes two reads for the page and one of an index for each job, however much the store holds.
    pub(in crate::admin) async fn briefs(jobs: &[JobRecord], admin: &Admin) -> Result<Vec<Self>> {
        let keys: Vec<_> = jobs.iter().map(|job| job.key().clone()).collect();
        let runs = Reads { runs: keys.iter().cloned().map(RunSelect::Job).collect(), ..Reads::default() };
        let runs = admin.scheduler.look(&runs).await?.runs;
        let histories = admin.scheduler.latest_history(&keys, OUTCOMES_SHOWN).await?;
        let rows: Vec<_> = keys.into_iter().map(|key| Rows::of(key, admin)).collect();
        let rows: Vec<_> = stream::iter(rows).buffered(AT_ONCE).try_collect().await?;
        let views = jobs.iter().zip(rows).zip(histories).map(|((job, rows), history)| {
            Self::brief(job, &rows, &history, runs.iter().filter(|run| run.job() == job.key()).count(), admin)
        });
        Ok(views.collect())
    }

    fn brief(job: &JobRecord, rows: &Rows, history: &[HistoryRow], running: usize, admin: &Admin) -> Self {
        let status = match () {
            () if running > 0 => JobStatus::Running,
            () if job.state.retired.is_some() => JobStatus::Retired,
            () if job.detail.options.disabled => JobStatus::Disabled,
            () if job.state.paused.is_some() && rows.next_fire.is_none() => JobStatus::Paused,
            () => rows.status(),
        };
        Self {
            key: job.key().clone(),
            description: job.detail.options.description.as_deref().map(|text| admin.mask(text)),
            target: admin.mask(&job.detail.target.to_string()),
            external: job.detail.target.is_external(),
            status,
            running,
            next_fire: rows.next_fire,
            paused: job.state.paused.as_ref().map(Into::into),
            triggers: rows.shown.iter().map(TriggerView::brief).collect(),
            more_triggers: rows.more,
            recent: history.iter().map(|row| Recent { id: row.id, outcome: row.outcome, ended: row.ended }).collect(),
            origin: OriginView::new(&job.origin, admin.scheduler.declared_at(job.key())),
            whole: None,
        }
    }

    pub(in crate::admin) async fn whole(job: &JobRecord, admin: &Admin) -> Result<Option<Self>> {
        let key = job.key();
        let triggers = vec![TriggerSelect::Row(RowId::main(key)), TriggerSelect::Tag(Tag::Follows(key.clone()))];
        let rows = admin.scheduler.look(&Reads { triggers, ..Reads::default() }).await?.triggers;
        let live = || rows.iter().filter(|row| row.state.retired.is_none()).map(|row| &*row.trigger);
        let followers = live().filter(|trigger| trigger.schedule.upstream().contains(key));
        let followers: std::collections::BTreeSet<_> = followers.map(|trigger| &trigger.job).collect();
        let whole = Whole {
            definition: admin.masked_fields(definition_of(&job.detail, live().find(|trigger| trigger.key == *key))),
            stored_data: admin.masked(job.state.data.clone()),
            followed_by: followers.into_iter().take(FOLLOWERS_SHOWN).cloned().collect(),
        };
        let brief = Self::briefs(std::slice::from_ref(job), admin).await?.pop();
        Ok(brief.map(|brief| Self { whole: Some(whole), ..brief }))
    }
}
