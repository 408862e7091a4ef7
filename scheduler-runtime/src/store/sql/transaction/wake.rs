//! Putting parked rows back in their lanes.

use std::collections::BTreeMap;

use super::SqlTransaction;
use crate::Result;
use crate::model::stored::Wake;
use crate::store::sql::runs::{Occupant, RunRow};
use crate::store::sql::statement::Kind::{Int, Text};
use crate::store::sql::statement::{Batch, Lock, Query, any};

const PARKED: &str = "t.cluster = {cluster} AND t.parked IS NOT NULL";

impl SqlTransaction<'_> {
    /// Wakes one row for each run released at a gate, and those that `wakes` asks for. Returns whether any woke.
    pub(super) async fn wake(&mut self, wakes: &[Wake]) -> Result<bool> {
        if wakes.is_empty() && self.released.is_empty() {
            return Ok(false);
        }
        let parked = |columns| Query::select(columns, "{triggers t parked}").filter(PARKED);
        if self.run(parked("1").tail("ORDER BY t.parked LIMIT 1")).await?.is_empty() {
            return Ok(false);
        }
        let (mut places, mut at_every_gate) = (BTreeMap::<String, usize>::new(), 0_usize);
        let freed = self.released.iter().flat_map(RunRow::occupants).flat_map(Occupant::gates);
        for wake in freed.map(Wake::First).chain(wakes.iter().cloned()) {
            match wake {
                Wake::First(gate) => *places.entry(gate.to_string()).or_default() += 1,
                Wake::FirstOfEach => at_every_gate = at_every_gate.saturating_add(1),
                Wake::All => at_every_gate = usize::MAX,
            }
        }
        let gates = if at_every_gate > 0 {
            parked("DISTINCT t.parked")
        } else {
            let waiting = any("{triggers t parked}", &format!("{PARKED} AND t.parked = b.gate"));
            Query::select("b.gate", "").filter(waiting).each(Batch::of("gate", Text, places.keys()))
        };
        let mut batch = Batch::new(&[("gate", Text), ("places", Int)]);
        for gate in self.run(gates).await?.iter().map(|row| row.text(0)) {
            batch.add(gate).add(at_every_gate.saturating_add(places.get(gate).copied().unwrap_or(0)));
        }
        // A row that another transaction holds is being woken or edited. If not, housekeeping comes back for it.
        let order = self.store.names.dialect.order_at_gate();
        let first = parked("t.{handle}").filter("t.parked = b.gate").tail(format!("ORDER BY {order} LIMIT b.places"));
        let first = self.run(first.each(batch).lock(Lock::Skip)).await?;
        let wake = Query::update("{triggers t handle}", "parked = NULL, queue = t.lane");
        self.run(wake.at(first.iter().map(|row| row.handle(0)))).await?;
        Ok(!first.is_empty())
    }
}
