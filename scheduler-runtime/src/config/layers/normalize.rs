//! Brings one layer to the spelling of the key tables, and refuses keys that are unknown or repeated.

use std::collections::HashMap;

use smol_str::{SmolStr, format_smolstr};

use crate::config::diagnostics::{Problem, Report};
use crate::config::keys::{self, Field, JOB, ROOT, Record, Shape, is_trigger_key, one_of};
use crate::config::syntax::{Entry, Node, Span, Style, Value, Written};
use crate::model::Key;

/// A whole layer, with the trigger keys of its jobs moved to `triggers`.
pub fn normalize_layer(mut root: Node, report: &mut Report) -> Node {
    normalize(&mut root, Shape::Record(&ROOT), "the file", report);
    let is_section_lost = |entry: &Entry| entry.node.is_broken() && entry.key != "listeners";
    report.is_partial |= root.is_broken() || root.entries().iter().any(is_section_lost);

    let Value::Map(sections) = &mut root.value else { return Node::map(root.span, Vec::new()) };
    let mut on_jobs = Vec::new();
    if let Some(Value::Map(jobs)) =
        sections.iter_mut().find(|entry| entry.key == "jobDetails").map(|entry| &mut entry.node.value)
    {
        on_jobs.extend(jobs.iter_mut().filter_map(split_trigger));
    }
    if !on_jobs.is_empty() {
        let declared = root.take("triggers").map(|entry| entry.node.value);
        let mut triggers = if let Some(Value::Map(triggers)) = declared { triggers } else { Vec::new() };
        let places: HashMap<_, _> = triggers.iter().map(|entry| (entry.key.clone(), entry.span)).collect();
        on_jobs.retain(|trigger| {
            let Some(&span) = places.get(&trigger.key) else { return true };
            if !trigger.node.is_null() {
                let message = format!("the trigger `{}` is declared twice", trigger.key);
                let help = format!(
                    "the job at {} has trigger keys, which declare it; rename this one",
                    report.mention(trigger.span)
                );
                report.error(Problem::new(span, message).help(help));
            }
            false
        });
        on_jobs.append(&mut triggers);
        root.put(["triggers"].into_iter(), Node::map(root.span, on_jobs));
    }
    root
}

/// Takes the trigger that is written on a job. Unsetting the job unsets that trigger.
pub fn split_trigger(job: &mut Entry) -> Option<Entry> {
    let node = match &mut job.node.value {
        Value::Map(entries) => {
            let mut taken: Vec<_> = entries.extract_if(.., |entry| is_trigger_key(&entry.key)).collect();
            let span = taken.first()?.span;
            entries.shrink_to_fit();
            taken.shrink_to_fit();
            Node::map(span, taken)
        }
        Value::Scalar(_, Style::Null) => job.node.clone(),
        _ => return None,
    };
    Some(Entry { key: job.key.clone(), span: job.span, written: Written::OnJob, node })
}

/// Normalizes the value of the key `name`. Scalars and lists are judged later, and only if they win.
pub fn normalize(node: &mut Node, shape: Shape, name: &str, report: &mut Report) {
    match (shape, &mut node.value) {
        (_, Value::Broken | Value::Scalar(_, Style::Null)) => {}
        (Shape::Record(record) | Shape::NameOr(record), Value::Map(entries)) => bind_keys(entries, record, report),
        (Shape::Named(inner), Value::Map(entries)) => named(entries, *inner, report),
        (Shape::Keyed(inner), Value::Map(entries)) => {
            for entry in entries.iter_mut().filter(|entry| entry.key.starts_with(Key::DEFAULT_GROUP)) {
                entry.key = Key::from(entry.key.as_str()).as_str().into();
            }
            named(entries, *inner, report);
        }
        (Shape::Flat, Value::Map(entries)) => {
            let nested = std::mem::take(entries);
            flatten(None, nested, entries, report);
            named(entries, Shape::Text, report);
        }
        (Shape::Data, Value::Map(entries)) => named(entries, shape, report),
        (Shape::Data, Value::List(items)) => items.iter_mut().for_each(|item| normalize(item, shape, name, report)),
        _ if is_map(shape) => {
            report.error(not_a_map(node, shape, name));
            node.value = Value::Broken;
        }
        _ => {}
    }
}

fn is_map(shape: Shape) -> bool {
    matches!(shape, Shape::Record(_) | Shape::Named(_) | Shape::Keyed(_) | Shape::Flat)
}

fn not_a_map(node: &Node, shape: Shape, name: &str) -> Problem {
    let (what, help) = match shape {
        Shape::Record(record) if record.bind(name).is_some() => {
            (record.what.to_owned(), format!("`{name}` is read as its name: indent it further than the name above"))
        }
        Shape::Record(record) => (record.what.to_owned(), format!("write it like {}", record.example)),
        Shape::Named(Shape::Record(record)) | Shape::Keyed(Shape::Record(record)) => {
            (format!("`{name}`"), format!("put each entry under its own name, as in `nightly: {}`", record.example))
        }
        _ => (format!("`{name}`"), "write it like { name: value }".to_owned()),
    };
    let is_cramped = node.text().and_then(|text| text.split_once([':', '='])).is_some_and(|(key, _)| match shape {
        Shape::Record(record) => record.bind(key.trim()).is_some(),
        _ => false,
    });
    let help = if is_cramped { "write `key: value`, with a colon and a space".into() } else { help };
    Problem::new(node.span, format!("{what} must be a map of keys, not {}", node.kind())).help(help)
}

