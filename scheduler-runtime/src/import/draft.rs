//! The context in the making.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::Importer;
use super::findings::some_of;
use super::names::Names;
use crate::config::syntax::Span;
use crate::model::{Calendar, JobData, JobDetail, Key, Target, Trigger};
use crate::rules::{timetable, validate};

/// Whose name a key is. Two definitions with one key and one owner are the same job or trigger.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    /// One of the Quartz schedulers, by number.
    Scheduler(usize),
    /// The key was made up here, or no scheduler has it.
    Nobody,
}

impl Owner {
    pub const FIRST: Self = Self::Scheduler(0);
}

/// Which of two definitions of the same thing holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Earlier,
    Later,
}

/// Whose rules a trigger had.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    Quartz,
    SpringTask,
    Crontab,
}

pub struct DraftTrigger {
    pub trigger: Trigger,
    pub origin: Origin,
    pub span: Span,
    /// The property that holds its cron expression.
    pub cron_property: Option<String>,
}

pub struct DraftBean {
    pub class: String,
    pub properties: JobData,
}

pub struct Table<T> {
    pub entries: IndexMap<Key, T>,
    names: Names,
    keys: HashMap<(Owner, Key), Key>,
}

/// Settings, properties, data, `command` and `env` are held as the file must have them, with `${` escaped.
#[derive(Default)]
pub struct Draft {
    /// The `scheduler` section, by dotted paths.
    pub settings: BTreeMap<String, Json>,
    pub properties: BTreeMap<String, String>,
    pub beans: IndexMap<String, DraftBean>,
    pub calendars: IndexMap<String, Calendar>,
    pub jobs: Table<(JobDetail, Span)>,
    pub triggers: Table<DraftTrigger>,
    /// Rust's types, by their classes.
    pub types: Names,
    /// The environment variables that stand for passwords.
    pub variables: Names,
    /// Jobs whose class may have annotations that only its source shows.
    pub unseen_classes: Vec<Key>,
    pub has_quartz_settings: bool,
    /// `org.quartz.jobStore.tablePrefix`.
    pub quartz_table_prefix: Option<String>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { entries: IndexMap::new(), names: Names::default(), keys: HashMap::new() }
    }
}

impl<T> Table<T> {
    /// The key here of what `owner` calls `key`.
    pub fn key_of(&self, owner: Owner, key: &Key) -> Key {
        self.keys.get(&(owner, key.clone())).unwrap_or(key).clone()
    }

    fn assign(&mut self, owner: Owner, wanted: &Key) -> Key {
        let mut fresh = || Key::from(self.names.fresh(wanted.as_str(), "-"));
        match owner {
            Owner::Nobody => fresh(),
            Owner::Scheduler(_) => self.keys.entry((owner, wanted.clone())).or_insert_with(fresh).clone(),
        }
    }
}

impl Draft {
    pub fn is_empty(&self) -> bool {
        self.jobs.entries.is_empty() && self.triggers.entries.is_empty() && self.settings.is_empty()
    }

    pub fn is_durable(&self) -> bool {
        self.settings.contains_key("jobStore.url")
    }
}

