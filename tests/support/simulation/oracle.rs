//! The promises, checked against the plan, the journal and the store's history.

use std::collections::{BTreeMap, BTreeSet};

use scheduler_runtime::model::{FireId, HistoryEntry, OnLeaseLoss, Reason};
use scheduler_runtime::prelude::*;

use super::journal::Call;
use super::plan::{CROWDED_GROUP, GROUP_LIMIT, Plan, Rhythm, TriggerPlan};

pub struct Oracle {
    pub plan: Plan,
    pub calls: Vec<Call>,
    /// Earliest first.
    pub history: Vec<HistoryEntry>,
    pub troubled: BTreeSet<String>,
    pub calm_from: Moment,
    pub end: Moment,
}

type Attempts<'a> = BTreeMap<(FireId, u32), &'a HistoryEntry>;

macro_rules! require {
    ($found:ident, $condition:expr, $($message:tt)+) => {
        if !$condition {
            $found.push(format!($($message)+));
        }
    };
}

fn name(call: &Call) -> String {
    format!("attempt {} at {} of {} ({}) on {}", call.attempt, call.slot, call.trigger, call.job, call.node)
}

fn was_given_up(entry: &HistoryEntry) -> bool {
    matches!(entry.outcome, Outcome::Abandoned | Outcome::Lost)
}

impl Oracle {
    pub fn violations(&self) -> Vec<String> {
        let mut found = Vec::new();
        for trigger in &self.plan.triggers {
            self.each_slot_has_one_outcome(trigger, &mut found);
            self.it_has_not_stopped(trigger, &mut found);
        }
        let attempts = self.attempts_follow_in_order(&mut found);
        self.calls_and_history_agree(&attempts, &mut found);
        self.nothing_overlaps(&attempts, &mut found);
        found
    }

    fn job(&self, key: &Key) -> &JobDetail {
        &self.plan.jobs.iter().find(|job| job.detail.key == *key).unwrap().detail
    }

    fn final_entries(&self) -> impl Iterator<Item = &HistoryEntry> {
        self.history.iter().filter(|entry| entry.settled_slots() > 0)
    }

    fn each_slot_has_one_outcome(&self, trigger: &TriggerPlan, found: &mut Vec<String>) {
        let (key, entries) = (&trigger.key, || self.final_entries().filter(|entry| entry.trigger == trigger.key));
        if let Rhythm::After(job) = trigger.rhythm() {
            let ran = |entry: &&HistoryEntry| entry.outcome == Outcome::Succeeded || entry.outcome.is_failure();
            let ends = self.final_entries().filter(|entry| entry.job == *job).filter(ran).count();
            let fires = entries().count();
            require!(found, fires == ends, "{key} has {fires} outcomes for {ends} ends of {job}");
            return;
        }
        let mut open = trigger.slots(self.end).unwrap_or_else(|| entries().map(|it| it.scheduled_time).collect());
        for entry in entries() {
            let slots = entry.scheduled_time..=entry.detail.last_scheduled_time.unwrap_or(entry.scheduled_time);
            let closed = open.extract_if(slots, |_| true).count() as u64;
            require!(found, closed == entry.settled_slots(), "a second outcome, or one for no slot: {entry:?}");
        }
        require!(found, open.is_empty(), "no outcome for {key} at {open:?}");
    }

    fn it_has_not_stopped(&self, trigger: &TriggerPlan, found: &mut Vec<String>) {
        let lately = self.final_entries().filter(|it| it.trigger == trigger.key && it.scheduled_time > self.calm_from);
        let lately: Vec<_> = lately.collect();
        let repeats = trigger.present && !matches!(trigger.rhythm(), Rhythm::Once);
        require!(found, !repeats || !lately.is_empty(), "{} has stopped", trigger.key);
        for entry in lately {
            // Two triggers of one job may still meet.
            let met = matches!(entry.detail.reason, Some(Reason::Busy | Reason::Replaced));
            let prompt = entry.ended.since(entry.scheduled_time).as_secs() < 1;
            require!(found, prompt && (entry.outcome == Outcome::Succeeded || met), "all is not well yet: {entry:?}");
        }
    }

