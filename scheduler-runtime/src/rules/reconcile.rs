//! Start-up and reload: bringing the store in line with one application's declarations.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use smol_str::SmolStr;

use super::edit::triggers::Timing;
use super::edit::{calendars, jobs, triggers};
use super::{Draft, dependencies};
use crate::Error;
use crate::model::stored::{
    CalendarRecord, DocumentId, JobRecord, JobSelect, Reads, RowId, TriggerRecord, TriggerSelect,
};
use crate::model::{Declarations, Declared, Difference, Key, Origin, Owner, ReloadSummary};

/// How the declarations differ from the store.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) summary: ReloadSummary,
    /// What is declared as before, but in another file. It is rewritten without being reported.
    moved: ReloadSummary,
}

impl Plan {
    pub(crate) fn writes_nothing(&self) -> bool {
        self.summary.is_empty() && self.moved.is_empty()
    }

    /// What applying it is sure to read, so that a large first load needs few passes.
    pub(crate) fn first_reads(&self, reads: &mut Reads) {
        reads.jobs.extend(self.summary.jobs.written().cloned().map(JobSelect::Key));
        reads.triggers.extend(self.summary.triggers.written().map(RowId::main).map(TriggerSelect::Row));
        reads.documents.push(DocumentId::PausedGroups);
    }
}

/// The declaration that the store refused.
#[derive(Clone, Debug)]
pub(crate) enum Culprit {
    Job(Key),
    Trigger(Key),
    Calendar(SmolStr),
    Whole,
}

/// Some of what the store holds in one application's name: all that it has in a range of keys, in their order.
pub(crate) struct Page<T> {
    pub(crate) records: Vec<T>,
    pub(crate) keys: (Bound<Key>, Bound<Key>),
}

/// A plan is made a page at a time, in the order of keys, so that the store's side is never in memory whole.
impl Plan {
    pub(crate) fn compare_jobs(&mut self, declared: &Declarations, page: Page<JobRecord>) {
        let jobs = page.records.iter().filter(|job| job.state.retired.is_none());
        let held = jobs.map(|job| (job.key(), &job.detail, &job.origin));
        compare(declared.jobs.range(page.keys), held, &mut self.summary.jobs, &mut self.moved.jobs);
    }

    pub(crate) fn compare_triggers(&mut self, declared: &Declarations, page: Page<TriggerRecord>) {
        let rows = page.records.iter().filter(|row| row.state.retired.is_none());
        let held = rows.map(|row| (&row.trigger.key, &row.trigger, &row.origin));
        compare(declared.triggers.range(page.keys), held, &mut self.summary.triggers, &mut self.moved.triggers);
    }

    pub(crate) fn compare_calendars(&mut self, declared: &Declarations, mut all: Vec<CalendarRecord>) {
        all.sort_by(|a, b| a.name.cmp(&b.name));
        let held = all.iter().map(|record| (&record.name, &record.calendar, &record.origin));
        compare(declared.calendars.iter(), held, &mut self.summary.calendars, &mut self.moved.calendars);
    }
}

/// Walks two lists that are in the same order.
fn compare<'a, K: Ord + Clone + 'a, T: PartialEq + 'a>(
    declared: impl Iterator<Item = (&'a K, &'a Declared<T>)>,
    held: impl Iterator<Item = (&'a K, &'a Arc<T>, &'a Origin)>,
    difference: &mut Difference<K>,
    moved: &mut Difference<K>,
) {
    let mut held = held.peekable();
    for (key, wanted) in declared {
        while let Some((gone, ..)) = held.next_if(|(other, ..)| *other < key) {
            difference.retired.push(gone.clone());
        }
        match held.next_if(|(other, ..)| *other == key) {
            None => difference.added.push(key.clone()),
            Some((_, value, _)) if *value != wanted.value => difference.changed.push(key.clone()),
            Some((_, _, Origin::Declared(owner))) if *owner == wanted.owner => {}
            Some(_) => moved.changed.push(key.clone()),
        }
    }
    difference.retired.extend(held.map(|(gone, ..)| gone.clone()));
}

/// Makes the planned changes, and returns everything that the store's contents forbid.
pub(crate) fn apply(draft: &mut Draft<'_>, declared: &Declarations, plan: &Plan) -> Vec<(Culprit, Error)> {
    let (Plan { summary, moved }, mut errors) = (plan, Vec::new());
    let origin = |owner: &Arc<Owner>| Origin::Declared(owner.clone());
    let mut note = |result: Result<(), Error>, culprit: &dyn Fn() -> Culprit| {
        errors.extend(result.err().map(|error| (culprit(), error)));
    };
    for key in &summary.triggers.retired {
        note(triggers::retire(draft, key), &|| Culprit::Whole);
    }
    for (name, it) in written(&declared.calendars, &summary.calendars, &moved.calendars) {
        note(calendars::put(draft, name, &it.value, &origin(&it.owner)), &|| Culprit::Calendar(name.clone()));
    }
    for (key, it) in written(&declared.jobs, &summary.jobs, &moved.jobs) {
        note(jobs::put(draft, &it.value, &origin(&it.owner)), &|| Culprit::Job(key.clone()));
    }
    for (key, it) in written(&declared.triggers, &summary.triggers, &moved.triggers) {
        note(triggers::put(draft, &it.value, &origin(&it.owner), Timing::Keep), &|| Culprit::Trigger(key.clone()));
    }
    for key in &summary.jobs.retired {
        note(jobs::retire(draft, key), &|| Culprit::Whole);
    }
    let editor = origin(&Arc::new(Owner { application: draft.env.application.clone(), source: SmolStr::default() }));
    for name in &summary.calendars.retired {
        note(calendars::delete(draft, name, &editor).map(drop), &|| Culprit::Whole);
    }
    let triggers = written(&declared.triggers, &summary.triggers, &moved.triggers).map(|(_, it)| &it.value);
    let followers = triggers.filter(|trigger| !trigger.schedule.upstream().is_empty()).map(|trigger| &trigger.job);
    note(dependencies::refuse_cycles(draft, followers), &|| Culprit::Whole);
    errors
}

fn written<'a, K: Ord, T>(
    declared: &'a BTreeMap<K, Declared<T>>,
    changed: &'a Difference<K>,
    moved: &'a Difference<K>,
) -> impl Iterator<Item = (&'a K, &'a Declared<T>)> {
    changed.written().chain(moved.written()).filter_map(|key| declared.get_key_value(key))
}
