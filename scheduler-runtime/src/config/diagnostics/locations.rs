//! Where each effective value was written, for errors that are found after the load.

use std::collections::HashMap;
use std::fmt;
use std::sync::OnceLock;

use smol_str::SmolStr;

use super::{Diagnostic, Location, Problem, Report, Severity};
use crate::Error;
use crate::config::read::span_of_field;
use crate::config::syntax::{Entry, Node, Span};
use crate::model::Key;

/// An entry of the configuration.
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// One of `jobDetails`.
    Job(&'a Key),
    /// One of `triggers`, or a trigger written on its job.
    Trigger(&'a Key),
    /// One of `calendars`.
    Calendar(&'a str),
    /// One of `beans`.
    Bean(&'a str),
    /// One of `listeners`.
    Listener(&'a str),
    /// The `scheduler` section.
    Settings,
}

/// The file and line, the annotation or the override behind each effective value.
pub struct Locations {
    tree: Node,
    report: Report,
    /// The position of each entry, by its section and name.
    positions: OnceLock<HashMap<(SmolStr, SmolStr), usize>>,
}

impl Locations {
    pub(in crate::config) fn new(tree: Node, report: Report) -> Self {
        Self { tree, report, positions: OnceLock::new() }
    }

    /// Where an entry was first declared.
    pub fn of(&self, place: Place<'_>) -> Option<Location> {
        self.report.locate(self.entry(place)?.span)
    }

    /// Where each job was first declared.
    pub(crate) fn of_jobs(&self) -> impl Iterator<Item = (Key, Location)> {
        let jobs = self.tree.get("jobDetails").into_iter().flat_map(Node::live_entries);
        jobs.filter_map(|job| Some((job.key.as_str().into(), self.report.locate(job.span)?)))
    }

    /// Where the winning value of one of its keys, such as `cron` or `jobStore.url`, was written. A default has no place.
    pub fn of_field(&self, place: Place<'_>, field: &str) -> Option<Location> {
        self.report.locate(self.entry(place)?.node.at(field)?.node.span)
    }

    /// `error`, pointing at the key of the entry that [`Error::field`] names, or else at the entry.
    pub fn diagnose(&self, place: Place<'_>, error: &Error) -> Diagnostic {
        let span = self.entry(place).map_or(Span::NOWHERE, |entry| span_of_field(&entry.node, entry.span, error));
        self.report.diagnose(&Problem::from_error(span, error), Severity::Error)
    }

    fn entry(&self, place: Place<'_>) -> Option<&Entry> {
        let (section, name) = match place {
            Place::Settings => return self.tree.entry("scheduler"),
            Place::Job(key) => ("jobDetails", key.as_str()),
            Place::Trigger(key) => ("triggers", key.as_str()),
            Place::Calendar(name) => ("calendars", name),
            Place::Bean(name) => ("beans", name),
            Place::Listener(name) => ("listeners", name),
        };
        let positions = self.positions.get_or_init(|| {
            let mut positions = HashMap::new();
            for section in self.tree.entries() {
                let entries = section.node.entries().iter().enumerate();
                positions.extend(entries.map(|(position, entry)| ((section.key.clone(), entry.key.clone()), position)));
            }
            positions
        });
        let position = *positions.get(&(section.into(), name.into()))?;
        self.tree.get(section)?.entries().get(position).filter(|entry| !entry.node.is_null())
    }
}

impl fmt::Debug for Locations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Locations").finish_non_exhaustive()
    }
}
