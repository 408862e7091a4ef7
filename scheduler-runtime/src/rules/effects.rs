use super::Env;
use super::timetable::Slots;
use crate::model::stored::{Changes, Gate, Role, TriggerRecord, Wake};
use crate::model::{Event, HistoryEntry, Moment, Outcome, Reason};

/// What rules have decided: the changes to commit, and the events to announce once that is done.
///
/// `changes.history` holds every outcome. Whoever commits applies the `history.keep` setting.
#[derive(Debug, Default)]
pub(crate) struct Effects {
    pub(crate) changes: Changes,
    /// Those that no entry of history stands for.
    pub(crate) events: Vec<Event>,
    announce: bool,
}

impl Effects {
    /// With `announce` false, nobody listens and no event is made.
    pub(crate) fn new(announce: bool) -> Self {
        Self { announce, ..Self::default() }
    }

    pub(super) fn announce(&mut self, event: impl FnOnce() -> Event) {
        if self.announce {
            self.events.push(event());
        }
    }

    pub(super) fn announce_finalized(&mut self, row: &TriggerRecord) {
        if row.is_main() {
            self.announce(|| Event::TriggerFinalized {
                job: row.trigger.job.clone(),
                trigger: row.trigger.key.clone(),
            });
        }
    }

    pub(super) fn record_unrun(
        &mut self,
        row: &TriggerRecord,
        slots: Slots,
        outcome: Outcome,
        reason: Reason,
        env: &Env,
        now: Moment,
    ) {
        let (job, trigger) = (row.trigger.job.clone(), row.trigger.key.clone());
        let mut entry = HistoryEntry::new(job, trigger, slots.first, outcome, env.instance_id.clone(), now);
        entry.remember(&row.trigger, &row.origin);
        entry.detail.reason = Some(reason);
        if slots.count > 1 {
            entry.detail.count = Some(slots.count);
            entry.detail.last_scheduled_time = Some(slots.last);
        }
        if let Role::Fire(fire) = &row.state.role {
            entry.fire_id = Some(fire.id);
            entry.detail.job_data = fire.detail.data.clone();
        }
        self.changes.history.push(entry);
    }

    /// Wakes whoever waits behind `row` at each of its gates, apart from one that is known to be full.
    pub(super) fn wake_behind(&mut self, row: &TriggerRecord, full: Option<&Gate>) {
        let gates = Gate::all_for(&row.trigger, row.state.node).into_iter();
        self.changes.wake.extend(gates.filter(|gate| Some(gate) != full).map(Wake::First));
    }
}

/// Just this slot.
pub(super) fn one_slot(slot: Moment) -> Slots {
    Slots { first: slot, last: slot, count: 1 }
}
