//! `rerun`: another attempt at a past slot, with the same scheduled time and fire id.

use clap::Args;
use hashbrown::HashSet;
use serde_json::json;

use super::control::warn_if_nobody_fires;
use crate::cli::arguments::program;
use crate::cli::invocation::Connection;
use crate::cli::output::Output;
use crate::cli::times;
use crate::model::{HistoryEntry, Keep, Key, Moment, Outcome};
use crate::rules::wording::local;
use crate::store::HistoryQuery;
use crate::{Error, ErrorKind, Result};

const PAGE: usize = 1000;

#[derive(Args)]
pub(in crate::cli) struct Rerun {
    /// The job, as group/name or a bare name
    job: Key,
    /// The slot, however it ended [default: the latest that failed, was lost or was missed]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// The slot's trigger, where several fire the job
    #[arg(long)]
    trigger: Option<Key>,
}

impl Rerun {
    pub(super) async fn execute(self, store: &Connection, out: &mut Output) -> Result<()> {
        store.job(&self.job).await?;
        let (zone, now) = (store.zone_of(&self.job).await?, store.scheduler.now().await?);
        let entry = match &self.at {
            Some(text) => self.slot_at(times::parse("--at", text, zone, now)?, store).await?,
            None => self.latest_gone_wrong(store).await?,
        };
        let (job, slot) = (&self.job, entry.scheduled_time);
        let fires = store.scheduler.rerun(&entry).await.map_err(|error| match error.kind() {
            ErrorKind::Clash => error.with_help(format_args!("`{} why {job}` shows it", program())),
            _ => error,
        })?;
        warn_if_nobody_fires(store, fires.len()).await?;
        let attempt = entry.attempt.saturating_add(1);
        out.result(
            &json!({ "job": job, "trigger": entry.trigger, "scheduledTime": slot, "attempt": attempt, "fireIds": fires }),
            format_args!("Queued attempt {attempt} of {job} for {} (last outcome: {})", local(slot, zone), entry.outcome),
        );
        Ok(())
    }

    /// The last word on the slot at `time`.
    async fn slot_at(&self, time: Moment, store: &Connection) -> Result<HistoryEntry> {
        let why = store.scheduler.why_of(self.job.clone(), self.trigger.as_ref(), Some(time)).await?;
        let mut recorded = why.findings.iter().filter_map(|finding| finding.entry.as_ref().zip(finding.scheduled_time));
        let Some((entry, slot)) = recorded.next() else {
            let message = format!("`{}` has no recorded slot at {time} to run again", self.job);
            let said = why.findings.first().map(|finding| &finding.text);
            return Err(said.into_iter().fold(Error::new(ErrorKind::NotFound, message), Error::with_help));
        };
        if let Some((other, _)) = recorded.find(|(other, _)| other.trigger != entry.trigger) {
            let message = format!("both `{}` and `{}` have a slot at {time}", entry.trigger, other.trigger);
            return Err(Error::invalid(message).with_help("choose one with `--trigger`"));
        }
        Ok(HistoryEntry { scheduled_time: slot, ..entry.clone() })
    }

    /// The latest slot that failed, was lost or was missed, and that no later attempt has made good.
    async fn latest_gone_wrong(&self, store: &Connection) -> Result<HistoryEntry> {
        if store.context.settings.history.keep == Keep::None {
            let message = "`history.keep` is none, so there is no telling which slots have been made good";
            return Err(
                Error::invalid(message).with_help("name a slot with `--at TIME`, or use `trigger` for a new run")
            );
        }
        let (job, trigger) = (Some(self.job.clone()), self.trigger.clone());
        let mut query = HistoryQuery { job, trigger, limit: PAGE, ..HistoryQuery::default() };
        let (mut seen, mut latest) = (HashSet::new(), None::<HistoryEntry>);
        let mut is_made_good = false;
        loop {
            let page = store.scheduler.history(&query).await?;
            query.before = page.last().map(|row| row.id);
            // Nothing is recorded before its slot, so older entries than the best slot so far cannot beat it.
            let is_settled = |latest: &HistoryEntry| page.last().is_some_and(|row| row.ended < latest.scheduled_time);
            for row in page.iter().filter(|row| !matches!(row.outcome, Outcome::Paused | Outcome::Resumed)) {
                let slot = row.detail.last_scheduled_time.unwrap_or(row.scheduled_time);
                let is_last_word = seen.insert((row.trigger.clone(), slot));
                let went_wrong =
                    (row.outcome.is_failure() || row.outcome == Outcome::Missed) && row.settled_slots() > 0;
                let is_open = is_last_word || row.detail.count.is_some();
                if is_open && went_wrong && latest.as_ref().is_none_or(|latest| latest.scheduled_time < slot) {
                    latest = Some(HistoryEntry { scheduled_time: slot, ..row.entry.clone() });
                    is_made_good = !is_last_word;
                }
            }
            if page.len() < PAGE || latest.as_ref().is_some_and(is_settled) {
                break;
            }
        }
        // Which of the others still need making up is not something to guess at.
        if let Some(count) = latest.as_ref().filter(|_| is_made_good).and_then(|stretch| stretch.detail.count) {
            let message = format!("the last of {count} missed slots of `{}` has been run again already", self.job);
            return Err(Error::invalid(message).with_help("name one of the others with `--at TIME`"));
        }
        latest.ok_or_else(|| {
            let message = format!("the history of `{}` has no slot that failed, was lost or was missed", self.job);
            Error::new(ErrorKind::NotFound, message)
                .with_help("name a slot with `--at TIME`, or use `trigger` for a new run")
        })
    }
}