fn bind_keys(entries: &mut Vec<Entry>, record: &'static Record, report: &mut Report) {
    let mut bound: Vec<(Entry, &Field)> = Vec::with_capacity(entries.len());
    let mut misspelt = Vec::new();
    for entry in entries.drain(..) {
        let (entry, field) = match bind_key(entry, record) {
            Ok(found) => found,
            // A place for anchors, and what editors add.
            Err(entry) if record.id == ROOT.id && (entry.key.starts_with("x-") || entry.key == "$schema") => continue,
            Err(entry) => {
                misspelt.extend(unknown_key(&entry, record, report).map(|meant| (meant, entry.span)));
                continue;
            }
        };
        match bound.iter_mut().find(|(first, _)| first.key == entry.key) {
            None => bound.push((entry, field)),
            Some((first, _)) => match (&mut first.node.value, entry.node.value) {
                (Value::Map(ours), Value::Map(more)) if [first.written, entry.written].contains(&Written::AsPath) => {
                    ours.extend(more)
                }
                _ => repeated(&entry.key, entry.span, first.span, report),
            },
        }
    }
    for (mut entry, field) in bound {
        if entry.node.is_blank() {
            if is_map(field.shape) || matches!(field.name, "imports" | "description") {
                continue;
            }
            report.error(
                Problem::new(entry.span, format!("`{}` has no value", field.name))
                    .help("give it one, or remove the key"),
            );
            entry.node.value = Value::Broken;
        }
        normalize(&mut entry.node, field.shape, field.name, report);
        entries.push(entry);
    }
    // The key that was meant is not reported as missing too.
    for (meant, span) in misspelt {
        if entries.iter().all(|entry| entry.key != meant) {
            entries.push(Entry::new(SmolStr::new_static(meant), span, Node::broken(span)));
        }
    }
}

/// The entry under its field's own name. `jobStore.url: x` stands for `jobStore: { url: x }`.
fn bind_key(mut entry: Entry, record: &Record) -> Result<(Entry, &'static Field), Entry> {
    if let Some(field) = record.bind(&entry.key) {
        entry.key = SmolStr::new_static(field.name);
        return Ok((entry, field));
    }
    let path = entry.key.split_once('.').and_then(|(first, rest)| Some((record.bind(first)?, SmolStr::from(rest))));
    match path {
        Some((field, rest)) if is_map(field.shape) => Ok((Entry { key: rest, ..entry }.under(field.name), field)),
        _ => Err(entry),
    }
}

/// Reports the key, and gives the one that was probably meant.
fn unknown_key(entry: &Entry, record: &Record, report: &mut Report) -> Option<&'static str> {
    let nearest = || {
        let name = report.suggest(&entry.key, record.fields().flat_map(Field::names))?;
        Some((format!("did you mean `{name}`?"), record.bind(name).map(|field| field.name)))
    };
    let (help, meant) = if entry.node.is_blank() && entry.key.contains(':') {
        (SPACE_AFTER_COLON.into(), entry.key.split(':').next().and_then(|key| record.bind(key)).map(|field| field.name))
    } else if entry.node.is_blank() && entry.key.contains(' ') {
        ("inside braces a comma ends a value: put the whole value in quotes".into(), None)
    } else if record.id == JOB.id && entry.node.entries().iter().any(|inner| JOB.bind(&inner.key).is_some()) {
        ("if this is a job, line it up with the others; in TOML, put a name that contains a dot in quotes".into(), None)
    } else {
        keys::hint(record, &entry.key)
            .or_else(nearest)
            .unwrap_or_else(|| (format!("expected {}", one_of(record.fields().map(|field| field.name))), None))
    };
    // What follows a colon is a value, and may be a secret.
    let key = entry.key.split([':', '=']).next().unwrap_or_default();
    let more = if key.len() < entry.key.len() { ":…" } else { "" };
    report.error(Problem::new(entry.span, format!("{} has no key `{key}{more}`", record.what)).help(help));
    meant
}

const SPACE_AFTER_COLON: &str = "put a space after the colon";

fn repeated(key: &str, span: Span, first: Span, report: &mut Report) {
    let help = format!("it is first given at {}; keep one of the two", report.mention(first));
    report.error(Problem::new(span, format!("`{key}` is given twice")).help(help));
}

fn named(entries: &mut Vec<Entry>, shape: Shape, report: &mut Report) {
    if entries.len() > 1 {
        let mut places = HashMap::with_capacity(entries.len());
        entries.retain(|entry| {
            let first = places.get(&entry.key).copied();
            match first {
                Some(first) => repeated(&entry.key, entry.span, first, report),
                None => drop(places.insert(entry.key.clone(), entry.span)),
            }
            first.is_none()
        });
    }
    for entry in entries {
        if entry.node.is_blank() && entry.key.contains(':') && !is_map(shape) {
            report.error(Problem::new(entry.span, "this is read as a key with no value").help(SPACE_AFTER_COLON));
        } else if entry.node.is_blank() && is_map(shape) {
            entry.node.value = Value::Map(Vec::new());
        }
        normalize(&mut entry.node, shape, &entry.key, report);
    }
}

fn flatten(prefix: Option<&str>, nested: Vec<Entry>, flat: &mut Vec<Entry>, report: &mut Report) {
    for mut entry in nested {
        if let Some(prefix) = prefix {
            entry.key = format_smolstr!("{prefix:.500}.{}", entry.key);
        }
        match entry.node.value {
            Value::Map(inner) => flatten(Some(&entry.key), inner, flat, report),
            Value::List(_) => {
                let problem =
                    Problem::new(entry.node.span, format!("`{}` must be a single value, not a list", entry.key));
                report.error(problem.help("separate the items with commas, in quotes"));
                flat.push(Entry { node: Node::broken(entry.span), ..entry });
            }
            _ => flat.push(entry),
        }
    }
}
