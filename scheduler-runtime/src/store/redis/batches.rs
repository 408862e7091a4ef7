//! Gathers many small changes into the few long lists that scripts take.

use std::collections::BTreeMap;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use smol_str::{SmolStr, ToSmolStr};

/// A number for each of some names. A script sees two lists.
#[derive(Default)]
pub(super) struct Tally(IndexMap<SmolStr, i64, DefaultHashBuilder>);

impl Tally {
    /// Returns the name's position.
    pub(super) fn add(&mut self, name: impl Into<SmolStr>, count: i64) -> usize {
        let entry = self.0.entry(name.into());
        let position = entry.index();
        *entry.or_default() += count;
        position
    }

    pub(super) fn raise(&mut self, name: SmolStr, count: i64) {
        let known = self.0.entry(name).or_default();
        *known = count.max(*known);
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Drops the names whose number is zero, apart from the first `kept`.
    pub(super) fn drop_zeros_after(&mut self, kept: usize) {
        let mut seen = 0;
        self.0.retain(|_, count| {
            seen += 1;
            seen <= kept || *count != 0
        });
    }

    pub(super) fn into_names(self) -> Vec<SmolStr> {
        self.0.into_keys().collect()
    }
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Tally", 2)?;
        fields.serialize_field("names", &self.0.keys().collect::<Vec<_>>())?;
        fields.serialize_field("counts", &self.0.values().collect::<Vec<_>>())?;
        fields.end()
    }
}

/// Removals come first, so that what is both removed and added stays.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Command {
    Hdel,
    Srem,
    Zrem,
    Hset,
    Sadd,
    Zadd,
    Rpush,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Argument {
    Name(SmolStr),
    Record(String),
}

/// The arguments of each command on each key.
#[derive(Default)]
pub(super) struct Writes(BTreeMap<Command, BTreeMap<SmolStr, Vec<Argument>>>);

impl Writes {
    pub(super) fn add<const N: usize>(&mut self, command: Command, key: &str, arguments: [Argument; N]) {
        let keys = self.0.entry(command).or_default();
        match keys.get_mut(key) {
            Some(known) => known.extend(arguments),
            None => drop(keys.insert(key.into(), arguments.into())),
        }
    }

    pub(super) fn name(&mut self, command: Command, key: &str, name: impl Into<SmolStr>) {
        self.add(command, key, [Argument::Name(name.into())]);
    }

    pub(super) fn put(&mut self, hash: &str, field: impl Into<SmolStr>, record: String) {
        self.add(Command::Hset, hash, [Argument::Name(field.into()), Argument::Record(record)]);
    }

    pub(super) fn rank(&mut self, set: &str, score: i64, member: impl Into<SmolStr>) {
        self.add(Command::Zadd, set, [score.to_smolstr(), member.into()].map(Argument::Name));
    }
}

impl Serialize for Writes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let writes = self.0.iter().flat_map(|(command, keys)| keys.iter().map(move |(key, all)| (command, key, all)));
        writes.collect::<Vec<_>>().serialize(serializer)
    }
}
