//! TOML, from the parser's events. The `toml` crate's own tables would take several times the memory of our tree.

use std::collections::{BTreeMap, HashMap};

use smol_str::SmolStr;
use toml_parser::decoder::ScalarKind;
use toml_parser::lexer::{Token, TokenKind};
use toml_parser::parser::{Event, EventKind, RecursionGuard, ValidateWhitespace, parse_document};
use toml_parser::{ParseError, Source};

use super::{Budget, Entry, MAX_DEPTH, Node, Span, Style, Value, too_deep};
use crate::config::diagnostics::{Problem, line_around};

/// The parser wants every token in memory before it begins.
const MAX_TOKENS: usize = 8_000_000;
const MAX_ERRORS: usize = 1000;

/// The tree, unless the text has errors. A file with no keys is a blank scalar.
///
/// A key or a table that is defined twice is in the tree twice, and is refused later as in any format.
pub fn parse(text: &str, source: u32, budget: &mut Budget, problems: &mut Vec<Problem>) -> Option<Node> {
    let start = Span::new(source, 0..0);
    // Each comma follows a value, so a file with too many is refused before its tokens and its tree fill the memory.
    let (mut count, mut by_commas) = (0, *budget);
    for token in Source::new(text).lex().take(MAX_TOKENS + 1) {
        count += 1;
        let span = Span::new(source, token.span().start()..token.span().end());
        if let Err(problem) = by_commas.spend(usize::from(token.kind() == TokenKind::Comma), span) {
            problems.push(problem);
            return None;
        }
    }
    if count > MAX_TOKENS {
        let problem = Problem::new(start, format!("the file has more than {MAX_TOKENS} TOML tokens"));
        problems.push(problem.help("split it, and list the parts under `imports`"));
        return None;
    }
    let mut tokens: Vec<Token> = Vec::with_capacity(count);
    tokens.extend(Source::new(text).lex());

    let mut builder = Builder {
        text: Source::new(text),
        source,
        budget,
        root: Open::new(Node::map(start, Vec::new()), 0, 0),
        header: Vec::new(),
        open: Vec::new(),
        tables: Tables::default(),
        errors: Vec::new(),
    };
    let (mut refusal, mut errors) = (None, Vec::new());
    let mut receive = |event| {
        if refusal.is_none() && builder.errors.len() < MAX_ERRORS {
            refusal = builder.receive(event).err();
        }
    };
    let mut validated = ValidateWhitespace::new(&mut receive, Source::new(text));
    let mut guarded = RecursionGuard::new(&mut validated, MAX_DEPTH as u32 + 1);
    parse_document(&tokens, &mut guarded, &mut |error| errors.extend((errors.len() < MAX_ERRORS).then_some(error)));

    errors.append(&mut builder.errors);
    if refusal.is_some() || !errors.is_empty() {
        problems.extend(refusal.map_or_else(|| explain_all(&errors, text, source), |refusal| vec![refusal]));
        return None;
    }
    Some(Some(builder.root.node).filter(|root| !root.entries().is_empty()).unwrap_or(Node::scalar(
        start,
        "",
        Style::Plain,
    )))
}

type Keys = Vec<(SmolStr, Span)>;

/// The document, or an array or inline table whose end has not come yet.
struct Open {
    node: Node,
    table: u32,
    depth: usize,
    /// The dotted key of the value that is to come.
    keys: Keys,
}

impl Open {
    fn new(node: Node, table: u32, depth: usize) -> Self {
        Self { node, table, depth, keys: Vec::new() }
    }
}

struct Builder<'a> {
    text: Source<'a>,
    source: u32,
    budget: &'a mut Budget,
    root: Open,
    /// The keys of the last `[table]`.
    header: Keys,
    open: Vec<Open>,
    tables: Tables,
    errors: Vec<ParseError>,
}

