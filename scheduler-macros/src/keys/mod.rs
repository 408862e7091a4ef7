//! Turns the arguments of `#[scheduled]` into a file's keys.

mod literal;
mod table;

use proc_macro2::Span;
use serde_json::{Map, Value};
use syn::{Error, Result};

use self::table::{JOB, Keys, SCHEDULES, SPRING_NAMES, Shape, TRIGGER};
use crate::arguments::{Argument, Form, Written};
use crate::{all, error_with_help};

/// The keys that name things, and are not the file's.
const NAMING: Keys = &[("name", Shape::Text), ("group", Shape::Text), ("trigger", Shape::Text)];

pub fn find<'a>(arguments: &'a [Argument], key: &str) -> Option<&'a Argument> {
    arguments.iter().find(|argument| argument.key == key)
}

/// Whether a key says something of the job, which all of a target's attributes share.
pub fn is_the_jobs(key: &str) -> bool {
    has(JOB, key)
}

fn has(keys: Keys, key: &str) -> bool {
    keys.iter().any(|(name, _)| *name == key)
}

/// The JSON object for the arguments of the attribute at `span`.
pub fn to_json(arguments: &[Argument], span: Span) -> Result<String> {
    let dialect = find(arguments, "cron_dialect").and_then(|dialect| dialect.value.text());
    let mut object = read_table(arguments, &[SCHEDULES, TRIGGER, JOB, NAMING], dialect.as_deref())?;
    object.retain(|key, _| !has(NAMING, key));

    let mut schedules = arguments.iter().filter(|argument| has(SCHEDULES, &argument.key));
    let Some(first) = schedules.next() else {
        let kinds: Vec<_> = SCHEDULES.iter().map(|(name, _)| *name).collect();
        let help = format!("add one of `{}`; or use `#[job]`, and schedule it in a file", kinds.join("`, `"));
        return Err(error_with_help(span, "`#[scheduled]` has no schedule", help));
    };
    if let Some(second) = schedules.next() {
        let message = format!("a trigger has one schedule, and this has both `{}` and `{}`", first.key, second.key);
        let help = "for a second trigger, add another `#[scheduled(trigger = \"name\", …)]`";
        return Err(error_with_help(second.key_span, message, help));
    }
    if let Some(when) = find(arguments, "when").filter(|_| first.key != "after") {
        return Err(Error::new(when.key_span, "`when` goes with `after`"));
    }
    Ok(Value::Object(object).to_string())
}

fn read_table(arguments: &[Argument], known: &[Keys], dialect: Option<&str>) -> Result<Map<String, Value>> {
    let known = || known.iter().copied().flatten();
    let entries = arguments.iter().map(|argument| match known().find(|(name, _)| *name == argument.key) {
        Some(&(name, shape)) => Ok((camel_case(name), read(name, shape, &argument.value, dialect)?)),
        None => Err(unknown(argument, known().map(|(name, _)| *name).collect())),
    });
    Ok(all(entries)?.into_iter().collect())
}

fn read(key: &str, shape: Shape, value: &Written, dialect: Option<&str>) -> Result<Value> {
    let refuse = |what: String| Err(Error::new(value.span, format!("`{key}` {what}")));
    match (shape, &value.form) {
        (Shape::Table(keys, required), Form::Table(arguments)) => {
            let table = read_table(arguments, &[keys], dialect)?;
            match keys[..required].iter().find(|(name, _)| find(arguments, name).is_none()) {
                Some((missing, _)) => refuse(format!("needs `{missing}`")),
                None => Ok(table.into()),
            }
        }
        (Shape::Table(keys, _), _) => refuse(format!("is written `{key}({} = …)`", keys[0].0)),
        (Shape::Data, Form::Table(_)) => Ok(value.to_json()),
        (Shape::Data, _) => refuse(format!("is written `{key}(key = value)`")),
        (Shape::Several(_), Form::List(items)) if items.is_empty() => refuse("cannot be empty".into()),
        (Shape::Several(&each), Form::List(items)) => {
            all(items.iter().map(|item| read(key, each, item, dialect))).map(Value::Array)
        }
        (Shape::Several(&each), _) => read(key, each, value, dialect).map(|only| vec![only].into()),
        _ => match value.text() {
            Some(text) if text.contains("${") => Ok(value.to_json()),
            Some(text) => literal::check(key, shape, &text, value.span, dialect).map(|()| value.to_json()),
            None => refuse(format!("is written `{key} = …`, with one value")),
        },
    }
}

/// The error for a key that is none of `known`.
pub fn unknown(argument: &Argument, known: Vec<&str>) -> Error {
    let key = &argument.key;
    let spring =
        SPRING_NAMES.iter().find(|(name, ours)| literal::plain(name) == literal::plain(key) && known.contains(ours));
    let help = match spring.map(|(_, ours)| *ours).or_else(|| scheduler_cron::nearest(key, known.iter().copied())) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.len() <= 8 => format!("expected `{}`", known.join("` or `")),
        None => "the keys are a file's for a job and a trigger, in snake_case, except those for other targets".into(),
    };
    error_with_help(argument.key_span, format!("unknown key `{key}`"), help)
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |camel, word| camel + &word[..1].to_uppercase() + &word[1..])
}
