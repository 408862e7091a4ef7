//! `list`: the stored jobs and their triggers.

use clap::Args;
use hashbrown::HashMap;
use serde::Serialize;
use smol_str::SmolStr;

use crate::cli::invocation::Connection;
use crate::cli::output::{Cell, DOUBTFUL, FAINT, GOOD, Output, PLAIN, clipped};
use crate::model::stored::{JobRecord, Pause, TriggerRecord, TriggerStatus};
use crate::model::{Key, Moment, Origin, Zone};
use crate::rules::timetable::describe;
use crate::rules::wording::relative;
use crate::store::{JobQuery, TriggerQuery};
use crate::{Result, Scheduler};

/// How many records to ask the store for at a time, so that no one query runs long.
const PAGE: usize = 10_000;
/// For up to this many jobs, asking for the triggers of each is quicker than reading all.
const FEW: usize = 20;

#[derive(Args)]
pub(in crate::cli) struct List {
    /// Only jobs whose key contains this text
    search: Option<String>,
    /// Only jobs in this group
    #[arg(long)]
    group: Option<String>,
    /// Also the jobs and triggers that are no longer declared
    #[arg(long)]
    retired: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListedJob<'a> {
    job: &'a Key,
    target: String,
    description: Option<String>,
    status: &'static str,
    /// How many runs are in flight.
    running: usize,
    next_fire_time: Option<Moment>,
    origin: &'a Origin,
    triggers: Vec<ListedTrigger<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListedTrigger<'a> {
    trigger: &'a Key,
    schedule: String,
    zone: Zone,
    status: TriggerStatus,
    paused: Option<&'a Pause>,
    next_fire_time: Option<Moment>,
    previous_fire_time: Option<Moment>,
}

impl List {
    pub(super) async fn execute(self, store: &Connection, out: &mut Output) -> Result<()> {
        let scheduler = &store.scheduler;
        let (group, retired) = (self.group.map(SmolStr::from), (!self.retired).then_some(false));
        let query = JobQuery { group, search: self.search, retired, limit: PAGE, ..JobQuery::default() };
        let jobs = all_pages(async |last: Option<&JobRecord>| {
            scheduler.jobs(&JobQuery { after: last.map(|job| job.key().clone()), ..query.clone() }).await
        });
        let jobs = jobs.await?;
        let rows = rows_for(&jobs, scheduler).await?;
        let (runs, now) = (scheduler.running().await?, scheduler.now().await?);

        let mut running = HashMap::<_, usize>::new();
        runs.iter().for_each(|run| *running.entry(run.job()).or_default() += 1);
        let mut triggers = HashMap::<_, Vec<_>>::new();
        for parts in rows.chunk_by(|a, b| a.key() == b.key()) {
            if let Some(row) =
                parts.first().filter(|row| row.is_main() && (self.retired || row.state.retired.is_none()))
            {
                triggers.entry(&row.trigger.job).or_default().push(ListedTrigger::new(row, parts));
            }
        }
        let listed = jobs.iter().map(|job| {
            let (triggers, running) = (triggers.remove(job.key()), running.get(job.key()).copied());
            ListedJob::new(job, triggers.unwrap_or_default(), running.unwrap_or(0), out)
        });
        let listed: Vec<_> = listed.collect();
        if out.is_json {
            out.json(&listed);
        } else {
            let headings = ["JOB", "TRIGGER", "STATUS", "NEXT", "LAST", "SCHEDULE"];
            out.table(Some(headings), listed.iter().flat_map(|job| job.rows(now)));
        }
        Ok(())
    }
}

/// At least the rows of `jobs`, with those of one trigger together. A short list does not pay for other jobs' rows.
async fn rows_for(jobs: &[JobRecord], scheduler: &Scheduler) -> Result<Vec<TriggerRecord>> {
    let query = TriggerQuery { all_parts: true, limit: PAGE, ..TriggerQuery::default() };
    if jobs.len() <= FEW {
        let (mut rows, mut jobs) = (Vec::new(), jobs.iter());
        while rows.len() < PAGE {
            let Some(job) = jobs.next() else { return Ok(rows) };
            rows.extend(scheduler.triggers(&TriggerQuery { job: Some(job.key().clone()), ..query.clone() }).await?);
        }
    }
    all_pages(async |last: Option<&TriggerRecord>| {
        scheduler.triggers(&TriggerQuery { after: last.map(TriggerRecord::id), ..query.clone() }).await
    })
    .await
}

async fn all_pages<T>(page_after: impl AsyncFn(Option<&T>) -> Result<Vec<T>>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    loop {
        let page = page_after(all.last()).await?;
        let is_last = page.len() < PAGE;
        all.extend(page);
        if is_last {
            return Ok(all);
        }
    }
}

impl<'a> ListedTrigger<'a> {
    /// `parts` holds its retries and each node's copy as well, any of which may be the next to come due.
    fn new(row: &'a TriggerRecord, parts: &[TriggerRecord]) -> Self {
        Self {
            trigger: row.key(),
            schedule: describe(&row.trigger),
            zone: row.zone,
            status: row.status(),
            paused: row.state.paused.as_ref(),
            next_fire_time: parts.iter().filter_map(TriggerRecord::due).min(),
            previous_fire_time: parts.iter().filter_map(|part| part.progress.previous).max(),
        }
    }
}

impl<'a> ListedJob<'a> {
    fn new(job: &'a JobRecord, triggers: Vec<ListedTrigger<'a>>, running: usize, out: &Output) -> Self {
        let status = match &*job.state {
            state if state.retired.is_some() => "retired",
            _ if job.detail.options.disabled => "disabled",
            state if state.paused.is_some() => "paused",
            _ => "normal",
        };
        Self {
            job: job.key(),
            target: out.mask(&job.detail.target.to_string()),
            description: job.detail.options.description.as_ref().map(|text| out.mask(text)),
            status,
            running,
            next_fire_time: triggers.iter().filter_map(|trigger| trigger.next_fire_time).min(),
            origin: &job.origin,
            triggers,
        }
    }

    fn rows(&self, now: Moment) -> Vec<[Cell; 6]> {
        let time = |time: Option<Moment>| time.map_or((FAINT, "-".into()), |time| (PLAIN, relative(time, now)));
        let status = |status: &str| match (status, self.running) {
            ("normal", 0) => (PLAIN, status.to_owned()),
            ("normal", _) => (GOOD, "running".to_owned()),
            (_, 0) => (DOUBTFUL, status.to_owned()),
            _ => (DOUBTFUL, format!("{status}, running")),
        };
        let job = || (PLAIN, self.job.to_string());
        if self.triggers.is_empty() {
            return vec![[
                job(),
                time(None),
                status(self.status),
                time(None),
                time(None),
                (FAINT, "no trigger".into()),
            ]];
        }
        let row = |listed: &ListedTrigger<'_>| {
            [
                job(),
                (if listed.trigger == self.job { FAINT } else { PLAIN }, listed.trigger.to_string()),
                status(&format!("{:?}", listed.status).to_lowercase()),
                time(listed.next_fire_time),
                time(listed.previous_fire_time),
                (PLAIN, format!("{} ({})", clipped(&listed.schedule), listed.zone)),
            ]
        };
        self.triggers.iter().map(row).collect()
    }
}
