//! Later layers win: maps merge, anything else replaces, and a schedule or a target replaces the earlier one whole.

use std::collections::HashMap;

use smol_str::SmolStr;

use crate::config::diagnostics::{Problem, Report};
use crate::config::keys::{ROOT, Record, Shape, TARGETS};
use crate::config::syntax::{Entry, Node, Span, Value, Written};

pub fn merge_layers(layers: Vec<Node>, report: &mut Report) -> Node {
    note_rivals(&layers, report);
    let stack = layers.into_iter().map(|layer| Entry::new("", layer.span, layer)).collect();
    merge(stack, Shape::Record(&ROOT)).map_or(Node::map(Span::NOWHERE, Vec::new()), |root| root.node)
}

/// Merges all that the layers say about one key at once, so that many imports take no longer than one large file.
fn merge(mut stack: Vec<Entry>, shape: Shape) -> Option<Entry> {
    let replaced = stack.iter().rposition(|entry| !entry.node.is_map());
    if let Some(index) = replaced.filter(|&index| index + 1 == stack.len() || stack[index].node.is_broken()) {
        return Some(stack.swap_remove(index));
    }
    stack.drain(..replaced.map_or(0, |index| index + 1));
    if stack.len() < 2 {
        return stack.pop();
    }
    let is_on_job = stack.iter().any(|entry| entry.written == Written::OnJob);
    let maps: Vec<_> = (stack.iter_mut())
        .map(|entry| if let Value::Map(entries) = &mut entry.node.value { std::mem::take(entries) } else { Vec::new() })
        .collect();
    let mut first = stack.swap_remove(0);
    first.node.value = Value::Map(match shape {
        Shape::Record(record) | Shape::NameOr(record) => merge_fields(maps, record),
        Shape::Named(inner) | Shape::Keyed(inner) => merge_names(maps, *inner),
        _ => merge_names(maps, Shape::Data),
    });
    if is_on_job {
        first.written = Written::OnJob;
    }
    Some(first)
}

fn merge_fields(maps: Vec<Vec<Entry>>, record: &Record) -> Vec<Entry> {
    let mut stacks: Vec<Vec<Entry>> = Vec::new();
    let is_for = |stack: &[Entry], key: &str| stack.first().is_some_and(|entry| entry.key == key);
    for map in maps {
        for entry in map.iter().filter(|entry| !entry.node.is_null()) {
            let earlier = stacks.iter().find(|stack| is_for(stack, &entry.key)).and_then(|stack| stack.last());
            let only_refines = earlier.is_some_and(|earlier| {
                entry.written == Written::AsPath
                    || entry.node.text().is_some_and(|text| earlier.node.text() == Some(text))
            });
            if let Some(field) = record.field(&entry.key).filter(|_| !only_refines) {
                stacks.retain(|stack| !field.replaces.iter().copied().flatten().any(|key| is_for(stack, key)));
            }
        }
        for entry in map {
            match stacks.iter_mut().find(|stack| is_for(stack, &entry.key)) {
                Some(stack) => stack.push(entry),
                None => stacks.push(vec![entry]),
            }
        }
    }
    let merged = stacks.into_iter().filter_map(|stack| {
        let shape = record.field(&stack.first()?.key)?.shape;
        merge(stack, shape)
    });
    merged.collect()
}

fn merge_names(maps: Vec<Vec<Entry>>, shape: Shape) -> Vec<Entry> {
    let mut stacks: Vec<Vec<Entry>> = Vec::new();
    let mut positions: HashMap<SmolStr, usize> = HashMap::new();
    for entry in maps.into_iter().flatten() {
        let position = *positions.entry(entry.key.clone()).or_insert(stacks.len());
        let goes_with_job = entry.written == Written::OnJob && entry.node.is_null();
        match stacks.get_mut(position) {
            None => stacks.push(vec![entry]),
            Some(stack) if goes_with_job && stack.iter().all(|earlier| earlier.written != Written::OnJob) => {}
            Some(stack) => stack.push(entry),
        }
    }
    stacks.into_iter().filter_map(|stack| merge(stack, shape)).collect()
}

/// Two files of one folder that each give a job a target have probably picked the same name by chance.
fn note_rivals(layers: &[Node], report: &mut Report) {
    if layers.len() < 3 {
        return;
    }
    let mut firsts = HashMap::new();
    let jobs = layers.iter().filter_map(|layer| layer.get("jobDetails")).flat_map(Node::live_entries);
    for job in jobs.filter(|job| TARGETS.iter().any(|target| job.node.get(target).is_some())) {
        let Some(first) = firsts.insert(&job.key, job.span) else { continue };
        let (Some(earlier), Some(later)) = (report.source(first), report.source(job.span)) else { continue };
        let is_profile =
            earlier.name.rsplit_once('.').is_some_and(|(stem, _)| later.name.starts_with(&format!("{stem}-")));
        if earlier.folder.is_some() && earlier.folder == later.folder && !is_profile {
            let message = format!("this replaces the target of the job `{}` at {}", job.key, report.mention(first));
            report.note(Problem::new(job.span, message).help("if they are two jobs, rename one"));
        }
    }
}
