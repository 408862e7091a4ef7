//! Pages of jobs and triggers, and how many there are. Nothing here takes a lock.

use super::session::Session;
use super::statement::{Query, Row};
use super::{records, runs};
use crate::Result;
use crate::clock::Clock;
use crate::model::Moment;
use crate::model::stored::{JobRecord, RowId, TriggerRecord};
use crate::store::{Census, JobQuery, TriggerOrder, TriggerQuery};

/// The most rows that one statement returns, so that none takes long.
pub(super) const LONGEST_PAGE: usize = 10_000;

/// Fills a page of `limit` from as many statements as it takes. `select` goes on from the place of the last row read.
pub(super) async fn fill<T, P>(
    session: &mut Session,
    limit: usize,
    mut after: Option<P>,
    select: impl Fn(Option<&P>) -> Query,
    read: impl Fn(Row<'_>) -> (P, Option<T>),
) -> Result<Vec<T>> {
    let mut page = Vec::new();
    while page.len() < limit {
        let wanted = (limit - page.len()).min(LONGEST_PAGE);
        let rows = session.run(select(after.as_ref()).bind("limit", wanted)).await?;
        for (place, item) in rows.iter().map(&read) {
            after = Some(place);
            page.extend(item);
        }
        if rows.len() < wanted {
            break;
        }
    }
    Ok(page)
}

/// The conditions that jobs and triggers share, on the key in `column`.
fn narrow(
    session: &Session,
    mut select: Query,
    column: &str,
    [group, search, application]: [Option<&str>; 3],
) -> Query {
    if let Some(group) = group {
        select = records::in_group(select, column, group);
    }
    if let Some(search) = search.filter(|search| !search.is_empty()) {
        select = select.filter(session.dialect().contains(column)).bind("search", &search.to_ascii_lowercase());
    }
    if let Some(application) = application {
        select = select.filter("t.application = :application").bind("application", application);
    }
    select.filter("t.{ours}")
}

pub(super) async fn jobs(session: &mut Session, query: &JobQuery) -> Result<Vec<JobRecord>> {
    let select = Query::select(format!("0, {}", records::JOB), "{jobs t key}").tail("ORDER BY t.job_key LIMIT :limit");
    let wanted = [query.group.as_deref(), query.search.as_deref(), query.application.as_deref()];
    let mut select = narrow(session, select, "t.job_key", wanted);
    if let Some(retired) = query.retired {
        select = select.filter("t.retired = :retired").bind("retired", retired);
    }
    let page = |after: Option<&_>| match after {
        Some(key) => select.clone().filter("t.job_key > :after").bind("after", key),
        None => select.clone(),
    };
    let read = |row: Row<'_>| (row.text(1).into(), records::job(row).filter(|job| query.matches(job)));
    fill(session, query.limit, query.after.clone(), page, read).await
}

pub(super) async fn triggers(session: &mut Session, query: &TriggerQuery) -> Result<Vec<TriggerRecord>> {
    let by_due = query.order == TriggerOrder::Due;
    let columns = format!("t.due, {}", records::TRIGGER);
    let select = match &query.job {
        Some(job) => Query::select(columns, "{triggers t job}").filter("t.job_key = :job").bind("job", job),
        None => Query::select(columns, if by_due { "{triggers t}" } else { "{triggers t key}" }),
    };
    let wanted = [query.group.as_deref(), query.search.as_deref(), query.application.as_deref()];
    let mut select = narrow(session, select, "t.trigger_key", wanted);
    if !query.all_parts {
        select = select.filter("t.part + 0 = 0");
    }
    if let Some(RowId { key, part }) = &query.after {
        let after = "t.trigger_key >= :first_key AND (t.trigger_key > :first_key OR t.part > :first_part)";
        select = select.filter(after).bind("first_key", key).bind("first_part", *part);
    }
    // An expression keeps the planner from walking every key in order for the sake of one job's.
    let key = if query.job.is_some() { session.dialect().unindexed("t.trigger_key") } else { "t.trigger_key".into() };
    select = match by_due {
        true => select.filter("t.due IS NOT NULL").tail(format!("ORDER BY t.due, {key}, t.part LIMIT :limit")),
        false => select.tail(format!("ORDER BY {key}, t.part LIMIT :limit")),
    };
    let page = |after: Option<&(i64, RowId)>| {
        let Some((due, RowId { key, part })) = after else { return select.clone() };
        let later = "t.trigger_key >= :key AND (t.trigger_key > :key OR t.part > :part)";
        let later = if by_due { format!("(t.due > :due OR t.due = :due AND {later})") } else { later.into() };
        select.clone().filter(later).bind("due", *due).bind("key", key).bind("part", *part)
    };
    let read =
        |row: Row<'_>| ((row.int(0), records::row_id(row)), records::trigger(row).filter(|it| query.matches(it)));
    fill(session, query.limit, None, page, read).await
}

pub(super) async fn census(session: &mut Session, clock: &Clock) -> Result<Census> {
    let now = Moment::floor(session.now(clock).await?);
    let running = session.dialect().sum(runs::GOING);
    let counts = Query::plain(format!(
        "SELECT (SELECT COUNT(*) FROM {{jobs t}} WHERE t.{{ours}}), (SELECT {running} FROM {{runs t}} WHERE t.{{ours}}), \
         COUNT(CASE WHEN t.part = 0 THEN 1 END), COUNT(CASE WHEN t.due <= :now OR t.parked IS NOT NULL THEN 1 END) \
         FROM {{triggers t}} WHERE t.{{ours}}",
    ));
    let rows = session.run(counts.bind("now", now)).await?;
    let census = |row: Row<'_>| Census {
        jobs: row.count(0),
        running: row.count(1),
        triggers: row.count(2),
        backlog: row.count(3),
    };
    Ok(rows.first().map(census).unwrap_or_default())
}
