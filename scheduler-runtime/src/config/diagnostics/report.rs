//! Collects what each step of a load finds.

use std::collections::HashSet;
use std::fmt::Display;

use super::{Diagnostic, Diagnostics, Location, Severity, Source};
use crate::config::syntax::Span;
use crate::{Error, Secrets};

/// Beyond this many, errors and notes are left out.
const MAX_KEPT: usize = 1000;
/// The most characters of a message, which may quote a value of any size.
const MAX_MESSAGE: usize = 600;

/// A diagnostic before its line has been looked up and its secrets masked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    pub fn new(span: Span, message: impl Display) -> Self {
        Self { span, message: message.to_string(), help: None }
    }

    pub fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    pub fn from_error(span: Span, error: &Error) -> Self {
        let message = match error.cause() {
            Some(cause) => format!("{}: {cause}", error.message()),
            None => error.message().to_owned(),
        };
        Self { span, message, help: error.help().map(str::to_owned) }
    }
}

/// Problems without repeats, which an alias would otherwise make.
#[derive(Default)]
struct Findings {
    kept: HashSet<Problem>,
    overflows: bool,
}

impl Findings {
    fn add(&mut self, problem: Problem) {
        if self.kept.len() < MAX_KEPT {
            self.kept.insert(problem);
        } else if !self.kept.contains(&problem) {
            self.overflows = true;
        }
    }

    fn in_order(&self) -> Vec<&Problem> {
        let mut problems: Vec<_> = self.kept.iter().collect();
        problems.sort_by_key(|problem| (problem.span, &problem.message));
        problems
    }
}

#[derive(Default)]
pub struct Report {
    sources: Vec<Source>,
    errors: Findings,
    notes: Findings,
    pub secrets: Secrets,
    /// Whether a file could not be read, so that what seems to be missing may be in it.
    pub is_partial: bool,
}

impl Report {
    /// The number that the next source will get.
    pub fn next_source(&self) -> u32 {
        self.sources.len() as u32
    }

    /// Keeps `source`, and gives the span of all of it.
    pub fn add_source(&mut self, source: Source) -> Span {
        let span = Span::new(self.next_source(), 0..source.text.len());
        self.sources.push(source);
        span
    }

    pub fn source(&self, span: Span) -> Option<&Source> {
        self.sources.get(span.source as usize)
    }

    pub fn locate(&self, span: Span) -> Option<Location> {
        self.source(span).map(|source| source.locate(span.range().start))
    }

    /// `span`, for a message about another place.
    pub fn mention(&self, span: Span) -> String {
        let location = if self.errors.kept.len() < MAX_KEPT { self.locate(span) } else { None };
        location.map_or_else(|| "another place".into(), |location| location.to_string())
    }

    pub fn error(&mut self, problem: Problem) {
        self.errors.add(problem);
    }

    pub fn note(&mut self, problem: Problem) {
        self.notes.add(problem);
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.kept.is_empty()
    }

    /// Whether more errors would not be shown, so that looking for them is a waste.
    pub fn is_full(&self) -> bool {
        self.errors.overflows
    }

    /// Whether a search of so many names for a likely fix is still worth its time. Only the first errors get one.
    pub fn can_search(&self, names: usize) -> bool {
        !self.is_full() && self.errors.kept.len() * names < 500_000 && !(self.is_partial && names > 100)
    }

    /// The candidate that `word` is a slip for.
    pub fn suggest<'a>(&self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let candidates = candidates.into_iter();
        self.can_search(candidates.size_hint().0).then(|| scheduler_cron::nearest(word, candidates))?
    }

    pub fn error_problems(&self) -> Vec<&Problem> {
        self.errors.in_order()
    }

    pub fn errors(&self) -> Diagnostics {
        self.finish(&self.errors, Severity::Error, "errors")
    }

    pub fn notes(&self) -> Diagnostics {
        self.finish(&self.notes, Severity::Note, "notes")
    }

    fn finish(&self, findings: &Findings, severity: Severity, what: &str) -> Diagnostics {
        let rest = findings
            .overflows
            .then(|| Problem::new(Span::NOWHERE, format!("only {MAX_KEPT} {what} are shown, and there are more")));
        findings.in_order().into_iter().chain(&rest).map(|problem| self.diagnose(problem, severity)).collect()
    }

    pub fn diagnose(&self, problem: &Problem, severity: Severity) -> Diagnostic {
        let excerpt = self.source(problem.span).and_then(|source| source.excerpt(problem.span.range(), &self.secrets));
        let pasted =
            excerpt.as_ref().filter(|_| severity == Severity::Error).and_then(|excerpt| pasted_text(&excerpt.line));
        let fixes: Vec<_> = problem.help.as_deref().into_iter().chain(pasted).collect();
        Diagnostic {
            severity,
            message: self.presentable(&problem.message),
            location: self.locate(problem.span),
            excerpt,
            help: (!fixes.is_empty()).then(|| self.presentable(&fixes.join("\n"))),
        }
    }

    /// `text` with its secrets masked, and its middle left out if it is long.
    pub fn presentable(&self, text: &str) -> String {
        let text = self.secrets.mask(text);
        if text.len() <= MAX_MESSAGE {
            return text.into_owned();
        }
        let (head, tail) = (MAX_MESSAGE / 2, text.len() - MAX_MESSAGE / 2);
        format!("{}…{}", &text[..text.floor_char_boundary(head)], &text[text.ceil_char_boundary(tail)..])
    }
}

/// What text from a web page or a word processor brings along, and the eye passes over.
fn pasted_text(line: &str) -> Option<&'static str> {
    if line.contains(['\u{a0}', '\u{202f}', '\u{3000}', '\u{200b}', '\u{feff}']) {
        Some("this line holds a no-break or invisible space: type its spaces again")
    } else if line.contains(['“', '”', '‘', '’']) {
        Some("this line holds curly quotes, which quote nothing: type straight ones")
    } else {
        line.starts_with("```").then_some("this line is a Markdown fence: remove it")
    }
}
