use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Fire, Gate, Incarnation, Pause, Progress, Tag, Upstream};
use crate::model::serde_helpers::is_default;
use crate::model::sparse::blank_by_default;
use crate::model::{At, FireId, Key, Moment, Origin, Reason, Schedule, Sparse, Trigger, Zone};

/// Names one row of triggers. A trigger's own row is part 0; the rows that it gives rise to share its key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId {
    /// The trigger's key.
    pub key: Key,
    /// Which of its rows. It is never negative.
    pub part: i64,
}

impl RowId {
    /// The trigger's own row.
    pub fn main(key: &Key) -> Self {
        Self { key: key.clone(), part: 0 }
    }
}

/// Anything that comes due: a trigger, or a retry, a recovery or another single fire that stems from one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TriggerRecord {
    /// The definition.
    pub trigger: Arc<Trigger>,
    /// Where the definition came from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Origin,
    /// The zone that every node uses for it.
    pub zone: Zone,
    /// How far it has come.
    pub progress: Progress,
    /// Everything that most rows leave at its default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub state: Sparse<TriggerState>,
}

/// The rarely used parts of a [`TriggerRecord`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TriggerState {
    /// See [`RowId::part`].
    #[serde(skip_serializing_if = "is_default")]
    pub part: i64,
    /// What the row is for.
    #[serde(skip_serializing_if = "is_default")]
    pub role: Role,
    /// The only node that may claim it.
    #[serde(skip_serializing_if = "is_default")]
    pub node: Option<Incarnation>,
    /// Set while it is paused.
    #[serde(skip_serializing_if = "is_default")]
    pub paused: Option<Pause>,
    /// When it ceased to be declared.
    #[serde(skip_serializing_if = "is_default")]
    pub retired: Option<Moment>,
    /// Why its job may not run.
    #[serde(skip_serializing_if = "is_default")]
    pub suspended: Option<Reason>,
    /// Whether one of its runs has unscheduled it, or its count is used up.
    #[serde(skip_serializing_if = "is_default")]
    pub ended: bool,
    /// The gate that it waits at. This is the one field that a store changes by itself, so it keeps it apart.
    #[serde(skip)]
    pub parked: Option<Gate>,
    /// Why its next slot has had to wait.
    #[serde(skip_serializing_if = "is_default")]
    pub waited: Option<Reason>,
    /// The fire whose end a fixed delay is counted from.
    #[serde(skip_serializing_if = "is_default")]
    pub awaiting: Option<FireId>,
    /// The jobs that an `after` trigger has seen end.
    #[serde(skip_serializing_if = "is_default")]
    pub marks: BTreeMap<Key, Upstream>,
}
blank_by_default!(TriggerState);

/// What a row of triggers is for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    /// It follows its schedule.
    #[default]
    Schedule,
    /// It belongs to a `scope: node` job. It never comes due; each node has a copy that does.
    Template,
    /// It holds the slots that were already due when the schedule changed.
    Owed,
    /// It is one attempt that is waiting to be made.
    Fire(Fire),
    /// It comes due when its job has not succeeded for `expectSuccessWithin`.
    Watch,
}

/// A trigger's state in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum TriggerStatus {
    /// It fires when it is due.
    Normal,
    /// It is due, and waits for a run to end.
    Blocked,
    /// Somebody has paused it.
    Paused,
    /// It or its job is disabled.
    Disabled,
    /// Its job is retired.
    Suspended,
    /// It is no longer declared.
    Retired,
    /// It has no more fires.
    Complete,
}

impl TriggerRecord {
    /// The trigger's key.
    pub fn key(&self) -> &Key {
        &self.trigger.key
    }

    /// Its state in one word.
    pub fn status(&self) -> TriggerStatus {
        match self.hold() {
            _ if self.state.retired.is_some() => TriggerStatus::Retired,
            Some(Reason::Removed) => TriggerStatus::Suspended,
            Some(Reason::Disabled) => TriggerStatus::Disabled,
            _ if self.is_finished() => TriggerStatus::Complete,
            Some(_) => TriggerStatus::Paused,
            None if self.state.parked.is_some() => TriggerStatus::Blocked,
            None => TriggerStatus::Normal,
        }
    }

    /// Which row this is.
    pub fn id(&self) -> RowId {
        RowId { key: self.trigger.key.clone(), part: self.state.part }
    }

    /// Whether this is a trigger's own row.
    pub fn is_main(&self) -> bool {
        self.state.part == 0
    }

    /// Why it does not fire for now, if it does not.
    pub fn hold(&self) -> Option<Reason> {
        let state = &*self.state;
        (state.retired.map(|_| Reason::Removed))
            .or(state.suspended)
            .or_else(|| (!self.trigger.is_enabled()).then_some(Reason::Disabled))
            .or_else(|| state.paused.as_ref().map(|_| Reason::Paused))
    }

    /// When it may next be claimed, unless it is parked. A store orders rows by this.
    pub fn due(&self) -> Option<Moment> {
        self.progress.due.filter(|_| self.hold().is_none() && !matches!(self.state.role, Role::Template))
    }

    /// Whether it will never fire again as it is defined.
    pub fn is_finished(&self) -> bool {
        let timed = !matches!(self.trigger.schedule, Schedule::After(_) | Schedule::At(At::Startup));
        let idle = self.progress.next.is_none() && self.state.awaiting.is_none();
        self.state.ended || (timed && idle && self.trigger.is_enabled())
    }

    /// The tags that find it. Most rows have none.
    pub fn tags(&self) -> Vec<Tag> {
        let mut tags = Vec::new();
        tags.extend(self.state.node.map(Tag::Node));
        match self.state.role {
            Role::Template => tags.push(Tag::Template),
            Role::Watch => tags.push(Tag::Watch),
            _ => {}
        }
        if self.is_main() {
            let upstream = self.trigger.schedule.upstream();
            tags.extend(upstream.iter().cloned().map(Tag::Follows));
            tags.extend((!upstream.is_empty()).then_some(Tag::Follower));
            tags.extend(self.trigger.options.calendar.clone().map(Tag::Calendar));
            tags.extend(matches!(self.trigger.schedule, Schedule::At(At::Startup)).then_some(Tag::Startup));
            tags.extend(self.state.retired.map(|_| Tag::Retired));
        }
        tags
    }
}
