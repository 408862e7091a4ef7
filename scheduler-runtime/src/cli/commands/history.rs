//! `history`: how past slots ended.

use clap::Args;

use crate::cli::failure::tell;
use crate::cli::invocation::Connection;
use crate::cli::output::{BAD, Cell, DOUBTFUL, FAINT, GOOD, Output, PLAIN, STRONG, clipped, mask_strings};
use crate::cli::times;
use crate::model::{HistoryEntry, Key, Moment, Outcome, Zone};
use crate::rules::wording::{local, roughly};
use crate::store::{HistoryQuery, HistoryRow};
use crate::{Result, Secrets};

const PAGE: usize = 1000;
/// What a person reads. A program is given everything unless it asks for less.
const ROWS_IN_A_TABLE: usize = 50;

#[derive(Args)]
pub(in crate::cli) struct History {
    /// Only this job's
    job: Option<Key>,
    /// Only these outcomes, such as failed,lost
    #[arg(long = "outcome", value_name = "OUTCOME", value_delimiter = ',', value_parser = outcome)]
    outcomes: Vec<Outcome>,
    /// The most entries to show [default: 50, and all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Also show each entry's whole error and captured output
    #[arg(long)]
    output: bool,
}

fn outcome(name: &str) -> Result<Outcome, String> {
    let found =
        Outcome::ALL.into_iter().find(|outcome| outcome.as_str().eq_ignore_ascii_case(&name.replace(['-', '_'], "")));
    found.ok_or_else(|| format!("the outcomes are {}", Outcome::ALL.map(Outcome::as_str).join(", ")))
}

impl History {
    pub(super) async fn execute(self, store: &Connection, out: &mut Output) -> Result<()> {
        let limit = self.limit.unwrap_or(if out.is_json { usize::MAX } else { ROWS_IN_A_TABLE });
        let mut query = HistoryQuery { job: self.job.clone(), outcomes: self.outcomes, ..HistoryQuery::default() };
        let (mut rows, mut count) = (Vec::new(), 0);
        while count < limit {
            query.limit = PAGE.min(limit - count);
            let mut page = store.scheduler.history(&query).await?;
            // A deleted job leaves its history behind, so the name is only looked up when there is none.
            if let Some(job) = self.job.as_ref().filter(|_| count == 0 && page.is_empty()) {
                store.job(job).await?;
            }
            page.iter_mut().for_each(|row| mask(&mut row.entry, out.secrets()));
            let is_last = page.len() < query.limit;
            query.before = page.last().map(|row| row.id);
            if out.is_json {
                page.iter().zip(count..).for_each(|(row, index)| out.array_item(index, row));
            }
            count += page.len();
            rows.extend(page.into_iter().filter(|_| !out.is_json));
            if is_last {
                break;
            }
        }
        if out.is_json {
            out.end_array(count);
            return Ok(());
        }
        let (zone, now) = (times::default_zone(&store.context.settings)?, store.scheduler.now().await?);
        let headings = ["SCHEDULED", "WHEN", "JOB", "OUTCOME", "ATTEMPT", "LATE", "TOOK", "NODE", "DETAIL"];
        out.table(Some(headings), rows.iter().map(|row| cells(row, zone, now)));
        rows.iter().filter(|_| self.output).for_each(|row| show_output(row, zone, out));
        if self.limit.is_none() && count == limit {
            out.flush();
            tell(&format!("These are the latest {limit}; `--limit N` shows more."));
        }
        Ok(())
    }
}

/// The node that recorded an entry masked its own secrets, and this process may know of others.
pub(super) fn mask(entry: &mut HistoryEntry, secrets: &Secrets) {
    let detail = &mut *entry.detail;
    for text in detail.message.iter_mut().chain(&mut detail.output) {
        *text = secrets.mask(text).into_owned();
    }
    let data = detail.job_data.values_mut().chain(detail.trigger_data.values_mut());
    detail.result.iter_mut().chain(data).for_each(|value| mask_strings(value, secrets));
}

fn cells(entry: &HistoryEntry, zone: Zone, now: Moment) -> [Cell; 9] {
    let style = match entry.outcome {
        Outcome::Succeeded => GOOD,
        outcome if outcome.is_failure() => BAD,
        _ => DOUBTFUL,
    };
    let or_dash = |text: Option<String>| text.map_or((FAINT, "-".into()), |text| (PLAIN, text));
    let details = [
        (entry.trigger != entry.job).then(|| format!("trigger {}", entry.trigger)),
        entry.detail.count.map(|count| format!("{count} slots")),
        entry.recovering.then(|| "a recovery".to_owned()),
        entry.detail.reason.map(|reason| reason.to_string()),
        entry.detail.message.as_deref().and_then(|message| message.lines().next()).map(clipped),
    ];
    let [scheduled, distance] = times::cells(entry.scheduled_time, zone, now);
    [
        scheduled,
        distance,
        (PLAIN, entry.job.to_string()),
        (style, entry.outcome.to_string()),
        or_dash((entry.attempt > 0).then(|| entry.attempt.to_string())),
        or_dash(entry.started.map(|started| roughly(started.since(entry.scheduled_time)))),
        or_dash(entry.duration().map(roughly)),
        (FAINT, entry.instance_id.to_string()),
        or_dash(details.into_iter().flatten().reduce(|all, next| all + "; " + &next)),
    ]
}

fn show_output(row: &HistoryRow, zone: Zone, out: &mut Output) {
    if row.attempt > 0 && (row.detail.message.is_some() || row.detail.output.is_some()) {
        out.line(PLAIN, "");
        out.line(STRONG, format_args!("{}, {}, attempt {}", row.job, local(row.scheduled_time, zone), row.attempt));
        row.detail.output.iter().chain(&row.detail.message).for_each(|text| out.paragraph(text));
    }
}
