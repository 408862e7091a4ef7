//! Gathering what the rule behind `why` needs.

use super::Scheduler;
use super::prepare::off_thread;
use crate::model::stored::{Document, JobSelect, NodeRecord, Reads, RunSelect, TriggerRecord, TriggerSelect};
use crate::model::{Key, Moment, Outcome, Zone};
use crate::rules::edit::not_found;
use crate::rules::why::{self, Facts, Why, Window};
use crate::store::HistoryQuery;
use crate::{Error, Result};

/// How far back from a slot history is searched, beyond an entry for each row. Its own entries are among the first.
const SEARCHED: usize = 200;

impl Scheduler {
    /// Why the job's slot at `at` ran, is late, or did not run. With no time, how the job stands now.
    ///
    /// A whole second matches any slot within that second.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if neither the store nor its history knows the job, or if the store
    /// fails.
    pub async fn why(&self, job: impl Into<Key>, at: Option<Moment>) -> Result<Why> {
        self.why_of(job.into(), None, at).await
    }

    /// As [`Self::why`], about only one of the job's triggers if one is named.
    pub(crate) async fn why_of(&self, key: Key, trigger: Option<&Key>, at: Option<Moment>) -> Result<Why> {
        let wiring = self.engine().wiring();
        let reads = Reads {
            jobs: vec![JobSelect::Key(key.clone())],
            triggers: vec![trigger.cloned().map_or_else(|| TriggerSelect::Job(key.clone()), TriggerSelect::Key)],
            runs: vec![RunSelect::Job(key.clone())],
            calendars: true,
            nodes: true,
            ..Reads::default()
        };
        // A slot moves from its row to a run and on to history, so reading in that order cannot miss it.
        let (now, mut stored) = (self.now().await?, self.look(&reads).await?);
        if let Some(only) = trigger {
            stored.triggers.retain(|row| row.trigger.job == key);
            stored.runs.retain(|run| run.trigger.key == *only);
        }
        let entries = async |outcomes: Vec<Outcome>, limit| {
            let (job, scheduled_until) = (Some(key.clone()), at.map(|time| Window::at(time).last));
            let rows = self
                .history(&HistoryQuery {
                    job,
                    trigger: trigger.cloned(),
                    outcomes,
                    scheduled_until,
                    limit,
                    before: None,
                })
                .await?;
            Result::<Vec<_>>::Ok(rows.into_iter().map(|row| row.entry).collect())
        };
        let limit = if at.is_some() { SEARCHED + stored.triggers.len() } else { 1 };
        let of_slots =
            Outcome::ALL.into_iter().filter(|outcome| !matches!(outcome, Outcome::Paused | Outcome::Resumed));
        let history = entries(of_slots.collect(), limit).await?;
        let pauses = entries(vec![Outcome::Paused], SEARCHED).await?;
        if stored.jobs.is_empty() && history.is_empty() && stored.runs.is_empty() {
            return Err(not_found("job", &key));
        }
        if let Some(trigger) = trigger.filter(|_| stored.triggers.is_empty() && history.is_empty()) {
            return Err(Error::invalid(format_args!("the job `{key}` has no trigger `{trigger}`")));
        }
        if self.0.member {
            // This node knows itself better than the store does, which in memory it never checks in with.
            let me = NodeRecord { last_seen: now, ..self.engine().me() };
            stored.nodes.retain(|node| node.incarnation != me.incarnation);
            stored.nodes.push(me);
        }
        let calendars = stored.documents.into_iter().filter_map(Document::into_calendar);
        let mut facts = Facts {
            now,
            key,
            job: stored.jobs.pop(),
            rows: stored.triggers,
            runs: stored.runs,
            nodes: stored.nodes,
            calendars: calendars.map(|record| (record.name, record.calendar)).collect(),
            history,
            pauses,
            kept: wiring.settings.history,
            default_zone: wiring.env.default_zone.clone().unwrap_or(Zone::utc()),
        };
        // A job may have a hundred thousand triggers, each with a finding.
        let mut why = off_thread(move || {
            facts.rows.sort_by_cached_key(TriggerRecord::id);
            why::explain(&facts, at)
        })
        .await;
        why.findings.iter_mut().for_each(|finding| finding.text = self.engine().secrets.mask(&finding.text).into());
        Ok(why)
    }
}
