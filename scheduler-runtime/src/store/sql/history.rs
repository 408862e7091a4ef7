//! History, and the counts of outcomes for each minute.

use std::cmp::Reverse;

use super::codec::decode;
use super::lists::fill;
use super::session::Session;
use super::statement::Kind::{Int, Text};
use super::statement::{Batch, Query, Row};
use crate::Result;
use crate::model::{HistoryEntry, Moment, Outcome};
use crate::store::{Activity, HistoryQuery, HistoryRow};

pub(super) async fn append(session: &mut Session, entries: &[HistoryEntry]) -> Result<()> {
    session.run_in_pieces(entries, insert).await
}

fn insert(entries: &[HistoryEntry]) -> Result<Query> {
    let mut batch = Batch::new(&[
        ("job_key", Text),
        ("trigger_key", Text),
        ("outcome", Text),
        ("scheduled", Int),
        ("ended", Int),
        ("record", Text),
    ]);
    for entry in entries {
        batch.add(&entry.job).add(&entry.trigger).add(entry.outcome.as_str());
        batch.add(entry.scheduled_time).add(entry.ended).record(entry)?;
    }
    Ok(Query::insert("history", batch))
}

pub(super) async fn count(session: &mut Session, now: Moment, counts: &[(Outcome, u64)]) -> Result<()> {
    /// A count of missed slots can be absurd, and sums must not overflow.
    const MOST: u64 = 1 << 48;
    let mut batch = Batch::new(&[("minute", Int), ("outcome", Text), ("writer", Int), ("total", Int)]);
    for outcome in Outcome::ALL {
        let parts = counts.iter().filter(|(counted, _)| *counted == outcome).map(|(_, count)| *count);
        if let Some(total) = parts.reduce(u64::saturating_add) {
            batch.add(Activity::minute_of(now)).add(outcome.as_str()).add(session.writer).add(total.min(MOST));
        }
    }
    session.run(Query::accumulate("counts", batch, "cluster, minute, outcome, writer", "total")).await.map(drop)
}

/// The selections that together hold the page, each of which reads one index in order.
fn selections(query: &HistoryQuery) -> Vec<Query> {
    let from = |index: &str| Query::select("t.id, t.record", format!("{{history t {index}}}"));
    let (mut outcomes, rare) = (query.outcomes.clone(), !query.outcomes.contains(&Outcome::Succeeded));
    outcomes.sort_unstable();
    outcomes.dedup();
    let select = match (&query.trigger, &query.job) {
        (Some(trigger), job) => {
            let select = from("trigger").filter("t.trigger_key = :trigger AND t.{ours}").bind("trigger", trigger);
            job.iter().fold(select, |select, job| select.filter("t.job_key = :job").bind("job", job))
        }
        (None, Some(job)) => from("job").filter("t.job_key = :job AND t.{ours}").bind("job", job),
        (None, None) if rare && !outcomes.is_empty() => {
            let only = |outcome| format!("t.outcome <> 'succeeded' AND t.outcome = '{outcome}' AND t.{{ours}}");
            return outcomes.iter().map(|outcome| from("outcome").filter(only(outcome))).collect();
        }
        (None, None) => from("order").filter("t.cluster = {cluster}"),
    };
    if outcomes.is_empty() {
        return vec![select];
    }
    let list: Vec<_> = outcomes.iter().map(|outcome| format!("'{outcome}'")).collect();
    // Written so that the planner cannot take it for a reason to use the index of outcomes.
    vec![select.filter(format!("COALESCE(t.outcome, '') IN ({})", list.join(", ")))]
}

pub(super) async fn page(session: &mut Session, query: &HistoryQuery) -> Result<Vec<HistoryRow>> {
    let mut found = Vec::new();
    for mut select in selections(query) {
        if let Some(until) = query.scheduled_until {
            select = select.filter("t.scheduled <= :until").bind("until", until);
        }
        let select = select.filter("t.id < :before").tail("ORDER BY t.id DESC LIMIT :limit");
        let page = |before: Option<&u64>| select.clone().bind("before", before.copied().unwrap_or(u64::MAX));
        let read = |row: Row<'_>| {
            let id = row.count(0);
            (id, decode(row.text(1), "history", id).map(|entry| HistoryRow { id, entry }))
        };
        found.append(&mut fill(session, query.limit, query.before, page, read).await?);
    }
    found.sort_by_key(|row| Reverse(row.id));
    found.truncate(query.limit);
    Ok(found)
}

pub(super) async fn activity(session: &mut Session, since: Moment) -> Result<Vec<Activity>> {
    let select = Query::select(format!("t.minute, t.outcome, {}", session.dialect().sum("t.total")), "{counts t key}")
        .filter("t.cluster = {cluster} AND t.minute >= :since")
        .tail("GROUP BY t.minute, t.outcome");
    let rows = session.run(select.bind("since", Activity::minute_of(since))).await?;
    let read = |row: Row<'_>| {
        let outcome = Outcome::ALL.into_iter().find(|outcome| outcome.as_str() == row.text(1))?;
        Some(Activity { minute: row.moment(0), outcome, count: row.count(2) })
    };
    let mut counts: Vec<_> = rows.iter().filter_map(read).collect();
    counts.sort_unstable_by_key(|count| (count.minute, count.outcome));
    Ok(counts)
}
