//! Every key that a file may hold. Spelling, merging, reading and the JSON Schema all go by these tables.

pub mod choices;
mod hints;
mod jobs;
mod sections;

pub use hints::hint;
pub use jobs::{API_JOB, JOB, PROCESS_OPTIONS, SCHEDULES, TARGETS, TRIGGER, is_trigger_key};
pub use sections::{CALENDAR, CALENDAR_KIND_KEYS, ROOT, SCHEDULER};

/// A map with fixed keys.
pub struct Record {
    /// Its name in the JSON Schema.
    pub id: &'static str,
    /// Its name in messages.
    pub what: &'static str,
    /// A way to write one.
    pub example: &'static str,
    pub groups: &'static [&'static [Field]],
}

pub struct Field {
    pub name: &'static str,
    /// The names that Spring has for it.
    pub aliases: &'static [&'static str],
    pub shape: Shape,
    pub about: &'static str,
    /// The keys of earlier layers that go when a layer sets this one.
    pub replaces: &'static [&'static [&'static str]],
}

/// What a key's value may be.
#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Flag,
    /// A whole number, at least this.
    Integer(i64),
    Number,
    /// A duration with a unit.
    Duration,
    /// A duration, which is milliseconds if it has no unit.
    Millis,
    Choice(fn() -> Vec<&'static str>),
    /// `true`, `false`, `perTrigger` or a number.
    Concurrency,
    /// A list, or one scalar of items separated by commas.
    List(&'static Shape),
    Record(&'static Record),
    /// The name of another entry, or one written in place.
    NameOr(&'static Record),
    /// A map whose keys users choose.
    Named(&'static Shape),
    /// A map of `group/name` keys.
    Keyed(&'static Shape),
    /// A map of scalars, in which nesting only spells dotted names.
    Flat,
    /// Anything.
    Data,
}

/// A map of anything.
const DATA: Shape = Shape::Named(&Shape::Data);
const TEXTS: Shape = Shape::List(&Shape::Text);

const fn field(name: &'static str, shape: Shape, about: &'static str) -> Field {
    Field { name, aliases: &[], shape, about, replaces: &[] }
}

impl Field {
    const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn replacing(self, replaces: &'static [&'static [&'static str]]) -> Self {
        Self { replaces, ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}

impl Record {
    pub fn fields(&self) -> impl Iterator<Item = &'static Field> + use<> {
        self.groups.iter().copied().flatten()
    }

    /// The field with exactly this name.
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields().find(|field| field.name == name)
    }

    /// The field that `written` is a spelling of.
    pub fn bind(&self, written: &str) -> Option<&'static Field> {
        self.field(written).or_else(|| self.fields().find(|field| field.names().any(|name| binds(name, written))))
    }
}

/// Spring Boot's relaxed binding: letter case, `-` and `_` make no difference.
pub fn binds(name: &str, written: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(name).eq(letters(written))
}

/// `a`, `b` or `c`.
pub fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
