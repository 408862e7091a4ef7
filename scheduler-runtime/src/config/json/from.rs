//! From JSON, through the same tables and rules as a file. Placeholders are never expanded.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;
use serde_json::Value as Json;

use crate::Error;
use crate::config::diagnostics::{Problem, Report};
use crate::config::keys::{API_JOB, CALENDAR, Record, Shape, TRIGGER};
use crate::config::layers::{normalize, split_trigger};
use crate::config::read::{Item, Reader};
use crate::config::syntax::{Entry, Span, json};
use crate::model::{Calendar, JobDetail, Key, Trigger};

/// What is wrong with one field of a JSON body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FieldError {
    /// Its path, such as `retry.backoff` or `after[1]`. It is empty for the body as a whole.
    pub field: String,
    /// What is wrong.
    pub message: String,
    /// The likely fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.field.is_empty() {
            write!(f, "{}: ", self.field)?;
        }
        f.write_str(&self.message)?;
        self.help.as_ref().map_or(Ok(()), |help| write!(f, "; {help}"))
    }
}

impl std::error::Error for FieldError {}

impl From<FieldError> for Error {
    fn from(error: FieldError) -> Self {
        Error::invalid(error)
    }
}

/// A job, and the trigger that its trigger keys declare. It may have `durable`.
///
/// # Errors
///
/// Everything that is wrong with it, short of what only the store knows.
pub fn job_from_json(key: &Key, body: &Json) -> Result<(JobDetail, Option<Trigger>), Vec<FieldError>> {
    read(key.as_str(), body, &API_JOB, |reader, mut job| {
        let trigger = split_trigger(&mut job).filter(|trigger| reader.declares_trigger(trigger));
        let trigger =
            trigger.and_then(|trigger| reader.trigger(Item::new(&trigger, Shape::Record(&TRIGGER)), Some(key.clone())));
        Some((reader.job(Item::new(&job, Shape::Record(&API_JOB)))?, trigger))
    })
}

/// A trigger. Without `jobDetail`, it is for the job with the same key.
///
/// # Errors
///
/// Everything that is wrong with it, short of what only the store knows.
pub fn trigger_from_json(key: &Key, body: &Json) -> Result<Trigger, Vec<FieldError>> {
    read(key.as_str(), body, &TRIGGER, |reader, trigger| {
        let item = Item::new(&trigger, Shape::Record(&TRIGGER));
        let job = reader.job_of(item);
        reader.trigger(item, job)
    })
}

/// A calendar. Its `base` must be written in place.
///
/// # Errors
///
/// Everything that is wrong with it.
pub fn calendar_from_json(name: &str, body: &Json) -> Result<Calendar, Vec<FieldError>> {
    read(name, body, &CALENDAR, |reader, calendar| {
        reader.calendar(Item::new(&calendar, Shape::Record(&CALENDAR)), &HashMap::new())
    })
}

fn read<T>(
    name: &str,
    body: &Json,
    record: &'static Record,
    build: impl FnOnce(&mut Reader<'_>, Entry) -> Option<T>,
) -> Result<T, Vec<FieldError>> {
    let mut report = Report::default();
    // Here a span is a position in `paths`.
    let mut paths = Vec::new();
    let converted = json::convert(body, &mut |path| {
        paths.push(path.to_owned());
        Span::new(0, paths.len() - 1..paths.len())
    });
    let value = converted.map_err(|problem| report.error(problem)).ok().and_then(|mut node| {
        normalize(&mut node, Shape::Record(record), name, &mut report);
        build(&mut Reader::new(&mut report, None), Entry::new(name, node.span, node))
    });
    let error = |problem: &Problem| FieldError {
        field: paths.get(problem.span.range().start).cloned().unwrap_or_default(),
        message: report.presentable(&problem.message),
        help: problem.help.as_deref().map(|help| report.presentable(help)),
    };
    value.filter(|_| !report.has_errors()).ok_or_else(|| report.error_problems().into_iter().map(error).collect())
}
