//! The command of an entry.

use crate::config::syntax::Span;
use crate::import::Importer;
use crate::import::secrets::{is_secret, password_in};

/// Programs that run the one which a job is better named after.
pub const RUNNERS: &str = "bash chronic command env exec flock ionice java nice node nohup perl php python python2 \
                           python3 ruby sh sudo time timeout";
/// Commands that only prepare for the next one.
pub const PREPARATIONS: &str = ". [ cd export sleep source test umask";

impl Importer<'_> {
    /// What a shell must run to do as cron does with `text`.
    pub(super) fn script(&mut self, text: &str, name: &str, span: Span) -> String {
        if holds_password(text) {
            let message =
                format!("the command of `{name}` seems to hold a password: move it to `env`, as a placeholder");
            self.findings.person(span, message);
        }
        if text.contains(r"\\") {
            self.findings.differs(span, format!(r"`{name}` keeps `\\` as cronie does; Debian's cron makes it `\`"));
        }
        let mut parts = split_at_percents(text).into_iter();
        let command = parts.next().unwrap_or_default();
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

fn holds_password(text: &str) -> bool {
    let is_literal = |value: &str| !value.trim_start_matches('"').starts_with(['$', '`']);
    password_in(text).is_some_and(|range| is_literal(&text[range]))
        || text.split_whitespace().any(|word| match word.split_once('=') {
            Some((name, value)) => is_secret(name, value) && is_literal(value),
            None => {
                text.contains("mysql")
                    && word.strip_prefix("-p").is_some_and(|rest| !rest.is_empty() && is_literal(rest))
            }
        })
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
