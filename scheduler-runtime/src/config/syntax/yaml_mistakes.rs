//! Turns the YAML parser's errors into the mistakes that lie behind them.

use std::ops::Range;

use granit_parser::{ErrorKind, ScanError};

use super::{Span, too_deep};
use crate::config::diagnostics::{Problem, is_secret_name, line_around};

pub struct Mistake {
    pub problem: Problem,
    /// The value at fault, if the file's structure is sound without it.
    pub value: Option<Range<usize>>,
}

pub fn explain(error: &ScanError, text: &str, source: u32) -> Mistake {
    let at = text.floor_char_boundary(error.marker().byte_offset().unwrap_or(text.len()));
    let here = Span::new(source, at..text.ceil_char_boundary(at + 1));
    let line = line_around(text, at);
    let indent = text[line.clone()].len() - text[line.clone()].trim_start().len();

    if let Some(tab) = text[line.start..line.start + indent].find('\t') {
        let span = Span::new(source, line.start + tab..line.start + tab + 1);
        let problem = Problem::new(span, "YAML cannot be indented with a tab").help("indent with spaces");
        return Mistake { problem, value: None };
    }
    if let Some(value) = value_on(text, line.clone()).filter(|value| value.start <= at)
        && let Some(problem) = misquoted(error.kind(), text, line.start, value.clone(), at, source)
    {
        let written = &text[value.clone()];
        let balanced = written.matches(['[', '{']).count() == written.matches([']', '}']).count();
        return Mistake { problem, value: balanced.then_some(value) };
    }

    let above = &text[line_around(text, line.start.saturating_sub(1))];
    let (message, help) = match error.kind() {
        _ if text[line.clone()].starts_with("<<<<<<<") => ("this is a merge conflict".into(), "resolve it"),
        _ if line.start > 0
            && above.matches(['[', '{']).count() > above.matches([']', '}']).count()
            && above.contains(": ")
            && !above.trim_end().ends_with(['[', '{', ',']) =>
        {
            ("the line above leaves a bracket open".into(), "close it")
        }
        ErrorKind::RecursionLimitExceeded => return Mistake { problem: too_deep(here), value: None },
        ErrorKind::UnknownAnchor => (
            "this alias names no anchor".into(),
            "mark a value above with `&name`, or put text that begins with `*` in quotes",
        ),
        ErrorKind::UnclosedQuotedScalar => ("this quote is never closed".into(), "add the closing quote"),
        ErrorKind::UnclosedFlowCollection { open } => {
            (format!("this `{open}` is never closed"), "add the closing bracket")
        }
        ErrorKind::InvalidQuotedScalarIndent
        | ErrorKind::InvalidTrailingDoubleQuotedScalar
        | ErrorKind::InvalidTrailingSingleQuotedScalar => {
            ("quoted text does not end where it should".into(), "look for a quote left open, here or on a line above")
        }
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => (
            "a key cannot start here".into(),
            "line it up with the keys beside it, and check that the line above has a space after its colon",
        ),
        ErrorKind::SimpleKeyExpected => ("expected `key: value`".into(), "put a colon and a space after the key"),
        ErrorKind::ExpectedBlockMappingKey | ErrorKind::ExpectedBlockSequenceEntry | ErrorKind::InvalidIndentation => {
            ("this does not line up with anything above it".into(), "indent it exactly as far as the keys beside it")
        }
        ErrorKind::ExpectedFlowMappingSeparator | ErrorKind::ExpectedFlowSequenceSeparator => (
            "expected a comma or a closing bracket".into(),
            "look for a bracket left open, and put text that contains brackets in quotes",
        ),
        other => (format!("this is not valid YAML: {other}"), "check the indentation, and put unusual text in quotes"),
    };
    Mistake { problem: Problem::new(here, message).help(help), value: None }
}

/// What follows `key: ` or `- ` on a line, up to its comment.
fn value_on(text: &str, line: Range<usize>) -> Option<Range<usize>> {
    let written = &text[line.clone()];
    let rest = written.trim_start().strip_prefix("- ").or_else(|| Some(written.split_once(": ")?.1))?.trim_start();
    let start = line.end - rest.len();
    let value = if rest.starts_with(['"', '\'', '[', '{']) { rest } else { rest.split(" #").next()? };
    Some(start..start + value.trim_end().len()).filter(|value| !value.is_empty())
}

/// The problem with a value that needs quotes, or other ones.
fn misquoted(
    kind: &ErrorKind,
    text: &str,
    line: usize,
    value: Range<usize>,
    at: usize,
    source: u32,
) -> Option<Problem> {
    let written = &text[value.clone()];
    let first = written.chars().next()?;
    let is_alias = first == '*' && written[1..].starts_with(char::is_alphabetic) && !written.contains(' ');
    let message = match (first, kind) {
        _ if is_alias => return None,
        ('*', _) => "a value that begins with `*` is a YAML alias".into(),
        ('@' | '`' | '%' | '-' | '?' | ',' | '&' | '|' | '>', _) => format!("a YAML value cannot begin with `{first}`"),
        ('"', ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape) => {
            let problem = Problem::new(Span::new(source, value), "in double quotes, a backslash begins an escape");
            return Some(problem.help("use single quotes, or write each backslash twice"));
        }
        ('"' | '\'', ErrorKind::InvalidTrailingDoubleQuotedScalar | ErrorKind::InvalidTrailingSingleQuotedScalar) => {
            "text follows the closing quote".into()
        }
        ('[' | '{', _)
            if !written.ends_with([']', '}', ',']) && text[value.start..at].trim_end().ends_with([']', '}']) =>
        {
            format!("a value that begins with `{first}` ends at its closing bracket")
        }
        ('[' | '{', _) => {
            let (start, message) = if text[at..].starts_with(['*', '@']) {
                (at, "a YAML value cannot begin with `*` or `@`")
            } else {
                let placeholder = written.match_indices("${").find(|(index, _)| value.start + index + 2 >= at)?.0;
                (value.start + placeholder, "inside brackets, YAML reads the `{` of a placeholder as a map")
            };
            return Some(Problem::new(Span::new(source, start..start + 1), message).help("put the value in quotes"));
        }
        ('"' | '\'', _) => return None,
        (_, ErrorKind::MappingValueNotAllowed) => "a colon and a space in a value begin another YAML key".into(),
        _ => return None,
    };
    let help = if written.len() > 100 || is_secret_name(&text[line..value.end]) {
        "put the value in quotes".into()
    } else if written.contains(['"', '\\']) {
        format!("put it in quotes: '{}'", written.replace('\'', "''"))
    } else {
        format!("put it in quotes: \"{written}\"")
    };
    Some(Problem::new(Span::new(source, value), message).help(help))
}
