//! Reading and pruning history, and the counts of outcomes.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::server::Server;
use super::{layout, scripts};
use crate::Result;
use crate::model::{HistorySettings, Moment, Outcome};
use crate::store::{Activity, HistoryQuery, HistoryRow};

const LONGEST_PIECE: usize = 1000;
/// Ids are written with 16 digits.
const BEYOND_ALL_IDS: u64 = 9_999_999_999_999_999;

/// The facets of the index that together hold every entry which can match.
fn facets(query: &HistoryQuery) -> Vec<String> {
    match (&query.trigger, &query.job) {
        (Some(trigger), _) => vec![format!("trigger:{trigger}")],
        // An entry whose trigger is named after its job is filed under the trigger alone.
        (None, Some(job)) => vec![format!("trigger:{job}"), format!("job:{job}")],
        _ if query.outcomes.is_empty() || query.outcomes.contains(&Outcome::Succeeded) => vec!["all".into()],
        _ => query.outcomes.iter().map(|outcome| format!("outcome:{outcome}")).collect(),
    }
}

pub(super) async fn list(server: &Server, query: &HistoryQuery) -> Result<Vec<HistoryRow>> {
    // Only what is there now, or a busy cluster could keep this going for ever.
    for _ in 0..server.run::<u64>(&scripts::INDEX_HISTORY, &true).await? {
        if server.run::<u64>(&scripts::INDEX_HISTORY, &true).await? == 0 {
            break;
        }
    }
    let (mut page, mut piece) = (Vec::new(), query.limit.min(LONGEST_PIECE));
    let mut before = query.before.map_or(BEYOND_ALL_IDS, |before| before.min(BEYOND_ALL_IDS));
    while page.len() < query.limit {
        let mut ids = BTreeSet::<u64>::new();
        for facet in facets(query) {
            let mut command = redis::cmd("ZRANGE");
            command.arg(server.key("history-index")).arg(format!("({facet}\n{before:016}")).arg(format!("[{facet}\n"));
            let entries: Vec<String> = server.query(command.arg(("BYLEX", "REV", "LIMIT", 0, piece))).await?;
            ids.extend(entries.iter().filter_map(|entry| entry.rsplit_once('\n')?.1.parse::<u64>().ok()));
        }
        let ids: Vec<_> = ids.into_iter().rev().take(piece).collect();
        let names: Vec<_> = ids.iter().map(|id| format!("{id:016}")).collect();
        for ((&id, name), text) in ids.iter().zip(&names).zip(server.fields("history", &names).await?) {
            let entry = text.map(|text| layout::decode("entry of history", name, &text)).transpose()?;
            page.extend(entry.map(|entry| HistoryRow { id, entry }).filter(|row| query.matches(row)));
        }
        let Some(&last) = ids.get(piece - 1) else { break };
        (before, piece) = (last, (piece * 4).min(LONGEST_PIECE));
    }
    page.truncate(query.limit);
    Ok(page)
}

pub(super) async fn activity(server: &Server, since: Moment) -> Result<Vec<Activity>> {
    let counts: HashMap<String, u64> = server.query(redis::cmd("HGETALL").arg(server.key("activity"))).await?;
    let read = |(field, count): (String, u64)| {
        let (minute, name) = field.split_once(' ')?;
        let outcome = Outcome::ALL.into_iter().find(|outcome| outcome.as_str() == name)?;
        Some(Activity { minute: Moment::from_millis(minute.parse().ok()?), outcome, count })
    };
    let recent = |activity: &Activity| activity.minute >= Activity::minute_of(since);
    let mut found: Vec<_> = counts.into_iter().filter_map(read).filter(recent).collect();
    found.sort_unstable_by_key(|activity| (activity.minute, activity.outcome));
    Ok(found)
}

pub(super) async fn prune(server: &Server, policy: &HistorySettings, now: Moment) -> Result<bool> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Request {
        horizon: i64,
        cap: u32,
        counts_horizon: i64,
    }
    let [horizon, counts_horizon] = [policy.retention, Activity::KEPT].map(|span| (now - span).as_millis());
    server.run(&scripts::PRUNE, &Request { horizon, cap: policy.runs_per_trigger, counts_horizon }).await
}