impl Importer<'_> {
    pub(super) fn key(&mut self, group: Option<&str>, name: &str, span: Span) -> Key {
        let group = group.filter(|group| !group.is_empty()).unwrap_or(Key::DEFAULT_GROUP);
        if group.contains('/') {
            self.findings.differs(span, format!("a group cannot hold `/`, so `{group}` has `_` in its place"));
        }
        Key::new(&group.replace('/', "_"), name)
    }

    /// Sets a key of the `scheduler` section, unless another source has.
    pub(super) fn set(&mut self, path: &str, value: impl Into<Json>, span: Span) {
        let value = value.into();
        let kept = self.draft.settings.entry(path.into()).or_insert_with(|| value.clone());
        if *kept != value {
            self.findings
                .person(span, format!("two sources disagree on `scheduler.{path}`: it is {kept}, not {value}"));
        }
    }

    /// Gives the key that the job has here.
    pub(super) fn add_job(&mut self, mut job: JobDetail, owner: Owner, keep: Keep, span: Span) -> Key {
        let key = self.draft.jobs.assign(owner, &job.key);
        let is_known = self.draft.jobs.entries.contains_key(&key);
        if self.admits("job", [&job.key, &key], is_known, owner, keep, span) {
            job.key = key.clone();
            self.draft.jobs.entries.insert(key.clone(), (job, span));
        }
        key
    }

    pub(super) fn add_trigger(&mut self, mut entry: DraftTrigger, owner: Owner, keep: Keep) {
        let key = self.draft.triggers.assign(owner, &entry.trigger.key);
        let is_known = self.draft.triggers.entries.contains_key(&key);
        if self.admits("trigger", [&entry.trigger.key, &key], is_known, owner, keep, entry.span) {
            entry.trigger.key = key.clone();
            self.draft.triggers.entries.insert(key, entry);
        }
    }

    fn admits(&mut self, what: &str, keys: [&Key; 2], is_known: bool, owner: Owner, keep: Keep, span: Span) -> bool {
        let [wanted, key] = keys;
        if is_known {
            let which = if keep == Keep::Later { "the one that Quartz read last" } else { "the first" };
            self.findings.no_meaning(span, format!("the {what} `{wanted}` is defined twice, and {which} holds"));
        } else if key != wanted && owner != Owner::Nobody {
            let message =
                format!("there is another {what} `{wanted}`, so this one is `{key}`: check that both are wanted");
            self.findings.person(span, message);
        }
        !is_known || keep == Keep::Later
    }

    /// Makes every trigger's job and calendar exist, and validates what there is.
    pub(super) fn link(&mut self) {
        let Self { draft, findings, home_zone, .. } = self;
        for DraftTrigger { trigger, span, .. } in draft.triggers.entries.values_mut() {
            let key = &trigger.key;
            if !draft.jobs.entries.contains_key(&trigger.job) {
                let class = draft.types.type_for(&trigger.job.name().replace(['.', ','], " "));
                let message =
                    format!("the job `{}` is not in these sources: `jobClass: {class}` stands in for it", trigger.job);
                findings.person(*span, message);
                let job = super::quartz::job(trigger.job.clone(), Target::class(&class));
                draft.jobs.entries.insert(trigger.job.clone(), (job, *span));
            }
            match trigger.options.calendar.clone().map(|name| (draft.calendars.get_mut(name.as_str()), name)) {
                // Quartz's calendars are in the JVM's zone, and ours in their trigger's.
                Some((Some(calendar), _)) if trigger.zone.is_some() => pin_zone(calendar, *home_zone),
                Some((None, name)) => {
                    let message = format!(
                        "the calendar `{name}` could not be read, so the trigger `{key}` is disabled: declare it under \
                         `calendars`, name it in the trigger's `calendar`, and enable the trigger"
                    );
                    findings.person(*span, message);
                    (trigger.options.calendar, trigger.options.disabled) = (None, true);
                }
                _ => {}
            }
            match validate::trigger(trigger) {
                Err(error) => findings.invalid(*span, &error.context(format_args!("the trigger `{key}`"))),
                Ok(()) => {
                    let state = if trigger.options.disabled { " (disabled)" } else { "" };
                    let when = timetable::describe(trigger);
                    findings.mapped(*span, format!("trigger `{key}`{state} fires `{}`: {when}", trigger.job));
                }
            }
        }
        for (job, span) in draft.jobs.entries.values() {
            match validate::job(job) {
                Err(error) => findings.invalid(*span, &error.context(format_args!("the job `{}`", job.key))),
                Ok(()) if job.target.is_external() => {
                    findings.mapped(*span, format!("job `{}` runs a command", job.key))
                }
                Ok(()) => findings.mapped(*span, format!("job `{}` runs `{}`", job.key, job.target)),
            }
        }
        if !draft.unseen_classes.is_empty() {
            let message = format!(
                "look at the classes of {}: for @DisallowConcurrentExecution or StatefulJob remove `concurrent: true`, and \
                 for @PersistJobDataAfterExecution or StatefulJob add `persistJobData: true`",
                some_of(&draft.unseen_classes)
            );
            findings.person(Span::NOWHERE, message);
        }
        if let Some(zone) = self.request.zone {
            self.set("timeZone", zone.name(), Span::NOWHERE);
        }
    }
}

fn pin_zone(calendar: &mut Calendar, zone: crate::model::Zone) {
    calendar.zone.get_or_insert(zone);
    if let Some(base) = &mut calendar.base {
        pin_zone(base, zone);
    }
}
