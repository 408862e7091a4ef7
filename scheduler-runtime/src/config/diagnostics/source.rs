//! The texts that spans point into.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use smol_str::SmolStr;

use super::Location;
use super::diagnostic::Excerpt;
use super::redact::secret_values;
use crate::Secrets;
use crate::secrets::MASK;

/// How many bytes of a line are quoted on either side of an error's start.
const CONTEXT: usize = 240;

/// A file, an annotation or an override.
pub struct Source {
    pub name: SmolStr,
    /// What the relative paths in it start from. Without one, they are left as they are.
    pub folder: Option<PathBuf>,
    pub text: String,
    /// The line and column of an annotation, whose text is not at hand.
    pub attribute: Option<(u32, u32)>,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    pub fn new(name: impl Into<SmolStr>, text: String, folder: Option<PathBuf>) -> Self {
        Self { name: name.into(), folder, text, attribute: None, line_starts: OnceLock::new() }
    }

    pub fn attribute(file: &str, line: u32, column: u32) -> Self {
        Self { attribute: Some((line, column)), ..Self::new(file, String::new(), None) }
    }

    pub fn locate(&self, offset: usize) -> Location {
        let (line, column) = self.attribute.unwrap_or_else(|| {
            let offset = self.text.floor_char_boundary(offset);
            let (line, start) = self.line_of(offset);
            (line, self.text[start..offset].chars().count() as u32 + 1)
        });
        Location { file: self.name.clone(), line, column }
    }

    /// The number of the line that holds the byte `offset`, and where that line starts.
    pub fn line_of(&self, offset: usize) -> (u32, usize) {
        let starts =
            self.line_starts.get_or_init(|| self.text.match_indices('\n').map(|(at, _)| at as u32 + 1).collect());
        let above = starts.partition_point(|&start| start as usize <= offset);
        (above as u32 + 1, starts[..above].last().map_or(0, |&start| start as usize))
    }

    /// The first line of `range`, fit to be shown.
    pub(super) fn excerpt(&self, range: Range<usize>, secrets: &Secrets) -> Option<Excerpt> {
        let text = &self.text;
        let start = text.floor_char_boundary(range.start);
        // Secrets are sought well beyond what is shown, so that clipping leaves no half of one.
        let sought = window(text, start, 32 * CONTEXT);
        let shown = window(text, start, CONTEXT);
        let mut hidden = secrets.find(&text[sought.clone()]);
        hidden.extend(secret_values(&text[sought.clone()]));
        let mut is_hidden = vec![false; sought.len()];
        hidden.into_iter().for_each(|range| is_hidden[range].fill(true));

        let (mut line, mut underline, mut masking) = (String::new(), None::<Range<usize>>, false);
        for (at, character) in text[shown.clone()].char_indices().map(|(at, character)| (shown.start + at, character)) {
            let was_masking = std::mem::replace(&mut masking, is_hidden[at - sought.start]);
            match (masking, was_masking) {
                (true, true) => {}
                (true, false) => line.push_str(MASK),
                (false, _) => line.push(character),
            }
            if at == start || (start..range.end).contains(&at) {
                let width = if masking { MASK.len() } else { character.len_utf8() };
                underline.get_or_insert(line.len() - width..0).end = line.len();
            }
        }
        let underline = underline.unwrap_or(line.len()..line.len());
        (!line.is_empty()).then_some(Excerpt { line, underline })
    }
}

/// The line that holds the byte `at`, without its end.
pub fn line_around(text: &str, at: usize) -> Range<usize> {
    window(text, text.floor_char_boundary(at), text.len())
}

/// As much of that line as lies within `reach` bytes of `at`.
fn window(text: &str, at: usize, reach: usize) -> Range<usize> {
    let (from, to) = (text.floor_char_boundary(at.saturating_sub(reach)), text.ceil_char_boundary(at + reach));
    text[from..at].rfind('\n').map_or(from, |end| from + end + 1)..text[at..to].find('\n').map_or(to, |end| at + end)
}
