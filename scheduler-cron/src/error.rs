//! What is wrong with a cron expression, and the wording that all of this crate's errors share.

use std::fmt;
use std::ops::Range;

/// A cause and its likely fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Box<Self> {
        Box::new(Self { message: message.into(), help: Some(help.into()) })
    }

    pub fn at(self: Box<Self>, span: Range<usize>) -> CronError {
        CronError { problem: self, span }
    }
}

/// Gives an error with a `problem` field its accessors, `Display` and `Error`.
macro_rules! explains_problem {
    ($error:ty) => {
        impl $error {
            /// What is wrong.
            pub fn message(&self) -> &str {
                &self.problem.message
            }

            /// The likely fix.
            pub fn help(&self) -> Option<&str> {
                self.problem.help.as_deref()
            }
        }

        impl std::fmt::Display for $error {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.message())?;
                self.help().map_or(Ok(()), |help| write!(f, "; {help}"))
            }
        }

        impl std::error::Error for $error {}
    };
}
pub(crate) use explains_problem;

/// Why a cron expression was refused. `Display` gives the message and the help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CronError {
    pub(crate) problem: Box<Problem>,
    pub(crate) span: Range<usize>,
}

explains_problem!(CronError);

impl CronError {
    /// The bytes of the offending field within the expression, or of the whole when no one field is at fault.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

/// A user's text inside a message: in backticks, cut short, and with what cannot be seen spelt out.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut characters = self.0.chars();
        f.write_str("`")?;
        for character in characters.by_ref().take(60) {
            match character {
                ' '..='~' => write!(f, "{character}")?,
                _ => write!(f, "{}", character.escape_debug())?,
            }
        }
        f.write_str(if characters.next().is_some() { "…`" } else { "`" })
    }
}
