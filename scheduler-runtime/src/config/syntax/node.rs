//! A tree of values that remember where they were written.

use std::ops::Range;

use smol_str::SmolStr;

/// A range of bytes in one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub source: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// For what was written nowhere.
    pub const NOWHERE: Self = Self { source: u32::MAX, start: 0, end: 0 };

    /// Sources are far smaller than 4 GiB.
    pub fn new(source: u32, range: Range<usize>) -> Self {
        Self { source, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// A scalar keeps its text until it is read as its key's type.
    Scalar(SmolStr, Style),
    List(Vec<Node>),
    Map(Vec<Entry>),
    /// Its error has been reported, and nothing more is to be said about it.
    Broken,
}

/// What the format says about a scalar's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Nothing: unquoted YAML.
    Plain,
    /// It is text.
    Text,
    /// It is a number or a boolean.
    Typed,
    /// It is `null` or `~`.
    Null,
    /// It is text whose placeholders have been expanded already.
    Expanded,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: SmolStr,
    /// The key's place.
    pub span: Span,
    pub written: Written,
    pub node: Node,
}

/// How an entry was written, which bears on how it merges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    Whole,
    /// As a step of a dotted path, so that it says nothing about its other keys.
    AsPath,
    /// As trigger keys on a job.
    OnJob,
}

impl Entry {
    pub fn new(key: impl Into<SmolStr>, span: Span, node: Node) -> Self {
        Self { key: key.into(), span, written: Written::Whole, node }
    }

    /// This entry, as the only one under `key`.
    pub fn under(self, key: impl Into<SmolStr>) -> Self {
        Self { key: key.into(), span: self.span, written: Written::AsPath, node: Node::map(self.span, vec![self]) }
    }
}

impl Node {
    pub fn scalar(span: Span, text: impl Into<SmolStr>, style: Style) -> Self {
        Self { span, value: Value::Scalar(text.into(), style) }
    }

    pub fn map(span: Span, entries: Vec<Entry>) -> Self {
        Self { span, value: Value::Map(entries) }
    }

    pub fn broken(span: Span) -> Self {
        Self { span, value: Value::Broken }
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.value, Value::Broken)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Scalar(_, Style::Null))
    }

    /// Whether nothing follows the key's colon. Unlike `null`, that unsets nothing.
    pub fn is_blank(&self) -> bool {
        matches!(&self.value, Value::Scalar(text, Style::Plain) if text.is_empty())
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    /// A map's entries, those that are `null` included. Anything else has none.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A map's entries that no later layer has unset.
    pub fn live_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries().iter().filter(|entry| !entry.node.is_null())
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key).filter(|entry| !entry.node.is_null())
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    /// The entry at the end of a dotted path.
    pub fn at(&self, path: &str) -> Option<&Entry> {
        match path.split_once('.') {
            Some((first, rest)) => self.get(first)?.at(rest),
            None => self.entry(path),
        }
    }

    /// Removes an entry, even a `null` one.
    pub fn take(&mut self, key: &str) -> Option<Entry> {
        let Value::Map(entries) = &mut self.value else { return None };
        entries.iter().position(|entry| entry.key == key).map(|index| entries.remove(index))
    }

    /// Sets the value at the end of a path of keys, making the maps on the way.
    pub fn put<'k>(&mut self, mut path: impl Iterator<Item = &'k str>, node: Node) {
        let Some(key) = path.next() else { return *self = node };
        if self.is_null() {
            self.value = Value::Map(Vec::new());
        }
        let Value::Map(entries) = &mut self.value else { return };
        let index = entries.iter().position(|entry| entry.key == key).unwrap_or_else(|| {
            entries.push(Entry::new(key, node.span, Node::map(node.span, Vec::new())));
            entries.len() - 1
        });
        entries[index].node.put(path, node);
    }

    /// Frees the spare capacity of a list or a map that is complete.
    pub fn shrink(&mut self) {
        match &mut self.value {
            Value::Map(entries) => entries.shrink_to_fit(),
            Value::List(items) => items.shrink_to_fit(),
            _ => {}
        }
    }

    /// Calls `visit` with every key and scalar.
    pub fn each_text(&self, visit: &mut impl FnMut(&str, Span)) {
        match &self.value {
            Value::Scalar(text, _) => visit(text, self.span),
            Value::List(items) => items.iter().for_each(|item| item.each_text(visit)),
            Value::Map(entries) => entries.iter().for_each(|entry| {
                visit(&entry.key, entry.span);
                entry.node.each_text(visit);
            }),
            Value::Broken => {}
        }
    }

    /// What kind of value it is, for messages.
    pub fn kind(&self) -> &'static str {
        match self.value {
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
            _ => "a single value",
        }
    }
}

/// What unquoted text means where no key gives it a type. It is a number only if that loses nothing, so that `007`,
/// `1.10` and `1e3` stay as they were written.
pub fn infer(text: &str) -> serde_json::Value {
    match text {
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => match text.parse::<serde_json::Number>() {
            Ok(number) if number.to_string() == text => number.into(),
            _ => text.into(),
        },
    }
}
