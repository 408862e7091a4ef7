//! Reads the merged tree as the model's types.
//!
//! A method that gives `None` for something that was written has reported why, or found it reported already.

mod calendar;
mod declarations;
mod job;
mod scalars;
mod settings;
mod times;
mod trigger;
mod wiring;

use std::collections::HashMap;

use smol_str::SmolStr;

use super::diagnostics::{Problem, Report};
use super::keys::{ROOT, Record, Shape, one_of};
use super::syntax::{Entry, Node, Span, Value};
use super::{ListenerDefinition, Placeholders};
use crate::Error;
use crate::model::{Cron, Declarations, Dialect, Settings, Zone};
use crate::registry::BeanDefinition;

pub struct Reader<'a> {
    pub report: &'a mut Report,
    /// Without them, as for what arrives through an API, `${…}` is text like any other.
    placeholders: Option<&'a Placeholders>,
    /// About how many bytes placeholders and shared calendars have added.
    effort: usize,
    dialect: Option<Dialect>,
    zone: Option<Zone>,
    /// Large files repeat a few expressions.
    crons: HashMap<(SmolStr, Option<&'static str>), Cron>,
}

/// A value, and the key that gives it its type.
#[derive(Clone, Copy)]
pub struct Item<'n> {
    pub key: &'n str,
    pub key_span: Span,
    pub shape: Shape,
    pub node: &'n Node,
}

impl<'n> Item<'n> {
    pub fn new(entry: &'n Entry, shape: Shape) -> Self {
        Self { key: &entry.key, key_span: entry.span, shape, node: &entry.node }
    }

    fn record(self) -> Option<&'static Record> {
        match self.shape {
            Shape::Record(record) | Shape::NameOr(record) => Some(record),
            _ => None,
        }
    }

    /// One of a record's keys, unless it is absent or unset.
    fn get(self, key: &str) -> Option<Self> {
        debug_assert!(self.record().is_some_and(|record| record.field(key).is_some()), "no table has `{key}`");
        let entry = self.node.entry(key)?;
        Some(Self::new(entry, self.record()?.field(key)?.shape))
    }

    /// The entries of a map whose keys users choose.
    fn children(self) -> impl Iterator<Item = Self> {
        let shape = match self.shape {
            Shape::Named(inner) | Shape::Keyed(inner) => *inner,
            _ => Shape::Data,
        };
        self.node.live_entries().map(move |entry| Self::new(entry, shape))
    }

    /// The entries of the map under `key`.
    fn each(self, key: &str) -> impl Iterator<Item = Self> + use<'n> {
        self.get(key).into_iter().flat_map(Self::children)
    }

    fn root(tree: &'n Node) -> Self {
        Self { key: "", key_span: tree.span, shape: Shape::Record(&ROOT), node: tree }
    }
}

impl<'a> Reader<'a> {
    pub fn new(report: &'a mut Report, placeholders: Option<&'a Placeholders>) -> Self {
        Self { report, placeholders, effort: 0, dialect: None, zone: None, crons: HashMap::new() }
    }

    pub fn context(
        &mut self,
        tree: &Node,
        earlier: &Declarations,
    ) -> (Settings, Declarations, Vec<BeanDefinition>, Vec<ListenerDefinition>) {
        let root = Item::root(tree);
        let settings = root.get("scheduler").map_or_else(Settings::default, |section| self.settings(section));
        let declarations = self.declarations(root, &settings.application, earlier);
        let beans = root.each("beans").filter_map(|bean| self.bean(bean)).collect();
        let listeners = root.each("listeners").filter_map(|listener| self.listener(listener, &declarations)).collect();
        (settings, declarations, beans, listeners)
    }

    /// A layer's `imports`.
    pub fn imports(&mut self, layer: &Node) -> Option<Vec<(String, Span)>> {
        self.list(Item::root(layer).get("imports")?, |reader, item| Some((reader.string(item)?, item.node.span)))
    }

    pub fn fail<T>(&mut self, problem: Problem) -> Option<T> {
        self.report.error(problem);
        None
    }

