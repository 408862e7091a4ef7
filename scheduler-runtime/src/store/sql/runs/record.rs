//! A run's line of `record`: what is not in the columns of its row.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::row::{RunRow, WIDTH};
use crate::model::serde_helpers::is_default;
use crate::model::stored::{Fire, Run};
use crate::model::{Moment, Origin, Trigger, Zone};
use crate::store::sql::codec::decode;
use crate::store::sql::statement::Row;

/// What a [`Records`] is read from. They follow the row's other columns.
pub(super) const RECORD_COLUMNS: &str = "t.instance_id, t.started, t.record";

#[derive(Serialize, Deserialize)]
pub(super) struct Record<'a> {
    trigger: Cow<'a, Arc<Trigger>>,
    #[serde(default, skip_serializing_if = "is_default")]
    origin: Origin,
    zone: Zone,
    fire: Cow<'a, Fire>,
    #[serde(default, skip_serializing_if = "is_default")]
    pinned: bool,
}

impl<'a> Record<'a> {
    pub(super) fn of(run: &'a Run) -> Self {
        let Run { trigger, origin, zone, fire, pinned, fence: _, node: _, instance_id: _, started: _, interrupt: _ } =
            run;
        let (trigger, fire) = (Cow::Borrowed(trigger), Cow::Borrowed(fire));
        Self { trigger, origin: origin.clone(), zone: *zone, fire, pinned: *pinned }
    }
}

/// What the runs of one claim have in common, apart from the node that holds them now.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Claimant<'a> {
    pub(super) instance_id: &'a str,
    pub(super) started: Moment,
}

impl<'a> Claimant<'a> {
    pub(super) fn of(run: &'a Run) -> Self {
        Self { instance_id: &run.instance_id, started: run.started }
    }
}

/// The records of one row.
pub(super) struct Records<'a> {
    pub(super) claimant: Claimant<'a>,
    pub(super) lines: Vec<&'a str>,
}

impl<'a> Records<'a> {
    pub(super) fn read(row: Row<'a>) -> Self {
        let claimant = Claimant { instance_id: row.text(WIDTH), started: row.moment(WIDTH + 1) };
        Self { claimant, lines: row.text(WIDTH + 2).split('\n').collect() }
    }

    /// The run at this place of `row`.
    pub(super) fn run(&self, row: &RunRow, place: usize) -> Option<Run> {
        let (fence, Claimant { instance_id, started }) = (row.fence(place), self.claimant);
        let Record { trigger, origin, zone, fire, pinned } = decode(self.lines.get(place)?, "runs", fence)?;
        let (trigger, fire, instance_id) = (trigger.into_owned(), fire.into_owned(), instance_id.into());
        Some(Run { fence, node: row.node, instance_id, started, trigger, origin, zone, fire, pinned, interrupt: None })
    }
}
