//! `check`: everything that can be known about a configuration without a store or a connection.

use std::collections::BTreeSet;

use clap::Args;
use hashbrown::HashMap;
use serde::Serialize;

use super::next::{Preview, discard, this_second};
use crate::cli::failure::{diagnostics_of, show_diagnostics, tell};
use crate::cli::invocation::Invocation;
use crate::cli::output::{DOUBTFUL, FAINT, GOOD, Output, PLAIN, STRONG, clipped};
use crate::cli::times;
use crate::config::{Context, Diagnostic, Diagnostics, Place};
use crate::model::{At, Cron, Key, Moment, Schedule, Trigger, Zone};
use crate::registry::{Beans, SuppliedBeans, Targets};
use crate::rules::timetable::describe;
use crate::rules::wording::{counted, local, relative};
use crate::scheduler::prepare;
use crate::store::StoreClass;
use crate::{Error, Result};

const FIRES_SHOWN: usize = 3;
/// A slip in a generated file is made a hundred thousand times, and the first few say it all.
const NOTES_SHOWN: usize = 100;

#[derive(Args)]
pub(in crate::cli) struct Check {
    /// Do not look up Rust targets, beans and classes: for checking another program's file
    #[arg(long)]
    no_targets: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Findings<'a> {
    valid: bool,
    files: Vec<String>,
    store: String,
    zone_data: String,
    jobs: usize,
    triggers: Vec<CheckedTrigger<'a>>,
    notes: Diagnostics,
    notes_left_out: usize,
}

#[derive(Serialize)]
struct CheckedTrigger<'a> {
    trigger: &'a Key,
    job: &'a Key,
    schedule: String,
    zone: Zone,
    enabled: bool,
    next: Vec<Moment>,
}

type Remarks<'a> = Vec<(Place<'a>, Error)>;

impl Check {
    pub(super) async fn execute(self, mut invocation: Invocation, out: &mut Output) -> Result<()> {
        let (context, now) = (invocation.load().await?, this_second(&invocation));
        let builder = &mut invocation.builder;
        let (mut errors, mut notes, mut triggers) = (Remarks::new(), Remarks::new(), Vec::new());
        let default_zone = times::default_zone(&context.settings);
        let mut cron_notes = HashMap::new();
        for (key, declared) in &context.declarations.triggers {
            let trigger = &*declared.value;
            match Preview::of(trigger, &context, &default_zone, now, FIRES_SHOWN) {
                Ok(preview) => {
                    let slips = slips(trigger, &preview, now, &mut cron_notes);
                    notes.extend(slips.into_iter().map(|slip| (Place::Trigger(key), slip)));
                    let Preview { zone, fires: next, enabled } = preview;
                    triggers.push(CheckedTrigger {
                        trigger: key,
                        job: &trigger.job,
                        schedule: describe(trigger),
                        zone,
                        enabled,
                        next,
                    });
                }
                // Its custom class may be in the program that the file is for.
                Err(error) if self.no_targets && default_zone.is_ok() => notes.push((Place::Trigger(key), error)),
                Err(error) => errors.push((Place::Trigger(key), error)),
            }
        }
        let store = builder.store_options(&context.settings);
        let missing_store =
            store.and_then(|store| StoreClass::find(&store).err()).map(|error| (Place::Settings, error));
        if self.no_targets {
            notes.extend(missing_store)
        } else {
            errors.extend(missing_store)
        }
        let mut errors: Diagnostics = diagnose(&context, errors).collect();
        if !self.no_targets {
            let targets = Targets::collect(std::mem::take(&mut builder.targets))?;
            if let Err(missing) = prepare::check(&context, &targets, &builder.beans) {
                errors.extend(diagnostics_of(&missing).ok_or_else(|| missing.clone())?.clone());
            }
            notes.extend(misfitting_data(&context, &targets, &builder.beans));
        }
        if !errors.is_empty() {
            return Err(errors.into());
        }
        let notes_left_out = notes.len().saturating_sub(NOTES_SHOWN);
        let notes = diagnose(&context, notes).take(NOTES_SHOWN).map(Diagnostic::into_note);
        let findings = Findings {
            valid: true,
            files: context.files.iter().map(|file| file.display().to_string()).collect(),
            store: out.mask(&context.settings.job_store.url),
            zone_data: scheduler_cron::zone_data().to_string(),
            jobs: context.declarations.jobs.len(),
            triggers,
            notes: context.notes.iter().cloned().chain(notes).collect(),
            notes_left_out,
        };
        if out.is_json {
            out.json(&findings)
        } else {
            findings.show(&context, now, out)
        }
        discard(context);
        Ok(())
    }
}

fn diagnose<'a>(context: &'a Context, remarks: Remarks<'a>) -> impl Iterator<Item = Diagnostic> {
    remarks.into_iter().map(|(place, error)| context.locations.diagnose(place, &error))
}