    /// Fails for want of something, unless that may be in a file which could not be read.
    pub fn lack<T>(&mut self, problem: Problem) -> Option<T> {
        if self.report.is_partial { None } else { self.fail(problem) }
    }

    fn optional<'n, T>(
        &mut self,
        of: Item<'n>,
        key: &str,
        read: impl FnOnce(&mut Self, Item<'n>) -> Option<T>,
    ) -> Option<T> {
        read(self, of.get(key)?)
    }

    fn required<'n, T>(
        &mut self,
        of: Item<'n>,
        key: &str,
        read: impl FnOnce(&mut Self, Item<'n>) -> Option<T>,
    ) -> Option<T> {
        match of.get(key) {
            Some(item) => read(self, item),
            None if of.node.is_broken() => None,
            None => {
                let record = of.record()?;
                let help = if record.example.contains(&format!(" {key}: ")) {
                    format!("add it, as in {}", record.example)
                } else {
                    format!("add it ({})", record.field(key)?.about.trim_end_matches('.'))
                };
                self.lack(Problem::new(of.key_span, format!("`{}` has no `{key}`", of.key)).help(help))
            }
        }
    }

    /// Overwrites a default.
    fn set<'n, T>(
        &mut self,
        slot: &mut T,
        of: Item<'n>,
        key: &str,
        read: impl FnOnce(&mut Self, Item<'n>) -> Option<T>,
    ) {
        if let Some(value) = self.optional(of, key, read) {
            *slot = value;
        }
    }

    /// The one of `keys` that `of` must have. `noun` is what the keys are kinds of.
    fn exactly_one<'n>(&mut self, of: Item<'n>, keys: &[&str], whose: &str, noun: &str) -> Option<Item<'n>> {
        let given = || of.node.live_entries().filter(|entry| keys.contains(&entry.key.as_str()));
        if of.node.is_broken() || given().any(|entry| entry.node.is_broken()) {
            return None;
        }
        match (given().next(), given().nth(1)) {
            (Some(only), None) => of.get(&only.key),
            (Some(first), Some(second)) => {
                let message = format!("the {whose} `{}` has two {noun}s, `{}` and `{}`", of.key, first.key, second.key);
                self.fail(
                    Problem::new(second.span, message)
                        .help(format!("keep one, and declare another {whose} for the other")),
                )
            }
            _ => {
                let problem = Problem::new(of.key_span, format!("the {whose} `{}` has no {noun}", of.key));
                self.lack(problem.help(format!("give it one of {}", one_of(keys.iter().copied()))))
            }
        }
    }

    /// Refuses those of `keys` that `of` has.
    fn forbid(&mut self, of: Item<'_>, keys: &[&str], why: &str) {
        for entry in
            of.node.live_entries().filter(|entry| keys.contains(&entry.key.as_str()) && !entry.node.is_broken())
        {
            self.report.error(Problem::new(entry.span, format!("`{}` {why}", entry.key)).help("remove it"));
        }
    }

    /// Reports the verdict of a rule about `of`.
    fn check(&mut self, of: Item<'_>, verdict: crate::Result<()>) {
        if let Err(error) = verdict
            && !error.field().and_then(|field| of.node.at(field)).is_some_and(|entry| entry.node.is_broken())
        {
            self.report.error(Problem::from_error(span_of_field(of.node, of.key_span, &error), &error));
        }
    }
}

/// The place of the key that `error` names, or of a key within it that the message quotes.
pub fn span_of_field(node: &Node, fallback: Span, error: &Error) -> Span {
    let Some(entry) = error.field().and_then(|field| node.at(field)) else { return fallback };
    let quoted = entry
        .node
        .live_entries()
        .take(100)
        .filter_map(|inner| Some((error.message().find(&format!("`{}`", inner.key))?, inner)));
    let entry = quoted.min_by_key(|(at, _)| *at).map_or(entry, |(_, inner)| inner);
    if matches!(entry.node.value, Value::Map(_)) { entry.span } else { entry.node.span }
}
