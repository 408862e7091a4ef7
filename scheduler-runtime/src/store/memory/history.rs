//! History, capped for each trigger and overall, so that a busy trigger cannot push out a nightly one's.

use std::collections::BTreeMap;

use slab::Slab;

use super::index::Index;
use crate::model::{HistoryEntry, HistorySettings, Key, Moment, Outcome};
use crate::store::{Activity, HistoryRow};

const MOST_ENTRIES: usize = 100_000;
/// Up to so many entries, room is made as they come.
const SMALL: usize = 4096;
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

#[derive(Clone, Copy)]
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
    by_trigger: Index<Chain>,
    last_id: u64,
    text_bytes: usize,
    policy: HistorySettings,
    counts: BTreeMap<(Moment, Outcome), u64>,
}

fn trigger_of<'a>(nodes: &'a Slab<Node>, chain: &Chain) -> &'a Key {
    &nodes[chain.oldest as usize].row.entry.trigger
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

    pub(super) fn append_all(&mut self, entries: Vec<HistoryEntry>) {
        // Untouched room costs nothing, whereas each doubling would copy every entry to fresh pages.
        if self.nodes.len() + entries.len() > self.nodes.capacity().max(SMALL) {
            self.nodes.reserve_exact(MOST_ENTRIES + 1 - self.nodes.len());
        }
        self.by_trigger.prefetch(entries.iter().map(|entry| &entry.trigger));
        entries.into_iter().for_each(|entry| self.append(entry));
    }

    fn append(&mut self, entry: HistoryEntry) {
        let slot = self.nodes.vacant_key() as u32;
        let mut surplus = (self.policy.runs_per_trigger == 0).then_some(slot);
        match self.by_trigger.entry(&entry.trigger, |chain| trigger_of(&self.nodes, chain)) {
            Some(mut found) => {
                let chain = found.value();
                self.nodes[chain.newest as usize].newer_of_trigger = Some(slot);
                (chain.newest, chain.len) = (slot, chain.len + 1);
                surplus = (chain.len > self.policy.runs_per_trigger).then_some(chain.oldest);
            }
            None => self.by_trigger.insert(&entry.trigger, Chain { oldest: slot, newest: slot, len: 1 }),
        }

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
        let node = &self.nodes[slot as usize];
        if let Some(mut found) = self.by_trigger.entry(&node.row.trigger, |chain| trigger_of(&self.nodes, chain)) {
            let chain = found.value();
            match node.newer_of_trigger {
                Some(next) => (chain.oldest, chain.len) = (next, chain.len - 1),
                None => _ = found.remove(),
            }
        }
        let Node { row, older, newer, .. } = self.nodes.remove(slot as usize);
        self.text_bytes -= text_bytes(&row.entry);
        match older {
            Some(older) => self.nodes[older as usize].newer = newer,
            None => self.oldest = newer,
        }
        match newer {
            Some(newer) => self.nodes[newer as usize].older = older,
            None => self.newest = older,
        }
    }

    pub(super) fn prune(&mut self, policy: &HistorySettings, now: Moment) -> bool {
        if std::mem::replace(&mut self.policy, *policy).runs_per_trigger > policy.runs_per_trigger {
            for Chain { oldest, len, .. } in self.by_trigger.values().copied().collect::<Vec<_>>() {
                let chain = std::iter::successors(Some(oldest), |&slot| self.nodes[slot as usize].newer_of_trigger);
                let surplus: Vec<_> = chain.take(len.saturating_sub(policy.runs_per_trigger) as usize).collect();
                surplus.into_iter().for_each(|slot| self.remove(slot));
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
