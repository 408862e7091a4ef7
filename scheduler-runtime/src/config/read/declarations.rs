//! All jobs, triggers and calendars, and the links between them.

use std::collections::HashMap;
use std::sync::Arc;

use smol_str::SmolStr;

use super::calendar::Index;
use super::{Item, Reader};
use crate::config::diagnostics::Problem;
use crate::config::keys::{SCHEDULES, Shape, TARGETS, TRIGGER, one_of};
use crate::config::syntax::{Entry, Node, Span, Written};
use crate::model::{Declarations, Declared, Key, Owner, Trigger};
use crate::rules::validate;

/// One [`Owner`] for each source.
struct Owners<'a> {
    application: &'a SmolStr,
    made: HashMap<u32, Arc<Owner>>,
}

impl Reader<'_> {
    pub(super) fn declarations(
        &mut self,
        root: Item<'_>,
        application: &SmolStr,
        earlier: &Declarations,
    ) -> Declarations {
        let mut owners = Owners { application, made: HashMap::new() };
        let index = |section| root.each(section).map(|item| (item.key, item)).collect::<Index<'_>>();
        let (jobs, calendars) = (index("jobDetails"), index("calendars"));
        let triggers = root.node.get("triggers").into_iter().flat_map(Node::live_entries);
        let declarations = Declarations {
            calendars: (root.each("calendars"))
                .filter_map(|item| {
                    let calendar = self.calendar(item, &calendars)?;
                    Some((
                        item.key.into(),
                        self.declared(calendar, earlier.calendars.get(item.key), item.key_span, &mut owners),
                    ))
                })
                .collect(),
            jobs: (root.each("jobDetails"))
                .filter_map(|item| {
                    let job = if self.report.is_full() || self.is_misspelt_override(item, &jobs) {
                        None
                    } else {
                        self.job(item)
                    }?;
                    let before = earlier.jobs.get(&job.key);
                    Some((job.key.clone(), self.declared(job, before, item.key_span, &mut owners)))
                })
                .collect(),
            triggers: triggers
                .filter_map(|entry| {
                    let trigger = self.linked_trigger(entry, &jobs, &calendars)?;
                    let before = earlier.triggers.get(&trigger.key);
                    Some((trigger.key.clone(), self.declared(trigger, before, entry.span, &mut owners)))
                })
                .collect(),
        };
        self.refuse_cycle(root, &declarations);
        declarations
    }

    fn declared<T: PartialEq>(
        &self,
        value: T,
        before: Option<&Declared<T>>,
        span: Span,
        owners: &mut Owners<'_>,
    ) -> Declared<T> {
        let owner = owners.made.entry(span.source).or_insert_with(|| {
            let source = self.report.source(span).map(|source| source.name.clone()).unwrap_or_default();
            Arc::new(Owner { application: owners.application.clone(), source })
        });
        let unchanged = before.filter(|before| *before.value == value).map(|before| before.value.clone());
        Declared { value: unchanged.unwrap_or_else(|| Arc::new(value)), owner: Arc::clone(owner) }
    }

    /// Reports an entry without a target whose name is close to that of an annotated job.
    fn is_misspelt_override(&mut self, job: Item<'_>, jobs: &Index<'_>) -> bool {
        if !job.node.is_map()
            || TARGETS.iter().any(|key| job.node.get(key).is_some())
            || !self.report.can_search(jobs.len())
        {
            return false;
        }
        let is_annotated =
            |other: &&Item<'_>| self.report.source(other.key_span).is_some_and(|source| source.attribute.is_some());
        let mut annotated: Vec<_> = jobs.values().filter(is_annotated).map(|other| other.key).collect();
        annotated.sort_unstable();
        let Some(meant) = self.report.suggest(job.key, annotated) else { return false };
        let problem = Problem::new(job.key_span, format!("the job `{}` has no target", job.key));
        self.report.error(problem.help(format!("did you mean to override `{meant}`?")));
        true
    }

    /// Whether the trigger keys on a job declare a trigger. They do not once their schedule has been unset.
    pub fn declares_trigger(&mut self, on_job: &Entry) -> bool {
        let mut schedules =
            on_job.node.entries().iter().filter(|entry| SCHEDULES.contains(&entry.key.as_str())).peekable();
        if schedules.peek().is_some() {
            return schedules.any(|entry| !entry.node.is_null());
        }
        if let Some(first) = on_job.node.live_entries().find(|entry| !entry.node.is_broken()) {
            let message = format!("`{}` is a trigger's key, and the job `{}` has no schedule", first.key, on_job.key);
            let help =
                format!("give the job one of {}, or move the key to its trigger", one_of(SCHEDULES.iter().copied()));
            self.lack::<()>(Problem::new(first.span, message).help(help));
        }
        false
    }

    fn linked_trigger(&mut self, entry: &Entry, jobs: &Index<'_>, calendars: &Index<'_>) -> Option<Trigger> {
        let item = Item::new(entry, Shape::Record(&TRIGGER));
        let is_on_job = entry.written == Written::OnJob;
        if self.report.is_full() || entry.node.is_broken() || is_on_job && !self.declares_trigger(entry) {
            return None;
        }
        let job = self.job_of(item);
        let named = item.get("jobDetail").map(|job| job.node.span);
        match (&job, named) {
            (Some(job), Some(span)) if is_on_job && job.as_str() != entry.key => {
                let message =
                    format!("the trigger `{}` belongs to the job of that name, so it cannot fire `{job}`", entry.key);
                self.report.error(Problem::new(span, message).help("give this trigger another name"));
            }
            (Some(job), _) if !jobs.contains_key(job.as_str()) => {
                // A trigger that came with its job goes when a later layer unsets the job.
                let source = self.report.source(named.unwrap_or(entry.span));
                if is_on_job || source.is_some_and(|source| source.attribute.is_some()) {
                    return None;
                }
                match named {
                    Some(span) => drop(self.look_up("job", job.as_str(), span, jobs)),
                    None => drop(self.required(item, "jobDetail", Self::key)),
                }
            }
            _ => {}
        }
        if let Some(calendar) = item.get("calendar")
            && let Some(name) = self.name(calendar)
        {
            self.look_up("calendar", &name, calendar.node.span, calendars);
        }
        if let Some(after) = item.get("after") {
            self.list(after, |reader, job| {
                let key = reader.key(job)?;
                reader.look_up("job", key.as_str(), job.node.span, jobs).map(drop)
            });
        }
        self.trigger(item, job)
    }

    pub(super) fn look_up<'n>(&mut self, what: &str, name: &str, span: Span, declared: &Index<'n>) -> Option<Item<'n>> {
        declared.get(name).copied().or_else(|| {
            let mut names: Vec<_> =
                if self.report.can_search(declared.len()) { declared.keys().copied().collect() } else { Vec::new() };
            names.sort_unstable();
            let in_other_group = names.iter().copied().find(|known| Key::from(*known).name() == Key::from(name).name());
            let help = match in_other_group.or_else(|| self.report.suggest(name, names.iter().copied())) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => format!("declare it under `{}`", if what == "job" { "jobDetails" } else { "calendars" }),
            };
            self.lack(Problem::new(span, format!("no {what} `{name}` is declared")).help(help))
        })
    }

    fn refuse_cycle(&mut self, root: Item<'_>, declarations: &Declarations) {
        let triggers = || declarations.triggers.values().map(|trigger| &*trigger.value);
        // A job that waits for itself has had its own error.
        let Some(cycle) =
            validate::cycle(triggers().filter(|trigger| !trigger.schedule.upstream().contains(&trigger.job)))
        else {
            return;
        };
        let names: Vec<_> = cycle.iter().chain(cycle.first()).map(Key::as_str).collect();
        let culprit = triggers().find(|trigger| {
            Some(&trigger.job) == cycle.first()
                && cycle.get(1).is_some_and(|next| trigger.schedule.upstream().contains(next))
        });
        let after = culprit.and_then(|trigger| root.node.get("triggers")?.get(trigger.key.as_str())?.get("after"));
        let message = format!("these jobs wait for each other in a circle: {}", names.join(" after "));
        self.report
            .error(Problem::new(after.map_or(Span::NOWHERE, |after| after.span), message).help("remove one `after`"));
    }
}
