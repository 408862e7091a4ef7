//! `--set key=value` and `builder.set(key, value)` as layers.

use serde_json::Value as Json;

use super::normalize_layer;
use crate::config::diagnostics::{Problem, Report, Source};
use crate::config::keys::{ROOT, SCHEDULER, Shape};
use crate::config::read::Reader;
use crate::config::syntax::{Budget, Entry, MAX_DEPTH, Node, Span, infer, json, yaml};
use crate::{Error, Result};

/// Splits a command line's `key=value` for [`Sources::overrides`](crate::config::Sources::overrides).
///
/// The value is `null`, a list or a map in YAML's brackets, or else text that needs no quotes.
///
/// # Errors
///
/// If there is no `=`, or the brackets are malformed.
pub fn parse_override(argument: &str) -> Result<(String, Json)> {
    let is_outside_brackets = |&(at, _): &(usize, &str)| argument[..at].rfind('[') <= argument[..at].rfind(']');
    let (at, _) = argument.match_indices('=').find(is_outside_brackets).ok_or_else(|| {
        Error::invalid("an override has no `=`").with_help("write it like scheduler.threadPool.threadCount=10")
    })?;
    let (key, text) = (argument[..at].trim(), &argument[at + 1..]);
    let is_bracketed = text.starts_with('[') && text.ends_with(']') || text.starts_with('{') && text.ends_with('}');
    let value = if text == "null" {
        Json::Null
    } else if is_bracketed {
        let mut problems = Vec::new();
        let node = yaml::parse(text, 0, &mut Budget::default(), &mut problems).filter(|_| problems.is_empty());
        node.and_then(|node| Reader::new(&mut Report::default(), None).plain_json(&node)).ok_or_else(|| {
            let cause = problems.first().map_or("", |problem| &problem.message);
            Error::invalid(format!("the value of `{key}` is not a list or a map: {cause}"))
                .with_help("write it like [a, b] or {a: 1}, with unusual text in quotes")
        })?
    } else {
        infer(text)
    };
    Ok((key.to_owned(), value))
}

pub(super) fn layer(path: &str, value: &Json, report: &mut Report) -> Option<Node> {
    let shown = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let whole = report.add_source(Source::new("--set", format!("{path}={shown}"), None));
    let key_span = Span { end: path.len() as u32, ..whole };
    let value_span = Span { start: key_span.end + 1, ..whole };
    let entry = json::convert(value, &mut |_| value_span).and_then(|node| {
        let mut steps = steps(path).ok_or_else(|| {
            Problem::new(key_span, "this is not the path of a key")
                .help("write it like scheduler.jobStore.url or jobDetails[Reports.send_daily].cron")
        })?;
        let last = Entry::new(steps.pop().unwrap_or_default(), key_span, node);
        Ok(steps.into_iter().rev().fold(last, Entry::under))
    });
    let entry = entry.map_err(|problem| report.error(problem)).ok()?;
    Some(normalize_layer(Node::map(whole, vec![entry]), report))
}

/// The keys along `path`, from the top of the file.
fn steps(path: &str) -> Option<Vec<String>> {
    let mut steps = Vec::new();
    let mut rest = path;
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('[') {
            Some(inside) => inside.split_once(']').map(|(name, after)| (name.trim_matches(['"', '\'']), after))?,
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        if step.is_empty() || steps.len() >= MAX_DEPTH {
            return None;
        }
        steps.push(step.to_owned());
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    let first = steps.first()?;
    match ROOT.bind(first).map(|field| field.shape) {
        // Without brackets, a name runs up to the first step that is one of its keys.
        Some(Shape::Keyed(Shape::Record(record))) if steps.len() > 3 && !path.contains('[') => {
            let keys_from = (2..steps.len()).find(|&index| record.bind(&steps[index]).is_some()).unwrap_or(2);
            let name = steps[1..keys_from].join(".");
            steps.splice(1..keys_from, [name]);
        }
        None if first == "org" => drop(steps.splice(..0, ["scheduler".into(), "quartzProperties".into()])),
        None if SCHEDULER.bind(first).is_some() => steps.insert(0, "scheduler".into()),
        _ => {}
    }
    Some(steps)
}
