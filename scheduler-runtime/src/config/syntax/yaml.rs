//! YAML, from the parser's events.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Tag};

use super::yaml_mistakes::{Mistake, explain};
use super::{Budget, Entry, MAX_DEPTH, Node, Span, Style, Value, too_deep};
use crate::config::diagnostics::Problem;

/// Aliases may add this many values, and one more for each byte of the file.
const FREE_ALIAS_VALUES: usize = 100_000;
/// How much text may be parsed again to find the errors behind a first one.
const REPARSE_BYTES: usize = 4 << 20;
const MAX_REPAIRS: usize = 100;

/// The tree, unless an error hides its structure. A file with no document is a blank scalar.
pub fn parse(text: &str, source: u32, budget: &mut Budget, problems: &mut Vec<Problem>) -> Option<Node> {
    if let Err(problem) = count_first(text, source, *budget) {
        problems.push(problem);
        return None;
    }
    // The parser stops at its first error. When that lies within one value, the value is painted over and the text
    // parsed again, so that the rest of the file is checked too.
    let mut text = std::borrow::Cow::Borrowed(text);
    let mut painted = Vec::new();
    loop {
        let mut builder = Builder::new(source, *budget, &text, &painted);
        match builder.build(&text) {
            Ok(root) => {
                *budget = builder.budget;
                problems.append(&mut builder.problems);
                return Some(root);
            }
            Err(Stop::Refused(problem)) => {
                problems.push(problem);
                return None;
            }
            Err(Stop::Syntax(error)) => {
                let Mistake { problem, value } = explain(&error, &text, source);
                problems.push(problem);
                let affordable = painted.len() < MAX_REPAIRS.min(REPARSE_BYTES / text.len().max(1));
                let value = value.filter(|value| affordable && !painted.contains(&value.start))?;
                painted.push(value.start);
                text.to_mut().replace_range(value.clone(), &"x".repeat(value.len()));
            }
        }
    }
}

/// Refuses a file with too many values before a tree of them fills the memory. Only a file with about as many lines and
/// commas is in doubt, and is parsed twice.
fn count_first(text: &str, source: u32, budget: Budget) -> Result<(), Problem> {
    if budget.covers(text.bytes().filter(|byte| matches!(byte, b'\n' | b',' | b'[' | b'{')).count()) {
        return Ok(());
    }
    match (Builder { only_counts: true, ..Builder::new(source, budget, text, &[]) }).build(text) {
        Err(Stop::Refused(problem)) => Err(problem),
        Ok(_) | Err(Stop::Syntax(_)) => Ok(()),
    }
}

enum Stop {
    Syntax(ScanError),
    Refused(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem)
    }
}

/// A finished value, with what a copy of it would cost.
#[derive(Clone)]
struct Built {
    node: Node,
    weight: usize,
    height: usize,
}

/// A list or a map whose end has not come yet.
struct Open {
    built: Built,
    anchor: usize,
    key: Option<Node>,
}

struct Builder<'a> {
    source: u32,
    budget: Budget,
    /// Whether lists and maps are left empty.
    only_counts: bool,
    alias_values: usize,
    painted: &'a [usize],
    open: Vec<Open>,
    anchors: HashMap<usize, Built>,
    problems: Vec<Problem>,
}

impl<'a> Builder<'a> {
    fn new(source: u32, budget: Budget, text: &str, painted: &'a [usize]) -> Self {
        let alias_values = FREE_ALIAS_VALUES + text.len();
        Self {
            source,
            budget,
            only_counts: false,
            alias_values,
            painted,
            open: Vec::new(),
            anchors: HashMap::new(),
            problems: Vec::new(),
        }
    }

    fn build(&mut self, text: &str) -> Result<Node, Stop> {
        let mut root = Node::scalar(Span::new(self.source, 0..0), "", Style::Plain);
        for next in Parser::new_from_str(text) {
            let (event, place) = next.map_err(Stop::Syntax)?;
            let span = Span::new(self.source, place.byte_range().unwrap_or_default());
            if let Some(tag) = event.tag() {
                self.check_tag(tag, place.tag_span().and_then(|tag| tag.byte_range()), span);
            }
            let Some((built, anchor)) = self.step(event, span)? else { continue };
            if anchor != 0 {
                self.spend_on_copy(built.weight, span)?;
                self.anchors.insert(anchor, built.clone());
            }
            match self.attach(built) {
                Some(document) if root.is_blank() => root = document,
                Some(document) if !document.is_blank() => {
                    let span = document.entries().first().map_or(document.span, |entry| entry.span);
                    let problem = Problem::new(span, "a second YAML document starts here");
                    return Err(problem.help("remove the `---` above it, or move it to a profile's file").into());
                }
                _ => {}
            }
        }
        Ok(root)
    }

