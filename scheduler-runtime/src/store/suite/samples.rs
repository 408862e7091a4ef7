//! Plain records for the cases to store.

use std::sync::Arc;
use std::time::Duration;

use crate::model::stored::{
    Changes, Fence, Fire, Gate, Incarnation, JobRecord, JobWrite, Lane, Limits, Need, NodeRecord, NodeWrite, Pause,
    Progress, Run, TriggerRecord, TriggerWrite,
};
use crate::model::{FireId, HistoryEntry, JobDetail, Moment, Origin, Outcome, Owner, Schedule, Sparse, Trigger, Zone};

pub(super) const NO_LIMITS: Limits = Limits { job: None, trigger: None, group: None };
pub(super) const ONE_PER_JOB: Limits = Limits { job: Some(1), ..NO_LIMITS };

/// This many milliseconds after the test clock's start, which is the start of a minute.
pub(super) fn at(millis: i64) -> Moment {
    Moment::from_millis(1_893_456_000_000 + millis)
}

pub(super) fn declared_by(application: &str) -> Origin {
    Origin::Declared(Arc::new(Owner { application: application.into(), source: "jobs.yaml".into() }))
}

pub(super) fn pause() -> Pause {
    Pause { at: at(-7), by: "the dashboard".into() }
}

/// A transient job.
pub(super) fn job(key: &str) -> JobRecord {
    JobRecord { detail: JobDetail::new(key, "work").into(), origin: Origin::Api, state: Sparse::default() }
}

pub(super) fn job_gate(key: &str) -> Gate {
    Gate::Job(key.into(), None)
}

/// A trigger's own row, due at [`at`]`(due)`.
pub(super) fn row(key: &str, job: &str, due: i64) -> TriggerRecord {
    TriggerRecord {
        trigger: Trigger::new(key, Schedule::FixedRate(Duration::from_secs(1))).for_job(job).into(),
        origin: Origin::Api,
        zone: Zone::utc(),
        progress: Progress { next: Some(at(due)), due: Some(at(due)), ..Progress::idle(at(0)) },
        state: Sparse::default(),
    }
}

pub(super) fn with<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}

pub(super) fn redefined(row: TriggerRecord, change: impl FnOnce(Trigger) -> Trigger) -> TriggerRecord {
    TriggerRecord { trigger: change(Trigger::clone(&row.trigger)).into(), ..row }
}

pub(super) fn part(row: TriggerRecord, part: i64) -> TriggerRecord {
    with(row, |row| row.state.part = part)
}

pub(super) fn pinned(row: TriggerRecord, node: i64) -> TriggerRecord {
    with(part(row, node), |row| row.state.node = Some(Incarnation(node)))
}

pub(super) fn parked(row: TriggerRecord, gate: Gate) -> TriggerRecord {
    with(row, |row| row.state.parked = Some(gate))
}

pub(super) fn lane(target: &str) -> Lane {
    Lane {
        need: Need::Function(target.into()),
        priority: 5,
        application: None,
        node: None,
        classes: Vec::new(),
        values: Vec::new(),
    }
}

/// The lane that the rules would give `row`, whose job is one of [`job`]'s.
pub(super) fn lane_of(row: &TriggerRecord) -> Lane {
    Lane { priority: row.trigger.options.priority, node: row.state.node, ..lane("work") }
}

pub(super) fn insert(row: TriggerRecord) -> TriggerWrite {
    let lane = lane_of(&row);
    TriggerWrite::Insert(row, lane)
}

pub(super) fn node(number: i64) -> NodeRecord {
    NodeRecord {
        incarnation: Incarnation(number),
        instance_id: format!("node-{number}").into(),
        application: "billing".into(),
        revision: 1,
        release: 1,
        started: at(0),
        checkin_interval: Duration::from_secs(1),
        timeout: Duration::from_secs(15),
        firing: true,
        lacks: Default::default(),
        last_seen: at(0),
        disconnected: false,
        dead: false,
    }
}

pub(super) fn bury(node: i64, last_seen: Moment) -> NodeWrite {
    NodeWrite::Bury { node: Incarnation(node), last_seen }
}

pub(super) fn fire(slot: Moment) -> Fire {
    let id = FireId(uuid::Uuid::from_u128(fastrand::u128(..)));
    Fire { id, slot, attempt: 1, previous: None, next: None, detail: Sparse::default() }
}

pub(super) fn run_of(row: &TriggerRecord, node: i64) -> Run {
    Run {
        fence: Fence::default(),
        node: Incarnation(node),
        instance_id: format!("node-{node}").into(),
        started: at(0),
        trigger: row.trigger.clone(),
        origin: row.origin.clone(),
        zone: row.zone,
        fire: fire(row.progress.next.unwrap_or(at(0))),
        pinned: row.state.node.is_some(),
        interrupt: None,
    }
}

/// An entry whose slot and end are both [`at`]`(time)`.
pub(super) fn entry(job: &str, trigger: &str, time: i64, outcome: Outcome) -> HistoryEntry {
    HistoryEntry::new(job.into(), trigger.into(), at(time), outcome, "node-1".into(), at(time))
}

pub(super) fn writing_jobs(jobs: impl IntoIterator<Item = JobWrite>) -> Changes {
    Changes { jobs: jobs.into_iter().collect(), ..Changes::default() }
}

pub(super) fn writing_rows(rows: impl IntoIterator<Item = TriggerWrite>) -> Changes {
    Changes { triggers: rows.into_iter().collect(), ..Changes::default() }
}

pub(super) fn writing_nodes(nodes: impl IntoIterator<Item = NodeWrite>) -> Changes {
    Changes { nodes: nodes.into_iter().collect(), ..Changes::default() }
}

pub(super) fn recording(history: impl IntoIterator<Item = HistoryEntry>) -> Changes {
    Changes { history: history.into_iter().collect(), ..Changes::default() }
}

pub(super) fn collecting(jobs: &[&str]) -> Changes {
    Changes { collect: jobs.iter().map(|&key| key.into()).collect(), ..Changes::default() }
}

/// Each row as `key`, or as `key#part`.
pub(super) fn names<'a>(rows: impl IntoIterator<Item = &'a TriggerRecord>) -> Vec<String> {
    let name = |row: &TriggerRecord| match row.state.part {
        0 => row.key().to_string(),
        part => format!("{}#{part}", row.key()),
    };
    rows.into_iter().map(name).collect()
}

pub(super) fn keys(jobs: &[JobRecord]) -> Vec<&str> {
    jobs.iter().map(|job| job.key().as_str()).collect()
}

pub(super) fn triggers_of(runs: &[Run]) -> Vec<&str> {
    runs.iter().map(|run| run.trigger.key.as_str()).collect()
}
