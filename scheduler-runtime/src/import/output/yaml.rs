//! Writes JSON values as YAML that people can edit, and that reads back as the same values.

use std::fmt::Write;

use serde_json::Value as Json;

/// Keys that lead their entry. The others follow in the order of the alphabet.
const LEADING: &str = "description class kind targetObject targetMethod jobClass shell command jobDetail cron cronDialect \
                       fixedRate fixedDelay at calendarInterval dailyTimeInterval interval unit zone startTime endTime";
/// What one version of YAML or another does not read as text.
const NOT_TEXT: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];

pub fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

pub fn write_entry(out: &mut String, depth: usize, key: &str, value: &Json) {
    out.extend(std::iter::repeat_n("  ", depth));
    write_text(out, key);
    out.push(':');
    match value {
        Json::Object(map) if !map.is_empty() && !map.contains_key("ref") => {
            out.push('\n');
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_by_cached_key(|(key, _)| {
                (LEADING.split(' ').position(|first| first == *key).unwrap_or(usize::MAX), *key)
            });
            entries.into_iter().for_each(|(key, value)| write_entry(out, depth + 1, key, value));
        }
        _ => {
            out.push(' ');
            write_inline(out, value);
            out.push('\n');
        }
    }
}

fn write_inline(out: &mut String, value: &Json) {
    match value {
        Json::String(text) => write_text(out, text),
        Json::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write_inline(out, item);
            }
            out.push(']');
        }
        Json::Object(map) => {
            out.push('{');
            for (index, (key, item)) in map.iter().enumerate() {
                out.push_str(if index == 0 { " " } else { ", " });
                write_text(out, key);
                out.push_str(": ");
                write_inline(out, item);
            }
            out.push_str(if map.is_empty() { "}" } else { " }" });
        }
        other => out.push_str(&other.to_string()),
    }
}

fn write_text(out: &mut String, text: &str) {
    let is_word = text.chars().all(|letter| letter.is_alphanumeric() || "_./-".contains(letter));
    let begins_safely = text.starts_with(|first: char| first.is_alphabetic() || first == '/');
    let is_duration = text.starts_with(|first: char| first.is_ascii_digit()) && text.ends_with(['s', 'm', 'h']);
    if is_word && (begins_safely || is_duration) && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        return out.push_str(text);
    }
    if text.contains(['"', '\\']) && !text.contains(|letter| letter == '\'' || is_unprintable(letter)) {
        return out.extend(["'", text, "'"]);
    }
    out.push('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => out.extend(['\\', letter]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if is_unprintable(letter) => _ = write!(out, "\\u{:04x}", letter as u32),
            _ => out.push(letter),
        }
    }
    out.push('"');
}
