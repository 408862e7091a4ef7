//! The order in which rows come due: by lane, or at the gate where they are parked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashMap;
use slab::Slab;

use super::catalog::Slot;
use super::packed::PackedRow;
use crate::model::Moment;
use crate::model::stored::{Gate, Lane};
use crate::store::{LaneHead, LaneId};

struct Queue {
    lane: Arc<Lane>,
    members: usize,
    due: BTreeSet<(Moment, Slot)>,
}

#[derive(Default)]
pub(super) struct Queues {
    lanes: Slab<Queue>,
    lane_index: HashMap<Arc<Lane>, Slot>,
    parked: BTreeMap<Gate, BTreeSet<(Reverse<i32>, Moment, Slot)>>,
}

impl Queues {
    pub(super) fn join(&mut self, lane: Lane) -> Slot {
        let slot = self.lane_index.get(&lane).copied().unwrap_or_else(|| {
            let lane = Arc::new(lane);
            let slot = self.lanes.insert(Queue { lane: lane.clone(), members: 0, due: BTreeSet::new() }) as Slot;
            self.lane_index.insert(lane, slot);
            slot
        });
        self.lanes[slot as usize].members += 1;
        slot
    }

    pub(super) fn leave(&mut self, lane: Slot) {
        let queue = &mut self.lanes[lane as usize];
        queue.members -= 1;
        if queue.members == 0 {
            self.lane_index.remove(&self.lanes.remove(lane as usize).lane);
        }
    }

    pub(super) fn enqueue(&mut self, lane: Slot, slot: Slot, due: Moment, row: &PackedRow) {
        match &row.state.parked {
            Some(gate) => {
                self.parked.entry(gate.clone()).or_default().insert((Reverse(row.options.priority), due, slot))
            }
            None => self.lanes[lane as usize].due.insert((due, slot)),
        };
    }

    /// Takes the row out, if it is in.
    pub(super) fn dequeue(&mut self, lane: Slot, slot: Slot, row: &PackedRow) {
        let Some(due) = row.progress.due else { return };
        let Some(gate) = &row.state.parked else {
            self.lanes[lane as usize].due.remove(&(due, slot));
            return;
        };
        let place = (Reverse(row.options.priority), due, slot);
        if self.parked.get_mut(gate).is_some_and(|waiting| waiting.remove(&place) && waiting.is_empty()) {
            self.parked.remove(gate);
        }
    }

    pub(super) fn heads(&self) -> Vec<LaneHead> {
        let head = |(slot, queue): (usize, &Queue)| {
            Some(LaneHead { id: LaneId(slot as i64), lane: queue.lane.clone(), due: queue.due.first()?.0 })
        };
        self.lanes.iter().filter_map(head).collect()
    }

    /// The earliest `limit` rows of these lanes that are due by `now`.
    pub(super) fn due(&self, lanes: &[LaneId], now: Moment, limit: usize) -> Vec<(Moment, Slot, LaneId)> {
        let mut found = Vec::new();
        for &id in lanes {
            let Some(queue) = self.lanes.get(id.0 as usize) else { continue };
            found.extend(queue.due.range(..=(now, Slot::MAX)).take(limit).map(|&(due, slot)| (due, slot, id)));
        }
        found.sort_unstable();
        found.truncate(limit);
        found
    }

    pub(super) fn backlog(&self, now: Moment) -> usize {
        let in_lanes: usize = self.lanes.iter().map(|(_, queue)| queue.due.range(..=(now, Slot::MAX)).count()).sum();
        in_lanes + self.parked.values().map(BTreeSet::len).sum::<usize>()
    }

    pub(super) fn has_parked(&self) -> bool {
        !self.parked.is_empty()
    }

    pub(super) fn gates(&self) -> Vec<Gate> {
        self.parked.keys().cloned().collect()
    }

    pub(super) fn first_at(&self, gate: &Gate) -> Option<Slot> {
        Some(self.parked.get(gate)?.first()?.2)
    }
}
