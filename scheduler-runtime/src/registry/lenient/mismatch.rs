use std::fmt;

use serde::de;

use crate::Error;
use crate::registry::suggest;

/// A value that does not fit its type, and where it is.
#[derive(Debug)]
pub(super) struct Mismatch {
    /// Such as `.servers[1].port`.
    path: String,
    message: String,
    help: Option<String>,
}

impl Mismatch {
    pub fn in_key(self, key: &str) -> Self {
        Self { path: format!(".{key}{}", self.path), ..self }
    }

    pub fn in_item(self, index: usize) -> Self {
        Self { path: format!("[{index}]{}", self.path), ..self }
    }

    fn unknown(what: &str, written: &str, known: &[&str]) -> Self {
        let help = suggest(written, known.iter().copied());
        Self { path: String::new(), message: format!("unknown {what} `{written}`"), help }
    }
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        // A fix can only travel through serde as part of the text, laid out as `Error` displays it.
        let text = message.to_string();
        let (message, help) = text.split_once("\n  help: ").map_or((&*text, None), |(text, help)| (text, Some(help)));
        Self { path: String::new(), message: message.to_owned(), help: help.map(str::to_owned) }
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown("property", field, expected)
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown("value", variant, expected)
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::custom(format_args!("`{field}` is given twice, in two spellings"))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.strip_prefix('.') {
            Some(path) => write!(f, "`{path}`: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Mismatch {}

impl From<Mismatch> for Error {
    fn from(mismatch: Mismatch) -> Self {
        let error = Self::invalid(&mismatch);
        match mismatch.help {
            Some(help) => error.with_help(help),
            None => error,
        }
    }
}
