//! Writes text for the file's placeholders: what was text stays text, and passwords stay out.

use std::ops::Range;

use super::Importer;
use super::names::{escape, words};
use super::properties::{Piece, Resolved, lacking};
use crate::config::diagnostics::is_secret_name;
use crate::config::syntax::Span;

/// Last words that make a name about a secret, such as `passwordFile`, rather than the secret itself.
const ABOUT_A_SECRET: &str = "count days dir enabled expiry file hours length minutes name path seconds size timeout \
                              ttl type uri url";

pub fn is_secret(name: &str, value: &str) -> bool {
    let last = words(name).pop().unwrap_or_default();
    let is_named_so = is_secret_name(name) && !ABOUT_A_SECRET.split(' ').any(|word| word == last) || last == "pass";
    is_named_so
        && !(matches!(name, "PWD" | "OLDPWD") && value.starts_with('/'))
        && !matches!(value.trim(), "" | "true" | "false")
}

/// Where a URL or a connection string has a password: in `user:password@host`, or as a parameter.
pub fn password_in(text: &str) -> Option<Range<usize>> {
    let before_host = || {
        let start = text.find("://")? + 3;
        let authority = text[start..].split(['/', '?', ' ']).next()?;
        let (colon, at) = (authority.find(':')?, authority.rfind('@')?);
        Some(start + colon + 1..start + at).filter(|range| !range.is_empty())
    };
    let as_parameter = || {
        let lower = text.to_ascii_lowercase();
        let start = ["password=", "pwd="].iter().find_map(|name| Some(lower.find(name)? + name.len()))?;
        Some(start..start + text[start..].split(['&', ';', ' ']).next()?.len()).filter(|range| !range.is_empty())
    };
    before_host().or_else(as_parameter)
}

impl Importer<'_> {
    /// The value of `name` as the file must have it.
    pub(super) fn written(&mut self, name: &str, value: &Resolved, span: Span) -> String {
        if let Ok(plain) = value.plain()
            && is_secret(name, &plain)
            && !matches!(value.0[..], [Piece::Secret(..)])
        {
            return self.hide(name, &plain, span);
        }
        let mut written = String::new();
        for piece in &value.0 {
            match piece {
                Piece::Text(text) => {
                    let mut rest = text.as_str();
                    while let Some(password) = password_in(rest) {
                        written.push_str(&escape(&rest[..password.start]));
                        written.push_str(&self.hide(&format!("{name} password"), &rest[password.clone()], span));
                        rest = &rest[password.end..];
                    }
                    written.push_str(&escape(rest));
                }
                Piece::Secret(name, value) => append_placeholder(&mut written, &self.hide(name, value, span)),
                Piece::Missing(name) => {
                    // Until it is set it stands for itself, as in a context that resolves no placeholders.
                    self.draft.properties.entry(name.clone()).or_insert_with(|| format!("$${{{name}}}"));
                    self.findings.person(span, format!("{}, or set it under `properties`", lacking(name)));
                    append_placeholder(&mut written, &format!("${{{name}}}"));
                }
            }
        }
        written
    }

    /// A placeholder for a password. Its default is empty, so that the file can be checked without it.
    pub(super) fn hide(&mut self, name: &str, password: &str, span: Span) -> String {
        self.findings.report.secrets.add(password);
        let wanted = words(name).join("_").to_ascii_uppercase().replace(|letter: char| !letter.is_ascii(), "");
        // Every shell sets PWD.
        let wanted = if wanted == "PWD" { "PASSWORD".into() } else { wanted };
        let variable = self.draft.variables.name_for(&format!("{wanted}={password}"), &wanted, "_");
        self.findings.person(span, format!("`{name}` is a secret, and is left out: set {variable} in the environment"));
        format!("${{{variable}:}}")
    }
}

fn append_placeholder(written: &mut String, placeholder: &str) {
    // A `$` just before it would escape it.
    let dollars = written.split_off(written.trim_end_matches('$').len());
    if !dollars.is_empty() {
        written.extend(["${:", &dollars, "}"]);
    }
    written.push_str(placeholder);
}
