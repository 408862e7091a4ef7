//! Tells a system crontab, which names a user before each command, from a user's own.

use std::path::{Path, PathBuf};

use super::command::{PREPARATIONS, RUNNERS};
use super::line::{Line, first_word};
use crate::config::syntax::Span;
use crate::import::Importer;
use crate::import::files::File;
use crate::import::findings::Known;

/// Accounts that are not also the names of programs.
const ACCOUNTS: &str = "admin daemon deploy ec2-user nobody postgres root ubuntu www-data";
const PROGRAMS: &str = "cat curl date docker echo find logger mysqldump pg_dump printf rm rsync tar touch wget";

/// Which layout a crontab has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum CrontabKind {
    /// Five time fields and a command, as `crontab -l` prints.
    User,
    /// A user between the two, as in /etc/crontab and /etc/cron.d.
    System,
}

impl Importer<'_> {
    pub(super) fn crontab_kind(&mut self, file: &File, lines: &[(Line<'_>, Span)]) -> Known<CrontabKind> {
        if let Some(kind) = self.request.crontab.or_else(|| by_path(&file.path)) {
            return Ok(kind);
        }
        let entries = lines.iter().filter_map(|(line, span)| match line {
            Line::Entry(entry) => Some((entry.rest, *span)),
            _ => None,
        });
        let first_that_shows = |kind| entries.clone().find(|(rest, _)| by_words(rest) == Some(kind));
        let (rest, span) = match (first_that_shows(CrontabKind::User), first_that_shows(CrontabKind::System)) {
            (Some(_), None) => return Ok(CrontabKind::User),
            (None, Some(_)) => return Ok(CrontabKind::System),
            (_, doubt) => match doubt.or_else(|| entries.clone().next()) {
                Some(entry) => entry,
                None => return Ok(CrontabKind::User),
            },
        };
        let message = format!("`{}` may be a user or a program", first_word(rest).0);
        self.findings.broken(
            span,
            message,
            "pass `--crontab system` if each entry names a user, or else `--crontab user`",
        )
    }
}

fn by_path(path: &Path) -> Option<CrontabKind> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.parent()?;
    if folder.ends_with("cron.d") || path.ends_with("etc/crontab") {
        return Some(CrontabKind::System);
    }
    (folder.ends_with("crontabs") || folder.ends_with("spool/cron")).then_some(CrontabKind::User)
}

fn by_words(text: &str) -> Option<CrontabKind> {
    let (first, rest) = first_word(text);
    let is_in = |list: &str| list.split(' ').any(|known| known == first);
    if !is_user_name(first) || rest.is_empty() || rest.starts_with(['-', '>', '<', '|', '&', ';', '#']) {
        Some(CrontabKind::User)
    } else if is_in(ACCOUNTS) {
        Some(CrontabKind::System)
    } else {
        [RUNNERS, PREPARATIONS, PROGRAMS].into_iter().any(is_in).then_some(CrontabKind::User)
    }
}

pub fn is_user_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.@".contains(letter))
}

/// Where cron starts that user's commands on this machine.
#[cfg(unix)]
pub fn home_of(user: &str) -> Option<PathBuf> {
    let home = nix::unistd::User::from_name(user).ok()??.dir;
    Some(if home.exists() { home } else { "/".into() })
}

#[cfg(not(unix))]
pub fn home_of(_user: &str) -> Option<PathBuf> {
    None
}
