//! Splitting an expression into fields, and deciding whose rules they follow.

use std::ops::Range;

use super::values::Reader;
use crate::error::{Problem, Quoted};
use crate::field::Field;
use crate::{CronError, Dialect, nearest};

const SHORTHANDS: [(&str, &str); 7] = [
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
    ("@monthly", "0 0 1 * *"),
    ("@weekly", "0 0 * * SUN"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@hourly", "0 * * * *"),
];

/// The rules that an expression's fields are read by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Quartz,
    Spring,
    Unix,
    /// Six or seven fields with no `?` and no dialect: Quartz's rules, less what Spring would read differently.
    Shared,
}

impl Syntax {
    #[inline]
    pub fn counts_like_quartz(self) -> bool {
        matches!(self, Self::Quartz | Self::Shared)
    }
}

/// The text of one field, and the byte at which it starts.
#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    start: usize,
}

impl Word<'_> {
    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// All seven fields, with those that were left out filled in.
pub(crate) struct Layout<'a> {
    pub syntax: Syntax,
    /// The day of the week had a `+` before it.
    pub requires_both_days: bool,
    words: [Word<'a>; 7],
}

impl<'a> Layout<'a> {
    /// `None` for `-`, the disabled expression.
    #[inline]
    pub fn of(text: &'a str, dialect: Option<Dialect>) -> Result<Option<Self>, CronError> {
        let mut words = [Word { text: "*", start: 0 }; 7];
        let mut count = 0;
        for word in split(text) {
            let Some(slot) = words.get_mut(count) else {
                return Err(wrong_count(text, dialect).at(word.start..text.trim_ascii_end().len()));
            };
            (*slot, count) = (word, count + 1);
        }
        let first = words[0];
        if first.text.starts_with('@') && count < 5 {
            return Self::of(expand(text.trim_ascii()).map_err(|problem| problem.at(first.span()))?, None);
        }
        let question_mark = || words.iter().find(|word| word.text.contains('?'));
        let syntax = match (dialect, count) {
            (_, 1) if first.text == "-" => return Ok(None),
            (None | Some(Dialect::Unix), 5) => match question_mark() {
                None => Syntax::Unix,
                Some(word) => return Err(question_mark_among_five(text, dialect).at(word.span())),
            },
            (None, 6 | 7) if words[3].text != "?" && words[5].text != "?" => Syntax::Shared,
            (None | Some(Dialect::Quartz), 6 | 7) => Syntax::Quartz,
            (Some(Dialect::Spring), 6) => Syntax::Spring,
            _ => return Err(wrong_count(text, dialect).at(0..text.len())),
        };
        if syntax == Syntax::Unix {
            words.rotate_right(1);
            words[0].text = "0";
        }
        let after_plus = words[5].text.strip_prefix('+').filter(|rest| syntax == Syntax::Shared && *rest != "?");
        if let Some(text) = after_plus {
            words[5] = Word { text, start: words[5].start + 1 };
        }
        Ok(Some(Self { syntax, requires_both_days: after_plus.is_some(), words }))
    }

    #[inline]
    pub fn word(&self, field: Field) -> Word<'a> {
        self.words[field as usize]
    }

    /// Reads one field, pointing any problem at it.
    #[inline(always)]
    pub(super) fn read<T>(
        &self,
        field: Field,
        read: impl FnOnce(Reader<'a>) -> Result<T, Box<Problem>>,
    ) -> Result<T, CronError> {
        let word = self.word(field);
        read(Reader { field, syntax: self.syntax, text: word.text }).map_err(|problem| problem.at(word.span()))
    }

    /// The expression with some fields replaced.
    pub fn with(&self, changes: &[(Field, &str)]) -> String {
        let mut texts: [&str; 7] = self.words.map(|word| word.text);
        let weekday = format!("{}{}", if self.requires_both_days { "+" } else { "" }, texts[5]);
        texts[5] = &weekday;
        for &(field, text) in changes {
            texts[field as usize] = text;
        }
        texts[usize::from(self.syntax == Syntax::Unix)..if texts[6] == "*" { 6 } else { 7 }].join(" ")
    }

    pub fn with_days(&self, day: &str, weekday: &str) -> String {
        self.with(&[(Field::Day, day), (Field::Weekday, weekday)])
    }
}

#[inline]
fn split(text: &str) -> impl Iterator<Item = Word<'_>> {
    text.split_ascii_whitespace().map(|word| Word { text: word, start: word.as_ptr().addr() - text.as_ptr().addr() })
}

fn expand(shorthand: &str) -> Result<&'static str, Box<Problem>> {
    if let Some((_, fields)) = SHORTHANDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(shorthand)) {
        return Ok(fields);
    }
    let lower = shorthand.to_ascii_lowercase();
    let help = if lower == "@reboot" {
        "to run at each start, use `at: startup` in place of `cron`".to_owned()
    } else if let Some(interval) = lower.strip_prefix("@every ") {
        format!("use `fixedRate` with {} in place of `cron`", Quoted(interval.trim()))
    } else if let Some(name) = nearest(&lower, SHORTHANDS.map(|(name, _)| name)) {
        format!("did you mean `{name}`?")
    } else {
        "the shorthands are `@hourly`, `@daily`, `@weekly`, `@monthly` and `@yearly`, with nothing after them"
            .to_owned()
    };
    Err(Problem::new(format!("{} is not a cron shorthand", Quoted(shorthand)), help))
}

#[cold]
fn wrong_count(text: &str, dialect: Option<Dialect>) -> Box<Problem> {
    const SIX: &str = "second, minute, hour, day of month, month and day of week";
    let (kind, expected, help) = match dialect {
        None => ("a", "5, 6 or 7", format!("the fields are {SIX}, as in `0 30 9 ? * MON-FRI`")),
        Some(Dialect::Quartz) => ("a Quartz", "6 or 7", format!("the fields are {SIX}, then an optional year")),
        Some(Dialect::Spring) => ("a Spring", "6", format!("the fields are {SIX}")),
        Some(Dialect::Unix) => {
            ("a Unix", "5", "the fields are minute, hour, day of month, month and day of week".to_owned())
        }
    };
    Problem::new(format!("{kind} cron expression has {expected} fields, but this has {}", split(text).count()), help)
}

#[cold]
fn question_mark_among_five(text: &str, dialect: Option<Dialect>) -> Box<Problem> {
    let text = text.trim_ascii();
    let unix = text.replace('?', "*");
    match dialect {
        Some(_) => Problem::new("Unix cron has no `?`", format!("write `{unix}`")),
        None => Problem::new(
            "`?` belongs to Quartz's six fields, but this has five",
            format!("a field is missing: if it is the seconds, write `0 {text}`"),
        ),
    }
}
