//! Results on standard output: buffered, aligned, coloured only on a terminal, and safe to show there.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::Value;
use tabwriter::TabWriter;

use crate::{Error, Result, Secrets};

pub(super) const PLAIN: Style = Style::new();
pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default();
pub(super) const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default();

/// The most characters in a cell of free text, so that one long line does not widen every row.
const WIDEST_CELL: usize = 100;

/// Some text and how it should look.
pub(super) type Cell = (Style, String);

pub(super) struct Output {
    pub(super) is_json: bool,
    color: bool,
    secrets: Secrets,
    stdout: BufWriter<Stdout>,
    /// The first write that failed. None is tried after it.
    failure: Option<io::Error>,
}

impl Output {
    pub(super) fn new(is_json: bool) -> Self {
        let (color, stdout) = (wants_color(&io::stdout()), BufWriter::with_capacity(64 << 10, io::stdout()));
        Self { is_json, color, secrets: Secrets::default(), stdout, failure: None }
    }

    pub(super) fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    fn write(&mut self, write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = write(&mut self.stdout).err();
        }
    }

    fn verbatim(&mut self, text: &str) {
        self.write(|stdout| stdout.write_all(text.as_bytes()));
    }

    /// Writes one line, which may hold users' text.
    pub(super) fn line(&mut self, style: Style, text: impl Display) {
        let line = paint(self.color, style, &text.to_string()) + "\n";
        self.verbatim(&line);
    }

    /// Writes what a job wrote or what is said about one, keeping its lines.
    pub(super) fn paragraph(&mut self, text: &str) {
        self.verbatim(&whole_lines(&self.mask(text)));
    }

    pub(super) fn json(&mut self, value: &impl Serialize) {
        self.write(|stdout| Ok(serde_json::to_writer_pretty(stdout, value)?));
        self.verbatim("\n");
    }

    /// Writes one item of a JSON array that may be too long to hold.
    pub(super) fn array_item(&mut self, index: usize, item: &impl Serialize) {
        self.verbatim(if index == 0 { "[\n  " } else { ",\n  " });
        self.write(|stdout| Ok(serde_json::to_writer(stdout, item)?));
    }

    pub(super) fn end_array(&mut self, length: usize) {
        self.verbatim(if length == 0 { "[]\n" } else { "\n]\n" });
    }

    /// Writes text for another program to run. Under `--json` it is a string in an object.
    pub(super) fn script(&mut self, script: &str) {
        if self.is_json { self.json(&serde_json::json!({ "script": script })) } else { self.verbatim(script) }
    }

    /// Writes `value` under `--json`, and otherwise `text`.
    pub(super) fn result(&mut self, value: &impl Serialize, text: impl Display) {
        if self.is_json { self.json(value) } else { self.line(PLAIN, text) }
    }

    /// Writes aligned columns, under `headings` if there are any.
    pub(super) fn table<const N: usize>(
        &mut self,
        headings: Option<[&str; N]>,
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) {
        let color = self.color;
        let headings = headings.map(|headings| headings.map(|heading| (STRONG, heading.to_owned())));
        self.write(|stdout| {
            let mut table = TabWriter::new(stdout).ansi(color).minwidth(0).padding(2);
            for row in headings.into_iter().chain(rows) {
                writeln!(table, "{}", row.map(|(style, text)| paint(color, style, &text)).join("\t"))?;
            }
            table.flush()
        });
    }

    /// Free text, such as a command or an error. Keys and times are not masked: a program may have to read them.
    pub(super) fn mask(&self, text: &str) -> String {
        self.secrets.mask(text).into_owned()
    }

    pub(super) fn flush(&mut self) {
        self.write(Write::flush);
    }

    /// Flushes. A reader that has gone, as `head` does, is no failure.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.flush();
        match self.failure.take().filter(|failure| failure.kind() != io::ErrorKind::BrokenPipe) {
            Some(failure) => Err(Error::invalid("cannot write to standard output").with_cause(failure)),
            None => Ok(()),
        }
    }
}

pub(super) fn wants_color(stream: &impl RawStream) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never
}

fn paint(color: bool, style: Style, text: &str) -> String {
    let text = neutralise(text, &[]);
    if color { format!("{style}{text}{style:#}") } else { text.into_owned() }
}

/// Spells out the characters that would steer a terminal or reorder a line, apart from those `kept`.
pub(super) fn neutralise<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    let steers = |c: char| {
        (c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')) && !kept.contains(&c)
    };
    if !text.contains(steers) {
        return text.into();
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Lines of users' text, safe to show, and with a line break at the end.
pub(super) fn whole_lines(text: &str) -> String {
    text.lines().map(|line| neutralise(line, &['\t']).into_owned() + "\n").collect()
}

/// The beginning of `text`, short enough for a table.
pub(super) fn clipped(text: &str) -> String {
    match text.char_indices().nth(WIDEST_CELL) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Masks each string within `value`, so that it stays valid JSON.
pub(super) fn mask_strings(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::String(text) => *text = secrets.mask(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(item, secrets)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask_strings(field, secrets)),
        _ => {}
    }
}
