//! Works out a child's command line, environment and user. All of it may block.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{PipeReader, PipeWriter, Write};
use std::os::unix::fs::fchown;
use std::path::PathBuf;

use tempfile::{NamedTempFile, TempPath};

use super::account::Account;
use super::{Variables, env_file};
use crate::model::{Process, Program};

pub(super) const SHELL: &str = "/bin/sh";
/// Linux refuses a variable of 128 KiB, name included.
const LONGEST_VARIABLE: usize = 127 * 1024;

/// A child that is ready to start.
pub(super) struct Launch {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<OsString, OsString>,
    pub folder: Option<PathBuf>,
    /// Its standard output and error.
    pub output: PipeWriter,
    /// Whom to run as, if not the scheduler's own user.
    pub account: Option<Account>,
    /// The variables that were too long for the environment.
    pub files: Vec<TempPath>,
}

impl Launch {
    /// The child, and the pipe that its standard output and error share.
    pub fn prepare(process: &Process, variables: Variables, hidden: &[String]) -> Result<(Self, PipeReader), String> {
        let (program, arguments) = command_line(&process.program)?;
        let account = process.user.as_deref().map(Account::find).transpose()?;
        let folder = process.working_directory.clone();
        if let Some(folder) = &folder {
            // Left to `spawn`, a missing folder reads as a missing program.
            std::fs::metadata(folder.join("."))
                .map_err(|error| format!("cannot enter the working directory {}: {error}", folder.display()))?;
        }
        let environment = environment(process, account.as_ref(), hidden)?;
        let account = account.filter(Account::is_another);
        if let Some(account) = &account {
            account.check_privilege()?;
        }
        let (reader, output) =
            std::io::pipe().map_err(|error| format!("cannot make a pipe for the output: {error}"))?;
        let mut launch = Self { program, arguments, environment, folder, output, account, files: Vec::new() };
        // Only the pipe's owner may reopen it as /dev/stderr. Some systems have no owners for pipes, and no such rule.
        let _ = launch.hand_over(&launch.output);
        for (name, value) in variables {
            launch.set(name, value).map_err(|error| format!("cannot write {name} to a temporary file: {error}"))?;
        }
        Ok((launch, reader))
    }

    fn set(&mut self, name: &str, value: String) -> std::io::Result<()> {
        let file_variable = format!("{name}_FILE");
        if value.len() <= LONGEST_VARIABLE {
            self.environment.remove(OsStr::new(&file_variable));
            self.environment.insert(name.into(), value.into());
            return Ok(());
        }
        tracing::warn!("{name} is too long for the environment, so it is in the file that {file_variable} names");
        let mut file = NamedTempFile::with_prefix("scheduler-")?;
        file.write_all(value.as_bytes())?;
        self.hand_over(&file)?;
        self.environment.remove(OsStr::new(name));
        self.environment.insert(file_variable.into(), file.path().into());
        self.files.push(file.into_temp_path());
        Ok(())
    }

    fn hand_over(&self, file: impl std::os::fd::AsFd) -> std::io::Result<()> {
        self.account.as_ref().map_or(Ok(()), |account| fchown(file, Some(account.uid()), None))
    }
}

fn command_line(program: &Program) -> Result<(String, Vec<String>), String> {
    match program {
        Program::Command(argv) => {
            argv.split_first().map(|(first, rest)| (first.clone(), rest.into())).ok_or("empty command".into())
        }
        Program::Shell(line) => Ok((SHELL.into(), vec!["-c".into(), line.clone()])),
    }
}

/// The scheduler's own variables without the `hidden` ones, and over them the user's, the `envFile` and `env`.
fn environment(
    process: &Process,
    account: Option<&Account>,
    hidden: &[String],
) -> Result<BTreeMap<OsString, OsString>, String> {
    let mut environment: BTreeMap<_, _> = std::env::vars_os().collect();
    for name in hidden.iter().map(String::as_str).chain(process.working_directory.as_ref().map(|_| "PWD")) {
        environment.remove(OsStr::new(name));
    }
    environment
        .extend(account.into_iter().flat_map(Account::variables).map(|(name, value)| (name.into(), value.into())));
    let from_file = process.env_file.as_deref().map(env_file::read).transpose()?.unwrap_or_default();
    environment
        .extend(from_file.into_iter().chain(process.env.clone()).map(|(name, value)| (name.into(), value.into())));
    Ok(environment)
}
