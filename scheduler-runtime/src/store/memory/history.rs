//! History, capped for each trigger and overall, so that a busy trigger cannot push out a nightly one's.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use hashbrown::hash_map::EntryRef;
use slab::Slab;

use crate::model::{HistoryEntry, HistorySettings, Key, Moment, Outcome};
use crate::store::{Activity, HistoryRow};

const MOST_ENTRIES: usize = 100_000;
/// Errors and output can be long, so their total is capped too.
const MOST_TEXT_BYTES: usize = 64 << 20;
const MOST_PRUNED_AT_ONCE: usize = 10_000;

type Link = Option<u32>;

struct Node {
    row: HistoryRow,
    older: Link,
    newer: Link,
    newer_of_trigger: Link,
}

struct Chain {
    oldest: u32,
    newest: u32,
    len: u32,
}

#[derive(Default)]
pub(super) struct History {
    nodes: Slab<Node>,
    oldest: Link,
    newest: Link,
    by_trigger: HashMap<Key, Chain>,
    last_id: u64,
    text_bytes: usize,
    policy: HistorySettings,
    counts: BTreeMap<(Moment, Outcome), u64>,
}

fn text_bytes(entry: &HistoryEntry) -> usize {
    let detail = &*entry.detail;
    let json = |value: &serde_json::Value| value.to_string().len();
    [&detail.message, &detail.output].into_iter().flatten().map(String::len).sum::<usize>()
        + detail
            .result
            .iter()
            .chain(detail.job_data.values())
            .chain(detail.trigger_data.values())
            .map(json)
            .sum::<usize>()
}

impl History {
    pub(super) fn latest_first(&self) -> impl Iterator<Item = &HistoryRow> {
        let node = |link: Link| self.nodes.get(link? as usize);
        std::iter::successors(node(self.newest), move |newer| node(newer.older)).map(|node| &node.row)
    }

    pub(super) fn append(&mut self, entry: HistoryEntry) {
        let slot = self.nodes.vacant_key() as u32;
        let chain =
            self.by_trigger.entry(entry.trigger.clone()).or_insert(Chain { oldest: slot, newest: slot, len: 0 });
        if chain.len > 0 {
            self.nodes[chain.newest as usize].newer_of_trigger = Some(slot);
        }
        chain.newest = slot;
        chain.len += 1;
        let surplus = (chain.len > self.policy.runs_per_trigger).then_some(chain.oldest);

        self.last_id += 1;
        self.text_bytes += text_bytes(&entry);
        let older = self.newest.replace(slot);
        match older {
            Some(older) => self.nodes[older as usize].newer = Some(slot),
            None => self.oldest = Some(slot),
        }
        self.nodes.insert(Node {
            row: HistoryRow { id: self.last_id, entry },
            older,
            newer: None,
            newer_of_trigger: None,
        });

        if let Some(slot) = surplus {
            self.remove(slot);
        }
        while let Some(oldest) = self.oldest
            && (self.nodes.len() > MOST_ENTRIES || self.text_bytes > MOST_TEXT_BYTES)
        {
            self.remove(oldest);
        }
    }

    /// Removes an entry that is the oldest of its trigger.
    fn remove(&mut self, slot: u32) {
        let Node { row, older, newer, newer_of_trigger } = self.nodes.remove(slot as usize);
        self.text_bytes -= text_bytes(&row.entry);
        match older {
            Some(older) => self.nodes[older as usize].newer = newer,
            None => self.oldest = newer,
        }
        match newer {
            Some(newer) => self.nodes[newer as usize].older = older,
            None => self.newest = older,
        }
        if let EntryRef::Occupied(mut chain) = self.by_trigger.entry_ref(&row.entry.trigger) {
            match newer_of_trigger {
                Some(next) => *chain.get_mut() = Chain { oldest: next, len: chain.get().len - 1, ..*chain.get() },
                None => drop(chain.remove()),
            }
        }
    }

    pub(super) fn prune(&mut self, policy: &HistorySettings, now: Moment) -> bool {
        if std::mem::replace(&mut self.policy, *policy).runs_per_trigger > policy.runs_per_trigger {
            for trigger in self.by_trigger.keys().cloned().collect::<Vec<_>>() {
                while let Some(chain) =
                    self.by_trigger.get(&trigger).filter(|chain| chain.len > policy.runs_per_trigger)
                {
                    self.remove(chain.oldest);
                }
            }
        }
        self.counts = self.counts.split_off(&(now - Activity::KEPT, Outcome::Succeeded));
        let horizon = now - policy.retention;
        for _ in 0..MOST_PRUNED_AT_ONCE {
            match self.oldest.filter(|&oldest| self.nodes[oldest as usize].row.entry.ended < horizon) {
                Some(oldest) => self.remove(oldest),
                None => return false,
            }
        }
        true
    }

    pub(super) fn count(&mut self, now: Moment, outcome: Outcome, count: u64) {
        *self.counts.entry((Activity::minute_of(now), outcome)).or_default() += count;
    }

    pub(super) fn activity(&self, since: Moment) -> Vec<Activity> {
        let counts = self.counts.range((Activity::minute_of(since), Outcome::Succeeded)..);
        counts.map(|(&(minute, outcome), &count)| Activity { minute, outcome, count }).collect()
    }
}
