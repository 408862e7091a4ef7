//! The command of an entry.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::config::syntax::Span;
use crate::import::Importer;
use crate::import::secrets::{is_secret, password_in};

const MOST_PASSWORDS: usize = 16;
/// Programs that run the one which a job is better named after.
pub const RUNNERS: &str = "bash chronic command env exec flock ionice java nice node nohup perl php python python2 \
                           python3 ruby sh sudo time timeout";
/// Commands that only prepare for the next one.
pub const PREPARATIONS: &str = ". [ cd export sleep source test umask";

impl Importer<'_> {
    /// What a shell must run to do as cron does with `text`.
    pub(super) fn script(&mut self, text: &str, name: &str, env: &mut BTreeMap<String, String>, span: Span) -> String {
        if text.contains(r"\\") {
            self.findings.differs(span, format!(r"`{name}` keeps `\\` as cronie does; Debian's cron makes it `\`"));
        }
        let mut parts = split_at_percents(text).into_iter();
        let command = self.without_passwords(parts.next().unwrap_or_default(), name, env, span);
        let mut input = parts.collect::<Vec<_>>().join("\n");
        if input.is_empty() {
            return command;
        }
        if !input.ends_with('\n') {
            input.push('\n');
        }
        let message =
            format!(r"as in cron, what follows the `%` in `{name}` is its input: check that `\%` was not meant");
        self.findings.person(span, message);
        // The line break ends a comment that the command may have.
        format!("printf %s '{}' | ( {command}\n)", input.replace('\'', r"'\''"))
    }

    /// Moves each password in a command to a variable.
    fn without_passwords(
        &mut self,
        mut command: String,
        name: &str,
        env: &mut BTreeMap<String, String>,
        span: Span,
    ) -> String {
        for _ in 0..MOST_PASSWORDS {
            let Some(range) = literal_password(&command) else { break };
            let placeholder = self.hide(&format!("{name} password"), &command[range.clone()], span);
            let variable = placeholder.trim_matches(['$', '{', ':', '}']).to_owned();
            let reference = match open_quote(&command[..range.start]) {
                Some('"') => format!("${{{variable}}}"),
                Some(_) => format!("'\"${variable}\"'"),
                None => format!("\"${variable}\""),
            };
            command.replace_range(range, &reference);
            env.insert(variable, placeholder);
        }
        command
    }
}

/// The parts between each `%` that has no backslash. `\%` is a plain `%`.
fn split_at_percents(text: &str) -> Vec<String> {
    let (mut parts, mut part) = (Vec::new(), String::new());
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '%' => parts.push(std::mem::take(&mut part)),
            '\\' => match letters.next() {
                Some('%') => part.push('%'),
                next => part.extend(['\\'].into_iter().chain(next)),
            },
            _ => part.push(letter),
        }
    }
    parts.push(part);
    parts
}

/// Where a command spells out a password: in a URL, after a name such as `--password=`, or after MySQL's `-p`.
fn literal_password(command: &str) -> Option<Range<usize>> {
    let is_mysql = command.contains("mysql") || command.contains("mariadb");
    let mut starts =
        command.split(' ').scan(0, |next, word| Some((std::mem::replace(next, *next + word.len() + 1), word)));
    starts.find_map(|(at, word)| {
        let (skipped, most) = match (word.split_once('='), password_in(word)) {
            (Some((name, value)), _) if is_secret(name, value) && !name.contains("://") => (name.len() + 1, None),
            (_, Some(range)) => (range.start, Some(at + range.end)),
            _ if is_mysql && word.starts_with("-p") => (2, None),
            _ => return None,
        };
        let start = at + skipped + usize::from(word[skipped..].starts_with(['"', '\'']));
        let quote = open_quote(&command[..start]);
        let ends = |letter: char| {
            quote.map_or(letter.is_whitespace() || ";&|<>()\"'".contains(letter), |quote| letter == quote)
        };
        let rest = command.get(start..most.unwrap_or(command.len()))?;
        let password = rest.split(ends).next()?;
        let is_literal = quote == Some('\'') || !password.contains(['$', '`', '\\']);
        (is_literal && !password.is_empty()).then(|| start..start + password.len())
    })
}

/// The quote that a shell is within after `text`.
fn open_quote(text: &str) -> Option<char> {
    let (mut quote, mut letters) = (None, text.chars());
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None | Some('"'), '\\') => _ = letters.next(),
            (None, '"' | '\'') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
    }
    quote
}

/// A name for the job, from the program that does the work.
pub fn name_of(text: &str) -> String {
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let commands = text.split(['&', ';', '|', '%']).map(|command| command.trim_start_matches(['(', '{', ' ']));
    let mut words = commands
        .filter(|command| !is_in(PREPARATIONS, super::line::first_word(command).0))
        .flat_map(|command| command.split(['>', '<', '#']).next().unwrap_or_default().split_whitespace())
        .filter(|word| !word.starts_with('-') && !word.contains('=') && !word.ends_with(".lock"))
        .filter_map(|word| word.trim_matches(['"', '\'']).rsplit('/').next());
    let program = words.find(|word| word.starts_with(char::is_alphabetic) && !is_in(RUNNERS, word)).unwrap_or("job");
    program.chars().take_while(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).take(60).collect()
}
