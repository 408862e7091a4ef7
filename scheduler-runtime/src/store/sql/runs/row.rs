//! A row of `runs`, without its records.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::Key;
use crate::model::stored::{Fence, Gate, Incarnation};
use crate::store::sql::statement::{Handle, Row};

/// What a [`RunRow`] is read from.
pub(super) const COLUMNS: &str = "t.fence, t.node, t.states, t.job_key, t.trigger_key, t.pinned, t.digest, t.trims";
pub(super) const WIDTH: usize = 8;
/// How many runs the row `t` holds.
pub(in crate::store::sql) const GOING: &str = "LENGTH(REPLACE(t.states, 'x', ''))";

/// What says at which gates a run counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "(Key, Key, bool)", into = "(Key, Key, bool)")]
pub(in crate::store::sql) struct Member {
    pub(in crate::store::sql) job: Key,
    pub(in crate::store::sql) trigger: Key,
    pub(super) pinned: bool,
    /// Where the job was when this process claimed the run, which saves a search if it is still there.
    pub(in crate::store::sql) job_handle: Option<Handle>,
}

impl From<(Key, Key, bool)> for Member {
    fn from((job, trigger, pinned): (Key, Key, bool)) -> Self {
        Self { job, trigger, pinned, job_handle: None }
    }
}

impl From<Member> for (Key, Key, bool) {
    fn from(Member { job, trigger, pinned, .. }: Member) -> Self {
        (job, trigger, pinned)
    }
}

/// The letters of `states`.
pub(super) const GOING_LETTER: char = '.';
const ENDED_LETTER: char = 'x';

/// One run, or a parcel of runs whose fences follow each other.
#[derive(Clone, Debug)]
pub(in crate::store::sql) struct RunRow {
    pub(super) first: Fence,
    pub(super) node: Incarnation,
    /// For each run that it has held, whether that has ended.
    pub(super) ended: Vec<bool>,
    /// A parcel's are looked up by its digest, and are empty until then.
    pub(super) members: Arc<[Member]>,
    /// Of the members. Only a parcel has one.
    pub(super) digest: Option<i64>,
    /// How many times some of its runs have been released.
    pub(super) trims: i64,
}

/// A stored run, as far as gates care.
#[derive(Clone, Copy)]
pub(in crate::store::sql) struct Occupant<'a> {
    pub(in crate::store::sql) fence: Fence,
    pub(in crate::store::sql) node: Incarnation,
    pub(in crate::store::sql) member: &'a Member,
}

impl Occupant<'_> {
    pub(in crate::store::sql) fn pinned_to(self) -> Option<Incarnation> {
        self.member.pinned.then_some(self.node)
    }

    pub(in crate::store::sql) fn gates(self) -> [Gate; 3] {
        Gate::all_of(&self.member.job, &self.member.trigger, self.pinned_to())
    }
}

impl RunRow {
    pub(super) fn read(row: Row<'_>) -> Self {
        let digest = row.value(6).int();
        let member = || Member::from((row.text(3).into(), row.text(4).into(), row.flag(5)));
        Self {
            first: Fence(row.count(0)),
            node: Incarnation(row.int(1)),
            ended: row.text(2).chars().map(|letter| letter == ENDED_LETTER).collect(),
            members: if digest.is_none() { [member()].into() } else { Arc::default() },
            digest,
            trims: row.int(7),
        }
    }

    pub(super) fn is_parcel(&self) -> bool {
        self.digest.is_some()
    }

    pub(super) fn letters(&self) -> String {
        self.ended.iter().map(|&ended| if ended { ENDED_LETTER } else { GOING_LETTER }).collect()
    }

    /// The fences that it has held.
    pub(super) fn fences(&self) -> std::ops::Range<Fence> {
        self.first..self.fence(self.ended.len())
    }

    pub(super) fn fence(&self, place: usize) -> Fence {
        Fence(self.first.0 + place as u64)
    }

    /// The place of each run that has not ended.
    pub(super) fn going(&self) -> impl Iterator<Item = usize> {
        (0..self.ended.len()).filter(|&place| !self.ended[place])
    }

    pub(in crate::store::sql) fn fences_going(&self) -> impl Iterator<Item = Fence> {
        self.going().map(|place| self.fence(place))
    }

    pub(in crate::store::sql) fn occupants(&self) -> impl Iterator<Item = Occupant<'_>> {
        self.going().filter_map(|place| {
            Some(Occupant { fence: self.fence(place), node: self.node, member: self.members.get(place)? })
        })
    }
}
