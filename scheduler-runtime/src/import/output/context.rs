//! The `applicationContext.yaml`.

use serde_json::{Value as Json, json};

use super::yaml::write_entry;
use crate::config::{calendar_to_json, job_to_json, trigger_to_json};
use crate::import::draft::{Draft, DraftTrigger};
use crate::import::names::escape;
use crate::import::{Finding, Verdict};

pub fn yaml(draft: &Draft, findings: &[Finding]) -> String {
    let mut out = String::new();
    for finding in findings.iter().filter(|finding| finding.verdict == Verdict::NeedsPerson) {
        out.extend(["# TODO: ", &finding.message, "\n"]);
    }
    let mut settings = json!({});
    for (path, value) in &draft.settings {
        match path.split_once('.') {
            Some((map, key)) => settings[map][key] = value.clone(),
            None => settings[path] = value.clone(),
        }
    }
    let beans = draft.beans.iter().map(|(name, bean)| match bean.properties.is_empty() {
        true => (name.as_str(), json!({ "class": bean.class })),
        false => (name.as_str(), json!({ "class": bean.class, "properties": bean.properties })),
    });
    let calendars = draft.calendars.iter().map(|(name, calendar)| (name.as_str(), escaped(calendar_to_json(calendar))));
    let jobs = draft.jobs.entries.iter().map(|(key, (job, _))| {
        let mut keys = escaped(job_to_json(job));
        let own_trigger = draft.triggers.entries.get(key).filter(|entry| fits_on_job(entry)).map(trigger_keys);
        if let (Json::Object(keys), Some(Json::Object(more))) = (&mut keys, own_trigger) {
            keys.extend(more);
        }
        (key.as_str(), keys)
    });
    let triggers = draft.triggers.entries.iter().filter(|(_, entry)| !fits_on_job(entry));

    section(&mut out, "properties", draft.properties.iter().map(|(name, value)| (name.as_str(), json!(value))));
    section(
        &mut out,
        "scheduler",
        settings.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value.clone())),
    );
    section(&mut out, "beans", beans);
    section(&mut out, "calendars", calendars);
    section(&mut out, "jobDetails", jobs);
    section(&mut out, "triggers", triggers.map(|(key, entry)| (key.as_str(), trigger_keys(entry))));
    if draft.jobs.entries.is_empty() {
        out.push_str("\njobDetails: {}\n");
    }
    out
}

fn section<'k>(out: &mut String, name: &str, entries: impl Iterator<Item = (&'k str, Json)>) {
    for (index, (key, value)) in entries.enumerate() {
        if index == 0 {
            out.extend([if out.is_empty() { "" } else { "\n" }, name, ":\n"]);
        }
        write_entry(out, 1, key, &value);
    }
}

/// Whether a trigger can be written on its job, where the keys that both have are the job's.
fn fits_on_job(DraftTrigger { trigger, .. }: &DraftTrigger) -> bool {
    let options = &trigger.options;
    trigger.key == trigger.job && options.description.is_none() && !options.disabled && options.job_data.is_empty()
}

fn trigger_keys(entry: &DraftTrigger) -> Json {
    let mut keys = escaped(trigger_to_json(&entry.trigger));
    if let Some(name) = &entry.cron_property {
        keys["cron"] = format!("${{{name}}}").into();
    }
    keys
}

/// Escapes the text that the model holds as it is meant. `shell` is never expanded, and the draft has seen to the rest.
fn escaped(mut keys: Json) -> Json {
    for (key, value) in keys.as_object_mut().into_iter().flatten() {
        match (key.as_str(), &mut *value) {
            ("shell", _) => {}
            ("workingDirectory", Json::String(path)) if path == crate::import::crontab::HOME => {}
            ("base", _) => *value = escaped(value.take()),
            (_, Json::String(text)) => *text = escape(text),
            _ => {}
        }
    }
    keys
}
