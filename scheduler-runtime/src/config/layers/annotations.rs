//! `#[scheduled]` attributes as layers.

use super::normalize_layer;
use crate::config::diagnostics::{Problem, Report, Source};
use crate::config::keys::{JOB, TRIGGER};
use crate::config::syntax::{Entry, Node, Span, Style, json};
use crate::model::Key;
use crate::registry::Annotation;

pub fn layers(annotations: &[&Annotation], report: &mut Report) -> Vec<Node> {
    annotations.iter().filter_map(|annotation| layer(annotation, report)).collect()
}

fn layer(annotation: &Annotation, report: &mut Report) -> Option<Node> {
    let span = report.add_source(Source::attribute(annotation.file, annotation.line, annotation.column));
    let keys = serde_json::from_str(annotation.keys)
        .map_err(|error| Problem::new(span, format!("the attribute's keys are not JSON: {error}")))
        .and_then(|keys| json::convert(&keys, &mut |_| span));
    let mut job = keys.map_err(|problem| report.error(problem)).ok()?.entries().to_vec();

    let key = |name| Key::new(annotation.group.unwrap_or(Key::DEFAULT_GROUP), name);
    let text = |name, text: &str| Entry::new(name, span, Node::scalar(span, text, Style::Expanded));
    let job_key = key(annotation.target);
    let mut sections = Vec::new();
    // With a trigger of its own name, the keys that jobs and triggers share are that trigger's.
    if let Some(trigger_key) = annotation.trigger.map(key).filter(|key| *key != job_key) {
        let is_triggers =
            |entry: &mut Entry| JOB.bind(&entry.key).is_some_and(|field| TRIGGER.field(field.name).is_some());
        let mut trigger: Vec<_> = job.extract_if(.., is_triggers).collect();
        trigger.push(text("jobDetail", job_key.as_str()));
        sections.push(section("triggers", &trigger_key, trigger, span));
    }
    job.push(text("targetMethod", annotation.target));
    sections.push(section("jobDetails", &job_key, job, span));
    Some(normalize_layer(Node::map(span, sections), report))
}

fn section(name: &str, key: &Key, entries: Vec<Entry>, span: Span) -> Entry {
    Entry::new(key.as_str(), span, Node::map(span, entries)).under(name)
}
