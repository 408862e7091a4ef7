//! Start-up and reload: bringing the store in line with one application's declarations.

use std::collections::BTreeMap;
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

/// What the store holds in one application's name, each list in the order of its keys.
#[derive(Default)]
pub(crate) struct Holdings {
    pub(crate) jobs: Vec<JobRecord>,
    pub(crate) triggers: Vec<TriggerRecord>,
    pub(crate) calendars: Vec<CalendarRecord>,
}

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

pub(crate) fn plan(declared: &Declarations, held: &Holdings) -> Plan {
    let mut plan = Plan::default();
    let jobs = held.jobs.iter().filter(|job| job.state.retired.is_none());
    (plan.summary.jobs, plan.moved.jobs.changed) =
        compare(&declared.jobs, jobs.map(|job| (job.key(), &job.detail, &job.origin)));
    let rows = held.triggers.iter().filter(|row| row.state.retired.is_none());
    let rows = rows.map(|row| (&row.trigger.key, &row.trigger, &row.origin));
    (plan.summary.triggers, plan.moved.triggers.changed) = compare(&declared.triggers, rows);
    let calendars = held.calendars.iter().map(|record| (&record.name, &record.calendar, &record.origin));
    (plan.summary.calendars, plan.moved.calendars.changed) = compare(&declared.calendars, calendars);
    plan
}

/// Walks two lists that are in the same order. The second result is the keys that only moved.
fn compare<'a, K: Ord + Clone + 'a, T: PartialEq + 'a>(
    declared: &BTreeMap<K, Declared<T>>,
    held: impl Iterator<Item = (&'a K, &'a Arc<T>, &'a Origin)>,
) -> (Difference<K>, Vec<K>) {
    let (mut difference, mut moved, mut held) = (Difference::default(), Vec::new(), held.peekable());
    for (key, wanted) in declared {
        while let Some((gone, ..)) = held.next_if(|(other, ..)| *other < key) {
            difference.retired.push(gone.clone());
        }
        match held.next_if(|(other, ..)| *other == key) {
            None => difference.added.push(key.clone()),
            Some((_, value, _)) if *value != wanted.value => difference.changed.push(key.clone()),
            Some((_, _, Origin::Declared(owner))) if *owner == wanted.owner => {}
            Some(_) => moved.push(key.clone()),
        }
    }
    difference.retired.extend(held.map(|(gone, ..)| gone.clone()));
    (difference, moved)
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
