//! What all fields share: lists of values, ranges and steps.

use super::Syntax;
use crate::error::{Problem, Quoted};
use crate::field::Field;
use crate::nearest;

pub(super) type Read<T> = Result<T, Box<Problem>>;

/// Reads the text of one field.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub field: Field,
    pub syntax: Syntax,
    pub text: &'a str,
}

impl<'a> Reader<'a> {
    /// A field of at most 64 values and no special items.
    #[inline(always)]
    pub fn bits(self) -> Read<u64> {
        let (min, max) = self.field.limits();
        if self.text == "*" {
            return Ok((1 << (max - min + 1)) - 1);
        }
        if let Some(value) = number(self.text).filter(|value| (min..=max).contains(value)) {
            return Ok(1 << (value - min));
        }
        let mut bits = 0;
        self.items(|item| self.range(item, |value| bits |= 1 << (value - min)))?;
        Ok(bits)
    }

    #[inline]
    pub fn items(self, mut read: impl FnMut(&'a str) -> Read<()>) -> Read<()> {
        let mut rest = Some(self.text);
        while let Some(list) = rest {
            let item;
            (item, rest) = cut(list, b',');
            if item.is_empty() {
                return Err(self.refuse(self.text, "has an empty list item", "remove the extra comma"));
            }
            read(item)?;
        }
        Ok(())
    }

    /// Hands `insert` each value of `*`, `a` or `a-b`, with or without a `/step`.
    #[inline]
    pub fn range(self, item: &str, mut insert: impl FnMut(u32)) -> Read<()> {
        let (min, max) = self.limits();
        let (values, step) = cut(item, b'/');
        let (first, last) = match cut(values, b'-') {
            // Spring's week runs from Monday, though it also takes 0 for Sunday.
            ("*", None) if self.field == Field::Weekday && self.syntax == Syntax::Spring => (1, max),
            ("*", None) => (min, max),
            ("", None) if self.syntax.counts_like_quartz() => (min, max),
            (only, None) => {
                let value = self.value(only, item)?;
                (value, if step.is_some() { max } else { value })
            }
            (first, Some(last)) => self.ends(first, last, item)?,
        };
        let step = step.map_or(Ok(1), |step| self.step(step, item))?;
        let count = max - min + 1;
        let (mut value, end) = (first, if last < first { last + count } else { last });
        while value <= end {
            insert(if value > max { value - count } else { value });
            value = value.saturating_add(step);
        }
        Ok(())
    }

    /// One number or name. `item` is the list item that it is part of.
    #[inline]
    pub fn value(self, text: &str, item: &str) -> Read<u32> {
        let (min, max) = self.limits();
        match number(text) {
            Some(value) if (min..=max).contains(&value) => Ok(value),
            Some(_) => Err(self.refuse(text, "is out of range", self.allowed())),
            None => self.named(text).ok_or_else(|| self.unreadable(text, item)),
        }
    }

    #[inline]
    fn limits(self) -> (u32, u32) {
        if self.field == Field::Weekday && !self.syntax.counts_like_quartz() { (0, 7) } else { self.field.limits() }
    }

    fn named(self, text: &str) -> Option<u32> {
        let is_it = |name: &&str| if text.len() == 3 { &name[..3] } else { name }.eq_ignore_ascii_case(text);
        let index = self.field.names().iter().position(is_it)? as u32;
        Some(match (self.field, self.syntax) {
            (Field::Weekday, Syntax::Spring) if index == 0 => 7,
            (Field::Weekday, Syntax::Spring | Syntax::Unix) => index,
            _ => index + 1,
        })
    }

    fn ends(self, first_text: &str, last_text: &str, item: &str) -> Read<(u32, u32)> {
        let (first, last) = (self.value(first_text, item)?, self.value(last_text, item)?);
        let quartz = self.syntax.counts_like_quartz();
        if quartz && number(first_text).is_some() != number(last_text).is_some() {
            let help = format!("write `{}-{}`", self.field.spell(first), self.field.spell(last));
            return Err(self.refuse(item, "mixes a name and a number", help));
        }
        let (min, max) = self.limits();
        match (self.field, self.syntax, first, last) {
            (Field::Weekday, Syntax::Spring, 7, _) | (Field::Weekday, Syntax::Unix, 7, 1..7) => Ok((0, last)),
            (Field::Weekday, Syntax::Unix, 1.., 0) => Ok((first, 7)),
            _ if first <= last => Ok((first, last)),
            (Field::Year, ..) => Err(self.refuse(item, "runs backwards", format!("write `{last}-{first}`"))),
            _ if quartz => Ok((first, last)),
            _ => {
                let help = format!("only Quartz's ranges wrap round; write `{first}-{max},{min}-{last}`");
                Err(self.refuse(item, "runs backwards", help))
            }
        }
    }

    fn step(self, text: &str, item: &str) -> Read<u32> {
        let longest = match self.field {
            Field::Year => u32::MAX,
            _ if !self.syntax.counts_like_quartz() => u32::MAX,
            field => field.limits().1,
        };
        match number(text) {
            None | Some(0) => {
                Err(self.refuse(item, "has no valid step", "a step is a whole number from 1, as in `*/5`"))
            }
            Some(step) if step <= longest => Ok(step),
            Some(step) if step == longest + 1 && self.field.limits().0 == 0 => {
                Err(self.refuse(item, "has a step as long as the field", "write the one value, such as `0`"))
            }
            Some(_) => {
                let help = format!(
                    "a step here is at most {longest}; for a longer interval use the next field or `fixedRate`"
                );
                Err(self.refuse(item, "has a step longer than the field", help))
            }
        }
    }

    #[cold]
    pub fn refuse(self, text: &str, why: &str, help: impl Into<String>) -> Box<Problem> {
        Problem::new(format!("{} in the {} field {why}", Quoted(text), self.field.label()), help)
    }

    #[cold]
    fn unreadable(self, text: &str, item: &str) -> Box<Problem> {
        let names = self.field.names();
        let spellings = names.iter().flat_map(|name| [&name[..3], name]);
        let abbreviated =
            || names.iter().copied().find(|name| starts_with(name, text) || starts_with(text, &name[..3]));
        let is_word = text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
        let help = match is_word.then(|| nearest(text, spellings).or_else(abbreviated)).flatten() {
            Some(name) => format!("did you mean `{}`?", name[..3].to_ascii_uppercase()),
            None if text == "?" => "`?` stands alone, in a day field; for every value write `*`".to_owned(),
            None if text.eq_ignore_ascii_case("H") => {
                "to spread fire times, write a number and set `jitter`".to_owned()
            }
            None => format!("{}, as a list (`a,b`), a range (`a-b`) or with a step (`a/n`)", self.allowed()),
        };
        self.refuse(item, "is not valid", help)
    }

    fn allowed(self) -> String {
        let (min, max) = self.limits();
        match self.field {
            Field::Month => "write 1-12 or JAN-DEC".to_owned(),
            Field::Weekday => format!("write SUN-SAT, or {min}-{max} where {min} is Sunday"),
            _ => format!("write values from {min} to {max}"),
        }
    }
}

/// ASCII digits and nothing else. One too large for the type is still a number, and out of every range.
#[inline]
pub(super) fn number(text: &str) -> Option<u32> {
    let digit = |value: u32, byte: u8| {
        byte.is_ascii_digit().then(|| value.saturating_mul(10).saturating_add(u32::from(byte - b'0')))
    };
    text.bytes().try_fold(0, digit).filter(|_| !text.is_empty())
}

/// The text before the first `separator`, and that after it. On texts this short it beats `split_once`.
#[inline]
pub(super) fn cut(text: &str, separator: u8) -> (&str, Option<&str>) {
    match text.bytes().position(|byte| byte == separator) {
        Some(index) => (&text[..index], Some(&text[index + 1..])),
        None => (text, None),
    }
}

fn starts_with(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}
