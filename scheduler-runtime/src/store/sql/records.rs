//! Which columns each kind of record is read from, and the conditions that several statements share.

use super::codec::decode;
use super::statement::{Query, Row};
use crate::model::Key;
use crate::model::stored::{JobRecord, RowId, TriggerRecord};

/// These two follow the row's handle.
pub(super) const JOB: &str = "t.job_key, t.record";
pub(super) const TRIGGER: &str = "t.trigger_key, t.part, t.parked, t.record";

pub(super) fn job(row: Row<'_>) -> Option<JobRecord> {
    decode(row.text(2), "jobs", row.text(1))
}

pub(super) fn row_id(row: Row<'_>) -> RowId {
    RowId { key: row.text(1).into(), part: row.int(2) }
}

pub(super) fn trigger(row: Row<'_>) -> Option<TriggerRecord> {
    let mut record: TriggerRecord = decode(row.text(4), "triggers", row.text(1))?;
    if let Some(gate) = row.value(3).text() {
        record.state.parked = gate.parse().ok();
    }
    Some(record)
}

/// Narrows `query` to the keys in `column` that are in `group`. Those of a named group lie together in an index.
pub(super) fn in_group(query: Query, column: &str, group: &str) -> Query {
    // `0` is the character after `/`.
    let query = query.bind("group_from", &format!("{group}/")).bind("group_to", &format!("{group}0"));
    let named = format!("{column} >= :group_from AND {column} < :group_to");
    match group {
        Key::DEFAULT_GROUP => query.filter(format!("({column} NOT LIKE '%/%' OR {named})")),
        _ if group.contains('/') => query.filter(named).filter("1 = 0"),
        _ => query.filter(named),
    }
}
