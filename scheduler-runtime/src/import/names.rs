//! Names from Java, .NET and shell commands, as names here.

use std::collections::{HashMap, HashSet};

/// Types that the stubs use, or that cannot be declared.
const TAKEN_TYPES: &str = "Bean Box Err ExitCode Job JobContext None Ok Option Result Scheduler Self Send Some String \
                           Sync Value Vec";
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
                        final fn for gen if impl in let loop macro match mod move mut override priv pub ref return \
                        self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// Hands out names, none of them twice.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    last_number: HashMap<String, usize>,
    given: HashMap<String, String>,
}

impl Names {
    /// `wanted` or, if that is taken, `wanted` with a number after `joint`.
    pub fn fresh(&mut self, wanted: &str, joint: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.last_number.entry(wanted.into()).or_insert(1);
            *number += 1;
            name = format!("{wanted}{joint}{number}");
        }
        name
    }

    /// The same, except that one `thing` always gets the same name.
    pub fn name_for(&mut self, thing: &str, wanted: &str, joint: &str) -> String {
        self.given.get(thing).cloned().unwrap_or_else(|| {
            let name = self.fresh(wanted, joint);
            self.given.insert(thing.into(), name.clone());
            name
        })
    }

    /// The Rust type for a Java class, or for a .NET type with its assembly.
    pub fn type_for(&mut self, class: &str) -> String {
        let parts = simple_name(class).split(|letter: char| !letter.is_alphabetic() && !letter.is_ascii_digit());
        let name: String = parts.map(capitalized).collect();
        let is_usable = name.starts_with(char::is_alphabetic) && !TAKEN_TYPES.split(' ').any(|taken| taken == name);
        let prefix = if is_usable { "" } else { "Imported" };
        self.name_for(class, &format!("{prefix}{name}"), "")
    }

    /// Each thing, by the name that it was given.
    pub fn origins(&self) -> HashMap<&str, &str> {
        self.given.iter().map(|(thing, name)| (name.as_str(), thing.as_str())).collect()
    }
}

/// A class without its package, namespace or assembly.
pub fn simple_name(class: &str) -> &str {
    class.split(',').next().and_then(|name| name.trim().rsplit('.').next()).unwrap_or_default()
}

pub fn capitalized(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

/// The words of a name in any style, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let letters: Vec<_> = name.chars().collect();
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let follows_capital = at > 0 && letters[at - 1].is_uppercase();
        if letter.is_uppercase() && (!follows_capital || letters.get(at + 1).is_some_and(|next| next.is_lowercase())) {
            spaced.push(' ');
        }
        if letter.is_alphabetic() || letter.is_ascii_digit() {
            spaced.extend(letter.to_lowercase())
        } else {
            spaced.push(' ')
        }
    }
    spaced.split_whitespace().map(Into::into).collect()
}

/// The name of a Rust function or field.
pub fn identifier(name: &str) -> String {
    let snake = words(name).join("_");
    match snake.chars().next() {
        None => "unnamed".into(),
        Some(first) if first.is_ascii_digit() => format!("_{snake}"),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == snake) => format!("{snake}_"),
        _ => snake,
    }
}

/// Text in which the file's reader finds no placeholder.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${")
}
