//! Finds a place in a slab by its key, without holding a copy of the key.

use std::hash::BuildHasher;

use hashbrown::hash_table::OccupiedEntry;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::model::Key;

/// Each value has half of its key's hash beside it, so that growing the table never has to fetch a key.
pub(super) struct Index<V> {
    table: HashTable<(u32, V)>,
    hasher: DefaultHashBuilder,
}

impl<V> Default for Index<V> {
    fn default() -> Self {
        Self { table: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

/// The table takes bits from both ends of a hash.
fn widen(half: u32) -> u64 {
    u64::from(half) << 32 | u64::from(half)
}

impl<V> Index<V> {
    fn half(&self, key: &Key) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    pub(super) fn len(&self) -> usize {
        self.table.len()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &V> {
        self.table.iter().map(|(_, value)| value)
    }

    /// `key_of` says which key a value stands for.
    pub(super) fn get<'k>(&self, key: &Key, key_of: impl Fn(&V) -> &'k Key) -> Option<&V> {
        let half = self.half(key);
        self.table.find(widen(half), |(other, value)| *other == half && key_of(value) == key).map(|(_, value)| value)
    }

    pub(super) fn entry<'k>(&mut self, key: &Key, key_of: impl Fn(&V) -> &'k Key) -> Option<Found<'_, V>> {
        let half = self.half(key);
        self.table.find_entry(widen(half), |(other, value)| *other == half && key_of(value) == key).ok().map(Found)
    }

    /// Brings the places of `keys` into the cache. Misses in a loop this short overlap, as those of real work do not.
    pub(super) fn prefetch<'k>(&self, keys: impl ExactSizeIterator<Item = &'k Key>) {
        const FEW: usize = 16;
        if keys.len() <= FEW {
            return;
        }
        let halves: Vec<_> = keys.map(|key| self.half(key)).collect();
        let first = |half| self.table.iter_hash(widen(half)).next().map_or(0, |(other, _)| *other);
        std::hint::black_box(halves.into_iter().map(first).fold(0, std::ops::BitXor::bitxor));
    }

    /// Adds a key that is not there.
    pub(super) fn insert(&mut self, key: &Key, value: V) {
        let half = self.half(key);
        self.table.insert_unique(widen(half), (half, value), |(half, _)| widen(*half));
    }
}

pub(super) struct Found<'a, V>(OccupiedEntry<'a, (u32, V)>);

impl<V> Found<'_, V> {
    pub(super) fn value(&mut self) -> &mut V {
        &mut self.0.get_mut().1
    }

    pub(super) fn remove(self) -> V {
        self.0.remove().0.1
    }
}
