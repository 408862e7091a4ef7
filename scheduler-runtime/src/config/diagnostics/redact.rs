//! Finds secrets in a source line by its looks, because a file that does not parse has told us none of them.

use std::ops::Range;

/// Whether a key or a variable is named like one that holds a secret, slips of the finger included.
pub fn is_secret_name(name: &str) -> bool {
    const WORDS: [&str; 8] = ["passw", "pwd", "secret", "token", "apikey", "privatekey", "authorization", "credential"];
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    let last = name.rsplit('.').next().unwrap_or_default();
    WORDS.iter().any(|word| name.contains(word))
        || ["token", "password", "secret"].iter().any(|word| last.len() < 10 && strsim::osa_distance(last, word) == 1)
}

/// The values of keys with secret names, and what may be the password of a malformed URL.
pub fn secret_values(line: &str) -> Vec<Range<usize>> {
    let is_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let mut values = Vec::new();
    let mut at = 0;
    while let Some(skipped) = line[at..].find(is_name) {
        let start = at + skipped;
        at = line[start..].find(|c| !is_name(c)).map_or(line.len(), |length| start + length);
        let (before, name) = (&line[..start], &line[start..at]);
        let is_secret = is_secret_name(name);
        if !is_secret && !name.to_ascii_lowercase().ends_with("url") {
            continue;
        }
        let after = line[at..].trim_start_matches(['"', '\'', ']']).trim_start();
        // A `.properties` file needs no separator.
        let Some(value) = after.strip_prefix([':', '=']).or(name.starts_with("org.").then_some(after)) else {
            continue;
        };
        let value = value.trim_start();
        let written = &value[..length_of(value, before)];
        let start = line.len() - value.len();
        if is_secret && !reveals_nothing(written) {
            at = start + written.len();
            values.push(start..at);
        } else if !is_secret
            && !written.contains("://")
            && let (Some(colon), Some(host)) = (written.find(':'), written.rfind('@'))
            && colon < host
        {
            values.push(start + colon + 1..start + host);
        }
    }
    values
}

/// How much of `rest` is the value of the key that follows `before`. In doubt, all of it.
fn length_of(rest: &str, before: &str) -> usize {
    let length = match rest.chars().next() {
        _ if before.ends_with("${") => rest.find('}'),
        Some(quote @ ('"' | '\'')) if !rest.contains('\\') => {
            let closed = rest[1..].find(quote).map(|inner| inner + 2);
            closed.filter(|&end| !rest[end..].starts_with(|c: char| c == quote || c.is_alphanumeric()))
        }
        _ if before.contains(['{', '[']) && !before.contains('=') => rest.find(", ").or_else(|| rest.rfind(" }")),
        _ => None,
    };
    length.unwrap_or(rest.len())
}

/// Whether it is empty, or a placeholder without a default.
fn reveals_nothing(written: &str) -> bool {
    let bare = written.trim_matches(['"', '\'']);
    let inside = bare.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    bare.is_empty() || inside.is_some_and(|inside| !inside.trim_end_matches(':').contains([':', '}']))
}
