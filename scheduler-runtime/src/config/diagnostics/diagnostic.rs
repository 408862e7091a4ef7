//! Diagnostics as callers get them, and their rendering.

use std::fmt;
use std::ops::{Deref, Range};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;
use smol_str::SmolStr;

use crate::Error;

/// A place in a file. It displays as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The file as it was named, a source file for an annotation, or `--set` for an override.
    pub file: SmolStr,
    /// The line, from 1.
    pub line: u32,
    /// The character in the line, from 1.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Whether a [`Diagnostic`] stops the configuration from being used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Note,
}

/// One error or note. Secrets are already masked in all of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it is an error.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where, unless it is about no one place.
    #[serde(flatten)]
    pub location: Option<Location>,
    #[serde(flatten)]
    pub(super) excerpt: Option<Excerpt>,
    /// The likely fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

/// A source line, and the bytes of it to underline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(super) struct Excerpt {
    #[serde(rename = "sourceLine")]
    pub line: String,
    #[serde(skip)]
    pub underline: Range<usize>,
}

impl Diagnostic {
    /// The same, as a note that stops nothing.
    #[must_use]
    pub fn into_note(self) -> Self {
        Self { severity: Severity::Note, ..self }
    }

    /// As rustc would print it, with or without a terminal's colours.
    pub fn render(&self, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Note => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if let Some(Location { file, line, column }) = &self.location {
            let line = *line as usize;
            group = match &self.excerpt {
                Some(excerpt) => group.element(
                    Snippet::source(&excerpt.line)
                        .path(file.as_str())
                        .line_start(line)
                        .annotation(AnnotationKind::Primary.span(excerpt.underline.clone())),
                ),
                None => group.element(Origin::path(file.as_str()).line(line).char_column(*column as usize)),
            };
        }
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let rendered = if color { Renderer::styled() } else { Renderer::plain() }.render(&[group]);
        match (&self.location, &self.excerpt) {
            // The renderer counts the column in the excerpt, which masking or clipping may have shifted.
            (Some(location), Some(Excerpt { line, underline })) => {
                let column = line[..underline.start].chars().count() as u32 + 1;
                rendered.replacen(&Location { column, ..location.clone() }.to_string(), &location.to_string(), 1)
            }
            _ => rendered,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// Errors or notes, in the order of the files. It is a slice of [`Diagnostic`], and serializes as an array.
#[derive(Clone, Default, PartialEq, Eq, Serialize)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// As rustc would print them, with or without a terminal's colours.
    pub fn render(&self, color: bool) -> String {
        self.iter().map(|diagnostic| diagnostic.render(color)).collect::<Vec<_>>().join("\n\n")
    }
}

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(diagnostics.into_iter().collect())
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        self.0.extend(diagnostics);
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}

impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Self {
        Error::invalid("the configuration is not valid").with_cause(diagnostics)
    }
}
