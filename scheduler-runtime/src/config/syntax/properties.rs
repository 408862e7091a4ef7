//! Java's `.properties` format.

use std::ops::Range;

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// One `key = value`, with escapes and continuation lines resolved.
#[derive(Debug, PartialEq)]
pub(crate) struct Property {
    pub key: String,
    /// Without trailing blanks, which Quartz ignores too.
    pub value: String,
    pub key_range: Range<usize>,
    pub value_range: Range<usize>,
    /// Whether a `\u` was not followed by four hexadecimal digits, or left half of a surrogate pair.
    pub has_bad_escape: bool,
}

/// The properties of `text`, in order, repeated keys included.
pub(crate) fn parse(text: &str) -> impl Iterator<Item = Property> {
    let mut cursor = Cursor { text, at: 0, bad_escape: false };
    std::iter::from_fn(move || cursor.property())
}

struct Cursor<'a> {
    text: &'a str,
    at: usize,
    bad_escape: bool,
}

impl Cursor<'_> {
    fn property(&mut self) -> Option<Property> {
        loop {
            self.skip_while(|c| BLANKS.contains(&c) || is_line_end(c));
            if !matches!(self.peek()?, '#' | '!') {
                break;
            }
            // A comment ends with its line, even after a backslash.
            self.at += self.rest().find(is_line_end).unwrap_or(self.rest().len());
        }
        let (key, key_range) = self.word(|c| BLANKS.contains(&c) || c == '=' || c == ':');
        self.skip_while(|c| BLANKS.contains(&c));
        if matches!(self.peek(), Some('=' | ':')) {
            self.at += 1;
            self.skip_while(|c| BLANKS.contains(&c));
        }
        let (value, value_range) = self.word(|_| false);
        Some(Property { key, value, key_range, value_range, has_bad_escape: std::mem::take(&mut self.bad_escape) })
    }

    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    /// The next character of the logical line, passing over any backslash that continues it.
    fn peek(&mut self) -> Option<char> {
        while let Some(after) = self.rest().strip_prefix('\\')
            && let Some(next) = after.strip_prefix("\r\n").or_else(|| after.strip_prefix(is_line_end))
        {
            self.at = self.text.len() - next.trim_start_matches(BLANKS).len();
        }
        self.rest().chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn skip_while(&mut self, skips: impl Fn(char) -> bool) {
        while self.peek().is_some_and(&skips) {
            self.next();
        }
    }

    fn word(&mut self, ends: impl Fn(char) -> bool) -> (String, Range<usize>) {
        let (mut word, mut kept, mut range) = (String::new(), 0, self.at..self.at);
        while let Some(next) = self.peek().filter(|&c| !is_line_end(c) && !ends(c)) {
            self.next();
            word.extend(if next == '\\' { self.escape() } else { Some(next) });
            if !BLANKS.contains(&next) {
                (kept, range.end) = (word.len(), self.at);
            }
        }
        word.truncate(kept);
        (word, range)
    }

    fn escape(&mut self) -> Option<char> {
        Some(match self.next()? {
            't' => '\t',
            'n' => '\n',
            'r' => '\r',
            'f' => '\x0c',
            'u' => {
                let escaped = self.unicode();
                self.bad_escape |= escaped.is_none();
                escaped?
            }
            other => other,
        })
    }

    fn unicode(&mut self) -> Option<char> {
        let first = self.code_unit()?;
        char::from_u32(first.into()).or_else(|| {
            self.peek();
            self.rest().starts_with("\\u").then(|| self.at += 2)?;
            char::decode_utf16([first, self.code_unit()?]).next()?.ok()
        })
    }

    fn code_unit(&mut self) -> Option<u16> {
        (0..4).try_fold(0, |unit, _| {
            let digit = self.peek()?.to_digit(16)?;
            self.next();
            Some(unit * 16 + digit as u16)
        })
    }
}

fn is_line_end(c: char) -> bool {
    c == '\n' || c == '\r'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> Vec<String> {
        parse(text).map(|property| format!("{}|{}", property.key, property.value)).collect()
    }

    #[test]
    fn separators_comments_and_blanks() {
        let text = "# note \\\na=1\r\n  ! other\r b : 2 \t\nc 3\nd\ne = = #x";
        assert_eq!(pairs(text), ["a|1", "b|2", "c|3", "d|", "e|= #x"]);
    }

    #[test]
    fn continuations_and_escapes() {
        let text = "a = one,\\\r\n    two\nb\\:c = C\\:\\\\dir\\\\\nd = \\u00e9\\ud83d\\ude00\\t\\ \ne = x\\\n\nf=y\\";
        assert_eq!(pairs(text), ["a|one,two", "b:c|C:\\dir\\", "d|é😀\t ", "e|x", "f|y"]);
    }

    #[test]
    fn bad_escapes_stay_with_their_property() {
        let bad: Vec<_> = parse("a=C:\\users\nb=fine\nc=\\ud83d!").map(|property| property.has_bad_escape).collect();
        assert_eq!(bad, [true, false, true]);
    }
}
