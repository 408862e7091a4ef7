//! Keeps passwords and tokens out of logs, errors and captured output.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use parking_lot::RwLock;
use percent_encoding::percent_decode_str;

/// What stands in for a secret.
pub(crate) const MASK: &str = "******";
/// Masking a shorter value, such as `1` or `eu`, would wreck the text around it and hide next to nothing.
const SHORTEST: usize = 4;
/// A value this long does not turn up inside another word by chance.
const DISTINCTIVE: usize = 8;

/// The values that must not be shown. Clones share one set, which only grows.
///
/// A value of eight bytes or more is masked wherever it occurs, and one of four to seven where it stands as a whole
/// word. Shorter ones, `true` and `false` are left alone. The password of any URL is masked, however short.
///
/// ```
/// use scheduler_runtime::Secrets;
///
/// let secrets = Secrets::default();
/// secrets.add("hunter2");
/// assert_eq!(secrets.mask("hunter2 opens redis://:x@cache"), "****** opens redis://:******@cache");
/// ```
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    values: BTreeSet<String>,
    hidden_variables: BTreeSet<String>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Secrets {
    /// Masks `value` from now on, also as JSON would quote it.
    pub fn add(&self, value: &str) {
        let value = value.trim();
        if value.len() < SHORTEST || matches!(value, "true" | "false") || self.0.read().values.contains(value) {
            return;
        }
        let quoted = serde_json::Value::from(value).to_string();
        self.extend([value.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
        self.add_passwords_of(value);
    }

    /// Masks the password of each URL in `text` from now on, also where it turns up without its URL.
    pub fn add_passwords_of(&self, text: &str) {
        for range in url_passwords(text) {
            let password = &text[range];
            if password.len() < text.len() {
                self.add(password);
                self.add(&percent_decode_str(password).decode_utf8_lossy());
            }
        }
    }

    /// Takes over everything that `other` knows.
    pub fn absorb(&self, other: &Secrets) {
        let values = other.0.read().values.clone();
        self.extend(values);
        for name in other.hidden_variables() {
            self.hide_variable(&name);
        }
    }

    /// `text` with `******` in place of each secret.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let ranges = self.find(text);
        if ranges.is_empty() {
            return text.into();
        }
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for range in ranges {
            masked.extend([&text[done..range.start], MASK]);
            done = range.end;
        }
        (masked + &text[done..]).into()
    }

    /// The environment variables behind the store URL and the admin token, which child processes do not inherit.
    pub fn hidden_variables(&self) -> Vec<String> {
        self.0.read().hidden_variables.iter().cloned().collect()
    }

    /// Whether masking text line by line would miss one.
    pub(crate) fn any_spans_lines(&self) -> bool {
        self.0.read().values.iter().any(|value| value.contains('\n'))
    }

    /// Keeps an environment variable from child processes.
    pub(crate) fn hide_variable(&self, name: &str) {
        self.0.write().hidden_variables.insert(name.to_owned());
    }

    /// Where the secrets are in `text`, in order and without overlap.
    pub(crate) fn find(&self, text: &str) -> Vec<Range<usize>> {
        let known = self.0.read();
        let mut ranges = url_passwords(text);
        if !known.values.is_empty() {
            match known.searcher.get_or_init(|| AhoCorasick::new(&known.values).ok()) {
                Some(searcher) => ranges.extend(
                    searcher
                        .find_overlapping_iter(text)
                        .map(|found| found.range())
                        .filter(|range| range.len() >= DISTINCTIVE || is_whole_word(text, range)),
                ),
                // Too many secrets to search for: show nothing rather than one of them.
                None => ranges.push(0..text.len()),
            }
        }
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        ranges
    }

    fn extend(&self, values: impl IntoIterator<Item = String>) {
        let mut known = self.0.write();
        known.values.extend(values);
        known.searcher = OnceLock::new();
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

fn is_whole_word(text: &str, range: &Range<usize>) -> bool {
    !text[..range.start].ends_with(char::is_alphanumeric) && !text[range.end..].starts_with(char::is_alphanumeric)
}

/// The passwords in `scheme://user:password@host` and `?password=…`. No URL parser will do here, because the URLs sit
/// in free text and the malformed ones are those that errors quote. A placeholder is no password.
fn url_passwords(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut done = 0;
    while let Some(scheme_end) = text[done..].find("://") {
        let start = done + scheme_end + 3;
        let url = text[start..].split(|c: char| c.is_whitespace() || "\"`".contains(c)).next().unwrap_or_default();
        let url = url.split("://").next().unwrap_or_default();
        done = start + url.len();
        if let Some(colon) = url.find(':').filter(|&colon| !url[..colon].contains(['/', '?', '[', '{'])) {
            // A password may hold an unescaped `/`, but `host:8080/a@b` is a port and a path.
            let head = url[colon + 1..].split(['/', '?']).next().unwrap_or_default();
            let is_port = head.bytes().all(|byte| byte.is_ascii_digit());
            if let Some(length) = head.rfind('@').or_else(|| url[colon + 1..].find('@').filter(|_| !is_port)) {
                found.push(start + colon + 1..start + colon + 1 + length);
            }
        }
        let mut at = start;
        for parameter in url.split(['?', '&', ';']) {
            if parameter.get(..9).is_some_and(|name| name.eq_ignore_ascii_case("password=")) {
                found.push(at + 9..at + parameter.len());
            }
            at += parameter.len() + 1;
        }
    }
    found.retain(|range| {
        let password = &text[range.clone()];
        let is_placeholder = password.starts_with("${") && password.ends_with('}') && !password.contains(':');
        !password.is_empty() && !is_placeholder
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(values: &[&str], text: &str) -> String {
        let secrets = Secrets::default();
        values.iter().for_each(|value| secrets.add(value));
        secrets.mask(text).into_owned()
    }

    #[test]
    fn short_values_do_not_wreck_the_text() {
        assert_eq!(masked(&["1", "eu", "true", ""], "1 queue in eu: true"), "1 queue in eu: true");
        assert_eq!(masked(&["prod"], "production is prod."), "production is ******.");
        assert_eq!(masked(&["s3cr3t-token"], "xs3cr3t-tokeny"), "x******y");
    }

    #[test]
    fn overlapping_and_quoted_secrets_leave_nothing_behind() {
        assert_eq!(masked(&["abcdefgh", "efghijkl"], "<abcdefghijkl>"), "<******>");
        assert_eq!(masked(&["say \"friend\""], r#"{"a":"say \"friend\""}"#), r#"{"a":"******"}"#);
    }

    #[test]
    fn url_passwords_are_masked_unasked() {
        for (text, expected) in [
            ("postgres://app:p@ss@db:5432/jobs", "postgres://app:******@db:5432/jobs"),
            ("mysql://app:a/b@db/jobs", "mysql://app:******@db/jobs"),
            ("jdbc:mysql://db/jobs?user=a&Password=b&x=y", "jdbc:mysql://db/jobs?user=a&Password=******&x=y"),
            ("http://host:8080/users/a@b.example", "http://host:8080/users/a@b.example"),
            ("postgres://app:${PASSWORD}@db", "postgres://app:${PASSWORD}@db"),
            ("a://b:c@d,e://f:g@h", "a://b:******@d,e://f:******@h"),
        ] {
            assert_eq!(masked(&[], text), expected);
        }
    }

    #[test]
    fn a_password_is_masked_away_from_its_url() {
        assert_eq!(masked(&["postgres://app:p%40ssword@db"], "tried p@ssword"), "tried ******");
    }

    #[test]
    fn clones_share_and_absorbing_copies() {
        let (first, second) = (Secrets::default(), Secrets::default());
        let clone = first.clone();
        assert_eq!(clone.mask("hunter2"), "hunter2");
        second.add("hunter2");
        second.hide_variable("DATABASE_URL");
        first.absorb(&second);
        first.absorb(&clone);
        assert_eq!(clone.mask("hunter2"), MASK);
        assert_eq!(clone.hidden_variables(), ["DATABASE_URL"]);
    }
}