/// What is legal about a trigger, and probably not meant. Large files repeat a few expressions, hence `cron_notes`.
fn slips(trigger: &Trigger, preview: &Preview, now: Moment, cron_notes: &mut HashMap<Cron, Vec<String>>) -> Vec<Error> {
    let mut slips = Vec::new();
    match &trigger.schedule {
        _ if !preview.enabled => return slips,
        Schedule::After(_) | Schedule::At(At::Now | At::Startup) => return slips,
        Schedule::Cron(cron) => {
            let notes = cron_notes.entry(cron.clone()).or_insert_with(|| cron.notes());
            slips.extend(notes.iter().map(|note| Error::invalid(note).with_field("cron")))
        }
        Schedule::At(At::Time(time)) if time.resolve(preview.zone) <= now => {
            let past = Error::invalid(format_args!(
                "this time is in the past ({})",
                relative(time.resolve(preview.zone), now)
            ));
            let help =
                "a store that has not seen the trigger before treats it as a misfire, and by default runs it at once";
            slips.push(past.with_field("at").with_help(help));
        }
        _ => {}
    }
    if slips.is_empty() && preview.fires.is_empty() {
        let never = Error::invalid(format_args!("the trigger `{}` has no fire time after now", trigger.key));
        slips.push(never.with_help("look at its schedule, `endTime`, `repeatCount` and `calendar`"));
    }
    slips
}

/// The jobs whose runs would fail to read their data, with each trigger's data laid over the job's.
fn misfitting_data<'a>(context: &'a Context, targets: &Targets, supplied: &SuppliedBeans) -> Remarks<'a> {
    let (declared, beans) = (&context.declarations, Beans::outline(supplied, &context.beans));
    let triggers = declared.triggers.values().map(|trigger| (&trigger.value.job, Some(&*trigger.value)));
    let mut reported = BTreeSet::new();
    let misfit = |(key, trigger): (&'a Key, Option<&'a Trigger>)| {
        let job =
            &declared.jobs.get(key).filter(|job| !job.value.target.is_external() && !job.value.options.disabled)?.value;
        let with_data = trigger.filter(|trigger| !trigger.options.job_data.is_empty());
        let mut data = job.options.job_data.clone();
        data.extend(with_data.iter().flat_map(|trigger| trigger.options.job_data.clone()));
        let data = context.placeholders.resolve_data(&data, &context.secrets).ok()?;
        let error = targets.check_data(&job.target, &beans, &data).err()?;
        let place = match with_data {
            Some(trigger) => Place::Trigger(&trigger.key),
            None => reported.insert(key).then_some(Place::Job(key))?,
        };
        Some((place, error.context(format_args!("a run of `{key}` would fail")).with_field("jobData")))
    };
    triggers.chain(untriggered(context).map(|job| (job, None))).filter_map(misfit).collect()
}

fn untriggered(context: &Context) -> impl Iterator<Item = &Key> {
    let triggered: BTreeSet<_> = context.declarations.triggers.values().map(|trigger| &trigger.value.job).collect();
    context.declarations.jobs.keys().filter(move |job| !triggered.contains(job))
}

impl Findings<'_> {
    fn show(&self, context: &Context, now: Moment, out: &mut Output) {
        let show_job = |job: &Key, out: &mut Output| {
            if let Some(job) = context.declarations.jobs.get(job) {
                out.line(FAINT, format_args!("  runs  {}", clipped(&out.mask(&job.value.target.to_string()))));
            }
        };
        for CheckedTrigger { trigger, job, schedule, zone, enabled, next } in &self.triggers {
            out.line(STRONG, if trigger == job { job.to_string() } else { format!("{trigger}, for the job {job}") });
            out.line(PLAIN, format_args!("  {schedule} ({zone})"));
            show_job(job, out);
            for (label, &fire) in std::iter::once("next").chain(std::iter::repeat("")).zip(next) {
                out.line(PLAIN, format_args!("  {label:4}  {}  ({})", local(fire, *zone), relative(fire, now)));
            }
            if !enabled {
                out.line(DOUBTFUL, "  disabled");
            }
            out.line(PLAIN, "");
        }
        for job in untriggered(context) {
            out.line(STRONG, job);
            out.line(PLAIN, "  No trigger: it runs only when it is asked to");
            show_job(job, out);
            out.line(PLAIN, "");
        }
        if !self.notes.is_empty() {
            // On a terminal the notes belong here, where they are seen, and not above a long list.
            out.flush();
            show_diagnostics(&self.notes);
        }
        if self.notes_left_out > 0 {
            tell(&format!("and {}\n", counted(self.notes_left_out, "more note")));
        }
        let (jobs, triggers) = (counted(self.jobs, "job"), counted(self.triggers.len(), "trigger"));
        out.line(
            GOOD,
            format_args!("Valid: {jobs}, {triggers}, {}", counted(self.notes.len() + self.notes_left_out, "note")),
        );
        let files = if self.files.is_empty() { "none".into() } else { self.files.join(", ") };
        out.line(FAINT, format_args!("files: {files}; store: {}; zone data: {}", self.store, self.zone_data));
    }
}
