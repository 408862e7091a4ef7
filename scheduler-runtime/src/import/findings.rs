//! What the import says about each thing that it meets.

use std::fmt::{self, Display};

use indexmap::IndexSet;
use serde::Serialize;
use smol_str::SmolStr;

use crate::Error;
use crate::config::Diagnostics;
use crate::config::diagnostics::{Problem, Report, is_secret_name, line_around};
use crate::config::syntax::{MAX_FILE_BYTES, Span};

/// What became of something in the sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    /// It came over.
    Mapped,
    /// It was left out, and nothing is lost by that.
    NoMeaning,
    /// It came over, and at times behaves otherwise.
    Differs,
    /// Someone must decide or supply something.
    NeedsPerson,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mapped => "Mapped",
            Self::NoMeaning => "No meaning here",
            Self::Differs => "Will differ",
            Self::NeedsPerson => "Needs a person",
        })
    }
}

/// One line of the report. It holds no password.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What became of the thing.
    pub verdict: Verdict,
    /// The file that has it, unless it is from a database or about no one place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<SmolStr>,
    /// Its line in that file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// What there is to say, on one line.
    pub message: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            write!(f, "{file}:{line}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// A value could not be had, and the findings already say why.
pub(super) struct Reported;

pub(super) type Known<T> = Result<T, Reported>;

#[derive(Default)]
pub(super) struct Findings {
    /// The sources, the errors and the secrets.
    pub report: Report,
    said: IndexSet<(Verdict, Span, String)>,
    bytes_copied: usize,
}

impl Findings {
    pub fn mapped(&mut self, span: Span, message: impl Display) {
        self.say(Verdict::Mapped, span, message);
    }

    pub fn no_meaning(&mut self, span: Span, message: impl Display) {
        self.say(Verdict::NoMeaning, span, message);
    }

    pub fn differs(&mut self, span: Span, message: impl Display) {
        self.say(Verdict::Differs, span, message);
    }

    pub fn person(&mut self, span: Span, message: impl Display) {
        self.say(Verdict::NeedsPerson, span, message);
    }

    fn say(&mut self, verdict: Verdict, span: Span, message: impl Display) {
        self.said.insert((verdict, span, message.to_string()));
    }

    /// Gives up on one value, and leaves it to a person.
    pub fn unknown<T>(&mut self, span: Span, message: impl Display) -> Known<T> {
        self.person(span, message);
        Err(Reported)
    }

    /// Gives up on a value that the old scheduler would have refused too.
    pub fn broken<T>(&mut self, span: Span, message: impl Display, help: impl Display) -> Known<T> {
        self.error(span, message, help);
        Err(Reported)
    }

    pub fn error(&mut self, span: Span, message: impl Display, help: impl Display) {
        self.problem(Problem::new(span, message).help(help));
    }

    pub fn invalid(&mut self, span: Span, error: &Error) {
        self.problem(Problem::from_error(span, error));
    }

    pub fn problem(&mut self, problem: Problem) {
        // The line is quoted, and in XML that does not parse there is no telling which part of it is the password.
        if let Some(source) = self.report.source(problem.span).filter(|_| self.report.can_search(1000)) {
            let line = source.text[line_around(&source.text, problem.span.range().start)].trim();
            if line.starts_with('<') && line.len() < 4096 && is_secret_name(line) {
                self.report.secrets.add(line);
            }
        }
        self.report.error(problem);
    }

    /// Counts text that references, parents and variables repeat, so that a small file cannot fill the memory.
    pub fn copy(&mut self, bytes: usize, span: Span) -> Known<()> {
        let was_within = self.bytes_copied <= MAX_FILE_BYTES;
        self.bytes_copied += bytes + 16;
        if was_within && self.bytes_copied > MAX_FILE_BYTES {
            self.error(span, "the values expand to more than 64 MiB", "look for values that repeat each other");
        }
        if self.bytes_copied > MAX_FILE_BYTES { Err(Reported) } else { Ok(()) }
    }

    pub fn has_errors(&self) -> bool {
        self.report.has_errors()
    }

    pub fn needs_person(&self) -> bool {
        self.said.iter().any(|(verdict, ..)| *verdict == Verdict::NeedsPerson)
    }

    pub fn finish(self) -> Result<Vec<Finding>, Diagnostics> {
        if self.has_errors() {
            return Err(self.report.errors());
        }
        let mut said = Vec::from_iter(self.said);
        said.sort_by_key(|(verdict, span, _)| (*verdict, *span));
        // No finding quotes a password, and masking one that is a common word would give it away.
        let unmasked = Report::default();
        let finding = |(verdict, span, message): (Verdict, Span, String)| {
            let source = self.report.source(span);
            Finding {
                verdict,
                file: source.map(|source| source.name.clone()),
                line: source.map(|source| source.line_of(span.range().start).0),
                message: unmasked.presentable(&message).replace(super::output::is_unprintable, " "),
            }
        };
        Ok(said.into_iter().map(finding).collect())
    }
}

/// The first few of `names`, and how many more there are.
pub(super) fn some_of<T: Display>(names: &[T]) -> String {
    const SHOWN: usize = 8;
    let shown = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
