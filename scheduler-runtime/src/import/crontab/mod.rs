//! A user's crontab, or the system's.

mod command;
mod line;
mod user_column;

use std::collections::BTreeMap;
use std::time::Duration;

use self::line::{Entry, Line};
pub use self::user_column::CrontabKind;
use super::Importer;
use super::draft::{DraftTrigger, Keep, Origin, Owner};
use super::files::File;
use super::findings::Known;
use super::names::escape;
use super::properties::Resolved;
use crate::config::syntax::Span;
use crate::model::{At, Cron, Dialect, JobDetail, MisfireInstruction, Process, Program, Schedule, Trigger, Zone};

/// The working directory of a user's own jobs.
pub const HOME: &str = "${HOME:/}";

/// What the variables so far say about the entries that follow.
#[derive(Default)]
struct Surroundings {
    env: BTreeMap<String, String>,
    shell: Option<String>,
    home: Option<String>,
    zone: Option<Zone>,
    jitter: Option<Duration>,
}

impl Importer<'_> {
    pub(super) fn crontab(&mut self, file: &File) {
        let lines: Vec<_> =
            file.lines().map(|(start, text)| (Line::read(text), file.span(start..start + text.len()))).collect();
        let Ok(kind) = self.crontab_kind(file, &lines) else { return };
        let mut surroundings = Surroundings::default();
        let (mut comment, mut first_entry) = (None, None);
        for (line, span) in &lines {
            let above = comment.take();
            match line {
                Line::Blank => {}
                Line::Comment(text) => comment = Some(*text).filter(|text| line::is_description(text)),
                _ if self.legible(&file.text[span.range()], *span).is_err() => {}
                Line::Variable(name, value) => self.variable(name, value, *span, &mut surroundings),
                Line::Entry(entry) => {
                    first_entry.get_or_insert(*span);
                    self.entry(entry, kind, above, *span, &surroundings).ok();
                }
                Line::Junk => self.findings.error(
                    *span,
                    "this line is neither a variable nor five time fields and a command",
                    "write it like `30 2 * * MON /usr/local/bin/backup`, all on one line",
                ),
            }
        }
        let Some(span) = first_entry else {
            return self.findings.no_meaning(file.span(0..0), "the file has no crontab entries");
        };
        if !self.draft.is_durable() {
            self.set("jobStore.url", "sqlite:jobs.db", span);
        }
        let message = "commands inherit the scheduler's environment and PATH, their output goes to the history and not \
                       to mail, and what they leave running in the background is ended";
        self.findings.differs(Span::NOWHERE, message);
    }

    fn variable(&mut self, name: &str, value: &str, span: Span, surroundings: &mut Surroundings) {
        let given = Some(value).filter(|value| !value.is_empty());
        match name {
            "CRON_TZ" => {
                match given.map(|zone| Zone::get(zone.trim_start_matches(':'))).transpose() {
                    // Cron hands the name to the C library, for which `GMT+8` is behind UTC.
                    Ok(_) if value.contains(['+', '-']) && !value.contains(['/', ',']) => self.findings.error(
                        span,
                        format!("`{value}` has one sign in POSIX and the other elsewhere"),
                        "write an IANA name such as `Asia/Shanghai`",
                    ),
                    Ok(zone) => surroundings.zone = zone,
                    Err(error) => self.findings.error(span, error.message(), error.help().unwrap_or_default()),
                }
                return self
                    .findings
                    .mapped(span, "CRON_TZ is the `zone` of the entries below (Debian's cron ignores it)");
            }
            "RANDOM_DELAY" => {
                let Ok(minutes) = value.parse::<u32>() else {
                    return self.findings.error(span, format!("`{value}` is not a number"), "give it in minutes");
                };
                surroundings.jitter = (minutes > 0).then(|| Duration::from_mins(minutes.into()));
                return self.findings.mapped(span, "RANDOM_DELAY is the `jitter` of the entries below");
            }
            "MAILTO" if given.is_some() => {
                self.findings
                    .person(span, format!("no mail goes to {value}: declare a listener for `jobFailed` instead"));
            }
            "MAILTO" | "MAILFROM" | "CONTENT_TYPE" | "CONTENT_TRANSFER_ENCODING" => {
                self.findings.no_meaning(span, format!("{name} is only passed on to commands: no mail is sent"));
            }
            "TZ" => {
                self.findings.mapped(span, "TZ is passed on to commands and, as in cron, does not move their times")
            }
            "SHELL" => surroundings.shell = given.filter(|shell| *shell != "/bin/sh").map(Into::into),
            "HOME" => surroundings.home = given.map(Into::into),
            _ => self.findings.mapped(span, format!("{name} is in the `env` of the entries below")),
        }
        let written = self.written(name, &Resolved::literal(value), span);
        surroundings.env.insert(name.into(), written);
    }

    fn entry(
        &mut self,
        entry: &Entry<'_>,
        kind: CrontabKind,
        comment: Option<&str>,
        span: Span,
        surroundings: &Surroundings,
    ) -> Known<()> {
        let schedule = self.crontab_schedule(&entry.times, span)?;
        let (user, text) = match kind {
            CrontabKind::User => (None, entry.rest),
            CrontabKind::System => {
                let (user, text) = line::first_word(entry.rest);
                if text.is_empty() || !user_column::is_user_name(user) {
                    let help = "a system crontab has a user before each command; for a user's, pass `--crontab user`";
                    return self.findings.broken(span, "this entry has no user and command", help);
                }
                (Some(user), text)
            }
        };
        let name = command::name_of(text);

        self.findings.copy(surroundings.env.iter().map(|(name, value)| name.len() + value.len() + 16).sum(), span)?;
        let mut env = surroundings.env.clone();
        let script = self.script(text, &name, &mut env, span);
        let mut process = Process::from(match &surroundings.shell {
            Some(shell) => Program::Command(vec![escape(shell), "-c".into(), escape(&script)]),
            None => Program::Shell(script),
        });
        process.env = env;
        process.user = user.map(Into::into);
        process.working_directory = match (&surroundings.home, user) {
            (Some(home), _) => Some(home.into()),
            (None, None) => Some(HOME.into()),
            (None, Some(user)) => user_column::home_of(user).or_else(|| {
                let message =
                    format!("this machine has no user `{user}`: set `workingDirectory` of `{name}` to its home");
                self.findings.person(span, message);
                None
            }),
        };
        let mut job = JobDetail::new(name, process).concurrent(true).requests_recovery(false);
        job.options.description = comment.map(Into::into);
        let mut trigger = Trigger::new(self.add_job(job, Owner::Nobody, Keep::Later, span), schedule);
        if matches!(trigger.schedule, Schedule::Cron(_)) {
            // Cron never makes up for the time that it was down.
            trigger.options.misfire_instruction = MisfireInstruction::DoNothing;
            (trigger.zone, trigger.options.jitter) = (surroundings.zone, surroundings.jitter);
        } else {
            self.findings
                .differs(span, format!("`{}` runs at each start of the scheduler, not of the machine", trigger.key));
        }
        let entry = DraftTrigger { trigger, origin: Origin::Crontab, span, cron_property: None };
        self.add_trigger(entry, Owner::Nobody, Keep::Later);
        Ok(())
    }

    fn crontab_schedule(&mut self, times: &str, span: Span) -> Known<Schedule> {
        if times.eq_ignore_ascii_case("@reboot") {
            return Ok(Schedule::At(At::Startup));
        }
        Cron::parse_in(times, Some(Dialect::Unix)).map(Schedule::Cron).or_else(|error| {
            self.findings.broken(span, error.message(), error.help().unwrap_or("mend the five time fields"))
        })
    }
}