impl Builder<'_> {
    fn receive(&mut self, event: Event) -> Result<(), Problem> {
        let span = Span::new(self.source, event.span().start()..event.span().end());
        match event.kind() {
            EventKind::SimpleKey => {
                let mut key = String::new();
                self.text.get(event).inspect(|raw| raw.decode_key(&mut key, &mut self.errors));
                self.open.last_mut().unwrap_or(&mut self.root).keys.push((key.into(), span));
                self.depth(span)?;
            }
            EventKind::StdTableOpen | EventKind::ArrayTableOpen => self.header.clear(),
            kind @ (EventKind::StdTableClose | EventKind::ArrayTableClose) => {
                self.header = std::mem::take(&mut self.root.keys);
                let last = if kind == EventKind::StdTableClose { Step::Define } else { Step::Append };
                self.tables.descend(&mut self.root.node, 0, self.header.iter(), last, self.budget)?;
            }
            kind @ (EventKind::ArrayOpen | EventKind::InlineTableOpen) => {
                let depth = self.depth(span)? + usize::from(kind == EventKind::ArrayOpen);
                if depth > MAX_DEPTH {
                    return Err(too_deep(span));
                }
                let value = if kind == EventKind::ArrayOpen { Value::List(Vec::new()) } else { Value::Map(Vec::new()) };
                self.open.push(Open::new(Node { span, value }, self.tables.next_id(), depth));
            }
            EventKind::ArrayClose | EventKind::InlineTableClose => {
                if let Some(Open { mut node, .. }) = self.open.pop() {
                    node.span.end = span.end;
                    node.shrink();
                    self.attach(node)?;
                }
            }
            EventKind::Scalar => {
                let node = self.scalar(event, span)?;
                self.attach(node)?;
            }
            // A line with an error leaves nothing behind for the next.
            EventKind::Newline if self.open.is_empty() => self.root.keys.clear(),
            _ => {}
        }
        Ok(())
    }

    /// How many lists and maps lie around the value that is to come.
    fn depth(&self, span: Span) -> Result<usize, Problem> {
        let depth =
            self.open.last().map_or(self.header.len() + self.root.keys.len(), |open| open.depth + open.keys.len());
        if depth > MAX_DEPTH { Err(too_deep(span)) } else { Ok(depth) }
    }

    fn scalar(&mut self, event: Event, span: Span) -> Result<Node, Problem> {
        let mut text = String::new();
        let errors = self.errors.len();
        Ok(match self.text.get(event).map(|raw| raw.decode_scalar(&mut text, &mut self.errors)) {
            _ if self.errors.len() > errors => Node::broken(span),
            Some(ScalarKind::Integer(radix)) => {
                let number = i128::from_str_radix(&text, radix.value());
                let number = number
                    .map_err(|_| Problem::new(span, "this is not a number that fits").help("put it in quotes"))?;
                Node::scalar(span, number.to_string(), Style::Typed)
            }
            Some(ScalarKind::Boolean(flag)) => Node::scalar(span, flag.to_string(), Style::Typed),
            Some(ScalarKind::Float) => Node::scalar(span, text.trim_start_matches('+'), Style::Typed),
            _ => Node::scalar(span, text, Style::Text),
        })
    }

    fn attach(&mut self, node: Node) -> Result<(), Problem> {
        self.budget.spend(node.text().map_or(1, Budget::weight), node.span)?;
        let header = if self.open.is_empty() { &self.header[..] } else { &[] };
        let parent = self.open.last_mut().unwrap_or(&mut self.root);
        let key = parent.keys.pop();
        let path = header.iter().chain(&parent.keys);
        match (&mut self.tables.descend(&mut parent.node, parent.table, path, Step::Enter, self.budget)?.value, key) {
            (Value::Map(entries), Some((key, span))) => push_tightly(entries, Entry::new(key, span, node)),
            (Value::List(items), _) => items.push(node),
            _ => {}
        }
        parent.keys.clear();
        Ok(())
    }
}

/// What a key in a path does to the table that it names.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Enter,
    /// `[table]`.
    Define,
    /// `[[table]]`.
    Append,
}

#[derive(Clone, Copy)]
struct Table {
    id: u32,
    /// Among its parent's entries.
    position: u32,
    made_by: Step,
}