    fn attempts_follow_in_order(&self, found: &mut Vec<String>) -> Attempts<'_> {
        let (mut attempts, mut last) = (Attempts::new(), BTreeMap::<FireId, &HistoryEntry>::new());
        for (id, entry) in self.history.iter().filter_map(|entry| Some((entry.fire_id?, entry))) {
            let before = last.insert(id, entry);
            let follows = before.is_none_or(|it| it.settled_slots() == 0 && it.scheduled_time == entry.scheduled_time);
            let numbered = [0, before.map_or(1, |before| before.attempt + 1)].contains(&entry.attempt);
            require!(found, follows && numbered, "{entry:?} cannot follow {before:?}");
            attempts.insert((id, entry.attempt), entry);

            let options = &self.job(&entry.job).options;
            require!(found, !(options.at_most_once && entry.recovering), "recovered against its wish: {entry:?}");
            let careful =
                options.on_lease_loss == OnLeaseLoss::Cancel && entry.detail.reason == Some(Reason::LeaseLost);
            let excused = careful || self.troubled.contains(entry.instance_id.as_str());
            require!(found, !was_given_up(entry) || excused, "a sound node's run was given up: {entry:?}");
        }
        for entry in last.values() {
            require!(found, entry.settled_slots() == 1, "the next attempt never came: {entry:?}");
        }
        for id in &self.plan.manual {
            require!(found, last.contains_key(id), "no outcome for the run {id} that was asked for");
        }
        attempts
    }

    fn calls_and_history_agree(&self, attempts: &Attempts<'_>, found: &mut Vec<String>) {
        let (mut called, mut fences) = (BTreeMap::new(), BTreeMap::new());
        for call in &self.calls {
            let (id, name) = ((call.fire_id, call.attempt), name(call));
            require!(found, called.insert(id, call).is_none(), "{name} ran twice");
            require!(found, attempts.contains_key(&id), "no outcome for {name}");
            require!(
                found,
                call.slot <= call.began && (call.slot <= call.claimed || call.attempt > 1),
                "{name} was early"
            );
            require!(found, fences.insert(call.fire_id, call.fence) < Some(call.fence), "{name} has a stale fence");
        }
        for (id, entry) in attempts.iter().filter(|(_, it)| matches!(it.outcome, Outcome::Succeeded | Outcome::Failed))
        {
            let succeeded = called.get(id).and_then(|call| call.succeeded);
            require!(found, succeeded == Some(entry.outcome == Outcome::Succeeded), "it did not end so: {entry:?}");
        }
    }

    fn nothing_overlaps(&self, attempts: &Attempts<'_>, found: &mut Vec<String>) {
        // A run that goes on while its node is cut off may overlap whatever follows its recovery.
        let holds_its_place = |call: &&Call| {
            self.job(&call.job).options.on_lease_loss == OnLeaseLoss::Cancel
                || !attempts
                    .get(&(call.fire_id, call.attempt))
                    .is_some_and(|entry| was_given_up(entry) && entry.detail.reason == Some(Reason::NodeDied))
        };
        for call in &self.calls {
            let beside = || call.beside.iter().map(|&index| &self.calls[index]).filter(holds_its_place);
            let of_job = || beside().filter(|other| other.job == call.job);
            let fits = match self.job(&call.job).options.concurrent {
                Concurrency::Forbidden => of_job().count() == 0,
                Concurrency::PerTrigger => of_job().all(|other| other.trigger != call.trigger),
                Concurrency::Limit(limit) => of_job().count() < limit.get() as usize,
                Concurrency::Unlimited => true,
            };
            let crowded = |call: &Call| call.job.group() == CROWDED_GROUP;
            let has_room = !crowded(call) || beside().filter(|other| crowded(other)).count() < GROUP_LIMIT;
            require!(found, fits && has_room, "{} overlaps {:?}", name(call), beside().map(name).collect::<Vec<_>>());
        }
    }
}
