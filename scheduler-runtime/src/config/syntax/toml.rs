//! TOML, from the parser's spanned tables.

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_parser::lexer::TokenKind;

use super::{Budget, Entry, MAX_DEPTH, Node, Span, Style, Value, too_deep};
use crate::config::diagnostics::{Problem, line_around};

/// The parser holds every token in memory before it builds anything.
const MAX_TOKENS: usize = 6_000_000;

/// The tree, unless the text has errors. A file with no keys is a blank scalar.
pub fn parse(text: &str, source: u32, budget: &mut Budget, problems: &mut Vec<Problem>) -> Option<Node> {
    check_size(text, source).map_err(|problem| problems.push(problem)).ok()?;
    let (table, mut errors) = DeTable::parse_recoverable(text);
    if !errors.is_empty() {
        // What follows a line's first error is mostly its echo.
        errors.sort_by_key(|error| error.span().map(|range| range.start));
        let mut next_line = 0;
        for error in errors {
            let range = error.span().unwrap_or_default();
            if range.start >= next_line {
                let line = line_around(text, range.start);
                next_line = line.end + 1;
                problems.push(explain(error.message(), &text[line], Span::new(source, range)));
            }
        }
        return None;
    }
    let range = table.span();
    let table = table.into_inner();
    if table.is_empty() {
        return Some(Node::scalar(Span::new(source, 0..0), "", Style::Plain));
    }
    let root = Spanned::new(range, DeValue::Table(table));
    convert(root, source, 0, budget).map_err(|problem| problems.push(problem)).ok()
}

fn check_size(text: &str, source: u32) -> Result<(), Problem> {
    let (mut depth, mut dots) = (0_usize, 0);
    for (count, token) in toml_parser::Source::new(text).lex().enumerate() {
        match token.kind() {
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => depth += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth = depth.saturating_sub(1),
            TokenKind::Dot => dots += 1,
            TokenKind::Newline | TokenKind::Comma | TokenKind::Equals => dots = 0,
            _ => {}
        }
        let span = Span::new(source, token.span().start()..token.span().end());
        if depth.max(dots) > MAX_DEPTH {
            return Err(too_deep(span));
        }
        if count > MAX_TOKENS {
            let problem = Problem::new(span, format!("the file has more than {MAX_TOKENS} TOML tokens"));
            return Err(problem.help("split it, and list the parts under `imports`"));
        }
    }
    Ok(())
}

fn convert(value: Spanned<DeValue<'_>>, source: u32, depth: usize, budget: &mut Budget) -> Result<Node, Problem> {
    let span = Span::new(source, value.span());
    let value = value.into_inner();
    budget.spend(value.as_str().map_or(1, Budget::weight), span)?;
    let value = match value {
        DeValue::Array(_) | DeValue::Table(_) if depth >= MAX_DEPTH => return Err(too_deep(span)),
        DeValue::String(text) => Value::Scalar(text.into(), Style::Text),
        DeValue::Integer(number) => match i128::from_str_radix(number.as_str(), number.radix()) {
            Ok(number) => Value::Scalar(number.to_string().into(), Style::Typed),
            Err(_) => return Err(Problem::new(span, "this number is too large").help("put it in quotes")),
        },
        DeValue::Float(number) => Value::Scalar(number.as_str().trim_start_matches('+').into(), Style::Typed),
        DeValue::Boolean(flag) => Value::Scalar(flag.to_string().into(), Style::Typed),
        DeValue::Datetime(time) => Value::Scalar(time.to_string().into(), Style::Text),
        DeValue::Array(items) => Value::List(
            items.into_iter().map(|item| convert(item, source, depth + 1, budget)).collect::<Result<_, _>>()?,
        ),
        DeValue::Table(table) => {
            let mut entries = Vec::with_capacity(table.len());
            for (key, value) in table {
                let span = Span::new(source, key.span());
                entries.push(Entry::new(key.into_inner(), span, convert(value, source, depth + 1, budget)?));
            }
            Value::Map(entries)
        }
    };
    Ok(Node { span, value })
}

fn explain(message: &str, line: &str, span: Span) -> Problem {
    let (key, value) = line.split_once('=').map_or((line, None), |(key, value)| (key, Some(value.trim())));
    let help = match value {
        _ if message.contains("duplicate") => "remove one of the two, or merge them",
        _ if message.contains("escape") => "use single quotes, or write each backslash twice",
        None if line.contains(": ") || line.ends_with(':') => "TOML has `key = \"value\"` where YAML has `key: value`",
        _ if key.contains('/') && !key.contains(['"', '\'']) => "put a name that contains `/` in quotes",
        Some("null") => "TOML has no null: leave the key out, or write `enabled = false`",
        Some(value) if !value.starts_with(['"', '\'', '[', '{']) => "put text in quotes, such as \"30s\"",
        _ => "check that each quote and bracket is closed, and that text is in quotes",
    };
    Problem::new(span, format!("this is not valid TOML: {message}")).help(help)
}
