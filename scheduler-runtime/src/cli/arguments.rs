//! The options that every command takes, and the reading of the process's arguments.

use std::path::PathBuf;

use clap::{Args, FromArgMatches, Subcommand};

use super::commands::Command;

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(super) struct Options {
    /// The configuration; a later one wins [default: $SCHEDULER_CONFIG, else applicationContext.yaml in . or configs/]
    #[arg(short, long = "config", value_name = "FILE")]
    pub(super) configs: Vec<PathBuf>,
    /// Also read applicationContext-NAME.yaml [default: $SCHEDULER_PROFILES]
    #[arg(long = "profile", value_name = "NAME", value_delimiter = ',')]
    pub(super) profiles: Vec<String>,
    /// Set a key over every file, such as scheduler.timeZone=UTC
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub(super) overrides: Vec<String>,
    /// Write results, logs and errors as JSON
    #[arg(long)]
    pub(super) json: bool,
}

/// What the user typed to start this program.
pub(super) fn program() -> String {
    let path = std::env::args_os().next().map(PathBuf::from);
    path.as_deref().and_then(|path| path.file_stem()?.to_str()).unwrap_or("scheduler").to_owned()
}

pub(super) fn grammar() -> clap::Command {
    let root = Command::augment_subcommands(clap::Command::new("scheduler"))
        .about("Runs jobs on their schedules. With no command, it does `run`.")
        .version(env!("CARGO_PKG_VERSION"));
    // With clap's own global options, a `-c` after the command would silently drop one before it.
    Options::augment_args(root).mut_subcommands(Options::augment_args)
}

pub(super) fn parse() -> Result<(Options, Command), clap::Error> {
    let matches = grammar().try_get_matches()?;
    let mut options = Options::from_arg_matches(&matches)?;
    let Some((_, after_command)) = matches.subcommand() else { return Ok((options, Command::default())) };
    let later = Options::from_arg_matches(after_command)?;
    options.configs.extend(later.configs);
    options.profiles.extend(later.profiles);
    options.overrides.extend(later.overrides);
    options.json |= later.json;
    Ok((options, Command::from_arg_matches(&matches)?))
}
