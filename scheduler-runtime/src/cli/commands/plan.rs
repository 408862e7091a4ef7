//! `plan`: what applying the configuration would do to the store.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;

use crate::cli::invocation::{Connection, Invocation};
use crate::cli::output::{BAD, DOUBTFUL, FAINT, GOOD, Output, PLAIN, STRONG, clipped, mask_strings};
use crate::config::{calendar_to_json, job_to_json, trigger_to_json};
use crate::model::stored::{Document, JobSelect, Reads, RowId, TriggerSelect};
use crate::model::{Declarations, Difference, Key, Origin, ReloadSummary};
use crate::rules::timetable::describe;
use crate::{Error, ErrorKind, Result, Secrets};

#[derive(Serialize)]
struct Plan {
    #[serde(flatten)]
    summary: ReloadSummary,
    /// What differs within each changed entry.
    changes: Changes,
}

#[derive(Default, Serialize)]
struct Changes {
    jobs: Entries,
    triggers: Entries,
    calendars: Entries,
}

/// By the entry's name, then by the file's key.
type Entries = BTreeMap<String, BTreeMap<String, Change>>;

#[derive(Serialize)]
struct Change {
    from: Value,
    to: Value,
}

pub(super) async fn execute(mut invocation: Invocation, out: &mut Output) -> Result<()> {
    let mut context = invocation.load().await?;
    match invocation.open_existing(&context).await {
        Err(absent) if absent.kind() == ErrorKind::NotFound => {
            tracing::warn!("{absent}, so everything is new");
            invocation.builder.isolate(&mut context);
        }
        opened => opened?,
    }
    invocation
        .with_store_of(context, async |store| {
            let plan = Plan::against(store, out.secrets()).await?;
            if out.is_json {
                out.json(&plan)
            } else {
                plan.show(store, out)
            }
            Ok(())
        })
        .await
}

impl Plan {
    async fn against(Connection { scheduler, context }: &Connection, secrets: &Secrets) -> Result<Self> {
        let declared = &context.declarations;
        let summary = scheduler.plan(declared.clone()).await?;
        let reads = Reads {
            jobs: summary.jobs.written().cloned().map(JobSelect::Key).collect(),
            triggers: summary.triggers.written().map(RowId::main).map(TriggerSelect::Row).collect(),
            calendars: true,
            ..Reads::default()
        };
        let (stored, mut changes) = (scheduler.look(&reads).await?, Changes::default());
        let is_ours = |what: &str, key: &Key, origin: &Origin| match origin.application() {
            Some(application) if *application == context.settings.application => Ok(()),
            _ => Err(Error::new(ErrorKind::Clash, format_args!("the {what} `{key}` already belongs to {origin}"))
                .with_help("rename it; or, to plan for that application, set `scheduler.application` to its name")),
        };
        let note = |entries: &mut Entries, name: &str, old: Value, new: Option<Value>| {
            entries.extend(
                new.map(|new| (name.to_owned(), compare(&old, &new, secrets))).filter(|(_, keys)| !keys.is_empty()),
            );
        };
        for old in stored.jobs.iter().filter(|job| job.state.retired.is_none()) {
            is_ours("job", old.key(), &old.origin)?;
            let new = declared.jobs.get(old.key()).map(|new| job_to_json(&new.value));
            note(&mut changes.jobs, old.key().as_str(), job_to_json(&old.detail), new);
        }
        for old in stored.triggers.iter().filter(|row| row.state.retired.is_none()) {
            is_ours("trigger", old.key(), &old.origin)?;
            let new = declared.triggers.get(old.key()).map(|new| trigger_to_json(&new.value));
            note(&mut changes.triggers, old.key().as_str(), trigger_to_json(&old.trigger), new);
        }
        for old in stored.documents.into_iter().filter_map(Document::into_calendar) {
            let new = declared.calendars.get(&old.name).map(|new| calendar_to_json(&new.value));
            note(&mut changes.calendars, &old.name, calendar_to_json(&old.calendar), new);
        }
        Ok(Self { summary, changes })
    }

    fn show(&self, store: &Connection, out: &mut Output) {
        let (Declarations { jobs, triggers, .. }, summary) = (&store.context.declarations, &self.summary);
        if summary.is_empty() {
            return out.line(GOOD, "Nothing to change: the store holds what is declared.");
        }
        let target = |key: &Key| Some(jobs.get(key)?.value.target.to_string());
        let schedule = |key: &Key| Some(describe(&triggers.get(key)?.value));
        let counts = [
            show_kind("job", &summary.jobs, &self.changes.jobs, target, out),
            show_kind("trigger", &summary.triggers, &self.changes.triggers, schedule, out),
            show_kind("calendar", &summary.calendars, &self.changes.calendars, |_| None, out),
        ];
        let [added, changed, retired] = [0, 1, 2].map(|column| counts.iter().map(|kind| kind[column]).sum::<usize>());
        out.line(PLAIN, "");
        out.line(STRONG, format_args!("{added} to add, {changed} to change, {retired} to retire."));
    }
}

/// The keys whose values differ. They are compared before they are masked, so that a new password shows as a change.
fn compare(old: &Value, new: &Value, secrets: &Secrets) -> BTreeMap<String, Change> {
    let keys: BTreeSet<_> = [old, new].into_iter().filter_map(Value::as_object).flat_map(|keys| keys.keys()).collect();
    let shown = |value: &Value| {
        let mut value = value.clone();
        mask_strings(&mut value, secrets);
        value
    };
    let differing = keys.into_iter().filter(|&key| old[key] != new[key]);
    differing.map(|key| (key.clone(), Change { from: shown(&old[key]), to: shown(&new[key]) })).collect()
}

/// Returns how many are added, changed and retired.
fn show_kind<K: Display>(
    kind: &str,
    Difference { added, changed, retired }: &Difference<K>,
    changes: &Entries,
    summarise: impl Fn(&K) -> Option<String>,
    out: &mut Output,
) -> [usize; 3] {
    for key in added {
        let summary = summarise(key).map(|text| format!(": {}", clipped(&out.mask(&text))));
        out.line(GOOD, format_args!("+ {kind} {key}{}", summary.unwrap_or_default()));
    }
    for key in changed {
        out.line(DOUBTFUL, format_args!("~ {kind} {key}"));
        for (name, Change { from, to }) in changes.get(&key.to_string()).into_iter().flatten() {
            let [from, to] =
                [from, to].map(|value| if value.is_null() { "(not set)".into() } else { value.to_string() });
            out.line(FAINT, format_args!("    {name}: {from} -> {to}"));
        }
    }
    retired.iter().for_each(|key| out.line(BAD, format_args!("- {kind} {key}")));
    [added.len(), changed.len(), retired.len()]
}
