//! The `${…}` values that a node must have to run a declared job. One that lacks any leaves the job to others.

use serde_json::Value;
use smol_str::SmolStr;

use crate::model::stored::{JobRecord, TriggerRecord};
use crate::model::{Program, Target};
use crate::{Error, Result};

/// The name, the default and what follows, of text that begins just inside a placeholder.
pub(crate) fn split(text: &str) -> Result<(&str, Option<&str>, &str)> {
    let (mut depth, mut colon) = (0_usize, None);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'{' => depth += 1,
            b'}' if depth > 0 => depth -= 1,
            b':' if depth == 0 => colon = colon.or(Some(at)),
            b'}' => {
                return Ok((&text[..colon.unwrap_or(at)], colon.map(|colon| &text[colon + 1..at]), &text[at + 1..]));
            }
            _ => {}
        }
    }
    Err(Error::invalid("a placeholder is never closed").with_help("add the `}`, or write `$${` for a plain `${`"))
}

/// The names that have no default in what `job` is handed, and in the data of `row`, in order.
pub(super) fn required(job: &JobRecord, row: Option<&TriggerRecord>) -> Vec<SmolStr> {
    let mut names = Vec::new();
    if job.origin.is_declared() {
        texts_of(&job.detail.target).into_iter().for_each(|text| in_text(text, &mut names));
        job.detail.options.job_data.values().for_each(|value| in_value(value, &mut names));
    }
    if let Some(row) = row.filter(|row| row.origin.is_declared()) {
        row.trigger.options.job_data.values().for_each(|value| in_value(value, &mut names));
    }
    names.sort_unstable();
    names.dedup();
    names
}

fn texts_of(target: &Target) -> Vec<&String> {
    match target {
        Target::Process(process) => match &process.program {
            Program::Command(argv) => argv.iter().chain(process.env.values()).collect(),
            Program::Shell(_) => process.env.values().collect(),
        },
        Target::Http(request) => {
            [&request.method, &request.url].into_iter().chain(request.headers.values()).chain(&request.body).collect()
        }
        _ => Vec::new(),
    }
}

fn in_value(value: &Value, names: &mut Vec<SmolStr>) {
    match value {
        Value::String(text) => in_text(text, names),
        Value::Array(items) => items.iter().for_each(|item| in_value(item, names)),
        Value::Object(map) => map.values().for_each(|item| in_value(item, names)),
        _ => {}
    }
}

fn in_text(mut text: &str, names: &mut Vec<SmolStr>) {
    while let Some((before, rest)) = text.split_once("${") {
        text = rest;
        if !before.ends_with('$')
            && let Ok((name, default, after)) = split(rest)
        {
            // A name that is itself made of placeholders is only known on the node.
            names.extend((default.is_none() && !name.contains("${")).then(|| name.trim().into()));
            text = after;
        }
    }
}