/// The tables that later lines may add to, by their parent's id and their key.
#[derive(Default)]
struct Tables {
    known: HashMap<(u32, SmolStr), Table>,
    last_id: u32,
}

impl Tables {
    /// A table in the index takes the memory of several values.
    const WEIGHT: usize = 4;

    fn next_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    /// The table at the end of `path`, from the one with the id `parent`.
    fn descend<'n, 'k>(
        &mut self,
        mut node: &'n mut Node,
        mut parent: u32,
        path: impl Iterator<Item = &'k (SmolStr, Span)>,
        last: Step,
        budget: &mut Budget,
    ) -> Result<&'n mut Node, Problem> {
        let mut path = path.peekable();
        while let Some((key, span)) = path.next() {
            let step = if path.peek().is_none() { last } else { Step::Enter };
            let misplaced = || Problem::new(*span, "a key cannot stand here").help("look for a bracket left open");
            let Value::Map(entries) = &mut node.value else { return Err(misplaced()) };
            let slot = (parent, key.clone());
            let mut table = match (self.known.get(&slot).copied(), step) {
                (Some(table), Step::Enter) => table,
                (Some(table @ Table { made_by: Step::Enter, .. }), Step::Define) => Table { made_by: step, ..table },
                (Some(table @ Table { made_by: Step::Append, .. }), Step::Append) => table,
                _ => {
                    budget.spend(Self::WEIGHT, *span)?;
                    let value = if step == Step::Append { Value::List(Vec::new()) } else { Value::Map(Vec::new()) };
                    push_tightly(entries, Entry::new(key.clone(), *span, Node { span: *span, value }));
                    Table { id: self.next_id(), position: entries.len() as u32 - 1, made_by: step }
                }
            };
            node = &mut entries.get_mut(table.position as usize).ok_or_else(misplaced)?.node;
            if table.made_by == Step::Append {
                let Value::List(items) = &mut node.value else { return Err(misplaced()) };
                if step == Step::Append {
                    budget.spend(Self::WEIGHT, *span)?;
                    items.push(Node::map(*span, Vec::new()));
                    table.id = self.next_id();
                }
                node = items.last_mut().ok_or_else(misplaced)?;
            }
            self.known.insert(slot, table);
            parent = table.id;
        }
        Ok(node)
    }
}

/// Most tables are small and never closed, so spare capacity would stay.
fn push_tightly(entries: &mut Vec<Entry>, entry: Entry) {
    if entries.len() < 16 {
        entries.reserve_exact(1);
    }
    entries.push(entry);
}

/// The first error of each line. The others are mostly its echo.
fn explain_all(errors: &[ParseError], text: &str, source: u32) -> Vec<Problem> {
    let ranges = errors.iter().rev().map(|error| {
        let range = error.unexpected().or(error.context()).map_or(0..0, |span| span.start()..span.end());
        (range.start, (range, error.description()))
    });
    let mut next_line = 0;
    let firsts = BTreeMap::from_iter(ranges).into_values().filter_map(|(range, message)| {
        let line = (range.start >= next_line).then(|| line_around(text, range.start))?;
        next_line = line.end + 1;
        Some(
            Problem::new(Span::new(source, range), format!("this is not valid TOML: {message}"))
                .help(fix(message, &text[line])),
        )
    });
    firsts.collect()
}

fn fix(message: &str, line: &str) -> &'static str {
    let (key, value) = line.split_once('=').map_or((line, None), |(key, value)| (key, Some(value.trim())));
    match value {
        _ if message.contains("escape") => "use single quotes, or write each backslash twice",
        None if line.contains(": ") || line.ends_with(':') => "TOML has `key = \"value\"` where YAML has `key: value`",
        _ if key.contains('/') && !key.contains(['"', '\'']) => "put a name that contains `/` in quotes",
        Some("null") => "TOML has no null: leave the key out, or write `enabled = false`",
        Some(value) if !value.starts_with(['"', '\'', '[', '{']) => "put text in quotes, such as \"30s\"",
        _ => "check that each quote and bracket is closed, and that text is in quotes",
    }
}