    /// The value that `event` completes, if any, and its anchor.
    fn step(&mut self, event: Event<'_>, span: Span) -> Result<Option<(Built, usize)>, Problem> {
        let (value, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let weight = Budget::weight(&value);
                let is_key = matches!(self.open.last(), Some(open) if open.expects_key());
                self.budget.spend(weight - usize::from(is_key), span)?;
                let quoted = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let node = match &*value {
                    _ if self.painted.contains(&span.range().start) && !value.is_empty() => Node::broken(span),
                    text if quoted => Node::scalar(span, text, Style::Text),
                    text @ ("null" | "Null" | "NULL" | "~") if !span.range().is_empty() => {
                        Node::scalar(span, text, Style::Null)
                    }
                    _ if span.range().is_empty() => Node::scalar(span, "", Style::Plain),
                    text => Node::scalar(span, text, Style::Plain),
                };
                return Ok(Some((Built { node, weight, height: 0 }, anchor_id)));
            }
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, span).map(|built| Some((built, 0))),
            Event::SequenceStart { anchor_id, .. } => (Value::List(Vec::new()), anchor_id),
            Event::MappingStart { anchor_id, .. } => (Value::Map(Vec::new()), anchor_id),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(self.close(span)),
            _ => return Ok(None),
        };
        if self.open.len() >= MAX_DEPTH {
            return Err(too_deep(span));
        }
        self.budget.spend(1, span)?;
        self.open.push(Open { built: Built { node: Node { span, value }, weight: 1, height: 1 }, anchor, key: None });
        Ok(None)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<Built, Problem> {
        let recursive = || Problem::new(span, "this alias is inside the value that it names").help("remove it");
        let &Built { weight, height, .. } = self.anchors.get(&anchor).ok_or_else(recursive)?;
        if self.open.len() + height > MAX_DEPTH {
            return Err(too_deep(span));
        }
        self.spend_on_copy(weight, span)?;
        self.anchors.get(&anchor).cloned().ok_or_else(recursive)
    }

    fn spend_on_copy(&mut self, weight: usize, span: Span) -> Result<(), Problem> {
        self.alias_values = self.alias_values.checked_sub(weight).ok_or_else(|| {
            Problem::new(span, "aliases expand to far more than the file itself holds")
                .help("look for aliases of values that are themselves made of aliases")
        })?;
        self.budget.spend(weight, span)
    }

    fn close(&mut self, end: Span) -> Option<(Built, usize)> {
        let Open { mut built, anchor, .. } = self.open.pop()?;
        built.node.span.end = end.end.max(built.node.span.start);
        if let Value::Map(entries) = &mut built.node.value {
            self.apply_merge_keys(entries);
        }
        built.node.shrink();
        Some((built, anchor))
    }

    /// Puts a value into its parent. One without a parent is a whole document, and comes back.
    fn attach(&mut self, child: Built) -> Option<Node> {
        let Some(parent) = self.open.last_mut() else { return Some(child.node) };
        parent.built.weight += child.weight;
        parent.built.height = parent.built.height.max(child.height + 1);
        let mut node = child.node;
        match (&mut parent.built.node.value, parent.key.take()) {
            (Value::List(_), _) | (_, Some(_)) if self.only_counts => {}
            (Value::List(items), _) => items.push(node),
            (Value::Map(entries), Some(Node { span, value: Value::Scalar(key, _) })) => {
                if node.is_blank() {
                    node.span = span;
                }
                entries.push(Entry::new(key, span, node));
            }
            (_, Some(key)) => self.problems.push(
                Problem::new(key.span, format!("a key must be a name, not {}", key.kind()))
                    .help("put text that begins with `{` or `[` in quotes"),
            ),
            (_, None) => parent.key = Some(node),
        }
        None
    }

    /// Replaces `<<: *defaults` with those of the defaults that the map does not set itself.
    fn apply_merge_keys(&mut self, entries: &mut Vec<Entry>) {
        // In quotes, which make it longer, it is a key like any other.
        let is_merge = |entry: &mut Entry| entry.key == "<<" && entry.span.range().len() == entry.key.len();
        let merges: Vec<_> = entries.extract_if(.., is_merge).collect();
        if merges.is_empty() {
            return;
        }
        let mut present: HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
        for merge in merges {
            let maps = match merge.node.value {
                Value::List(maps) => maps,
                _ => vec![merge.node],
            };
            for map in maps {
                match map.value {
                    Value::Map(defaults) => {
                        let fresh = entries.len();
                        entries.extend(defaults.into_iter().filter(|entry| !present.contains(&entry.key)));
                        present.extend(entries[fresh..].iter().map(|entry| entry.key.clone()));
                    }
                    Value::Broken => {}
                    _ => self.problems.push(
                        Problem::new(merge.span, format!("`<<` merges maps, not {}", map.kind()))
                            .help("write `<<: *name`, where `&name` marks a map"),
                    ),
                }
            }
        }
    }

    // Ignoring a tag would turn `shell: ! test -f lock` into its opposite.
    fn check_tag(&mut self, tag: &Tag, range: Option<std::ops::Range<usize>>, value: Span) {
        if !matches!(tag.core_suffix(), Some("str" | "int" | "float" | "bool" | "null" | "map" | "seq")) {
            self.problems.push(
                Problem::new(
                    range.map_or(value, |range| Span::new(self.source, range)),
                    "a value that begins with `!` is a YAML tag, which has no meaning here",
                )
                .help("put the value in quotes"),
            );
        }
    }
}

impl Open {
    fn expects_key(&self) -> bool {
        self.key.is_none() && matches!(self.built.node.value, Value::Map(_))
    }
}
