//! Works out a child's command line, environment and user. All of it may block.

use std::io::{PipeReader, Write};
use std::os::unix::fs::fchown;
use std::process::Stdio;

use tempfile::{NamedTempFile, TempPath};
use tokio::process::Command;

use super::account::Account;
use super::{Variables, env_file};
use crate::model::{Process, Program};

pub(super) const SHELL: &str = "/bin/sh";
/// Linux refuses a variable of 128 KiB, name included.
const LONGEST_VARIABLE: usize = 127 * 1024;

/// A child that is ready to start.
pub(super) struct Launch {
    pub command: Command,
    /// Whom to run as, if not the scheduler's own user.
    pub account: Option<Account>,
    /// The variables that were too long for the environment.
    pub files: Vec<TempPath>,
}

impl Launch {
    /// The child, and the pipe that its standard output and error share.
    pub fn prepare(process: &Process, variables: Variables, hidden: &[String]) -> Result<(Self, PipeReader), String> {
        let mut command = command_line(&process.program)?;
        for name in hidden {
            command.env_remove(name);
        }
        let account = process.user.as_deref().map(Account::find).transpose()?;
        if let Some(account) = &account {
            command.envs(account.variables());
        }
        if let Some(folder) = &process.working_directory {
            // Left to `spawn`, a missing folder reads as a missing program.
            std::fs::metadata(folder.join("."))
                .map_err(|error| format!("cannot enter the working directory {}: {error}", folder.display()))?;
            command.current_dir(folder).env_remove("PWD");
        }
        if let Some(path) = &process.env_file {
            command.envs(env_file::read(path)?);
        }
        command.envs(&process.env);

        let mut launch = Self { command, account: account.filter(Account::is_another), files: Vec::new() };
        if let Some(account) = &launch.account {
            account.check_privilege()?;
        }
        for (name, value) in variables {
            launch.set(name, &value).map_err(|error| format!("cannot write {name} to a temporary file: {error}"))?;
        }
        let reader = launch.capture().map_err(|error| format!("cannot make a pipe for the output: {error}"))?;
        Ok((launch, reader))
    }

    fn set(&mut self, name: &str, value: &str) -> std::io::Result<()> {
        let file_variable = format!("{name}_FILE");
        if value.len() <= LONGEST_VARIABLE {
            self.command.env(name, value).env_remove(file_variable);
            return Ok(());
        }
        tracing::warn!("{name} is too long for the environment, so it is in the file that {file_variable} names");
        let mut file = NamedTempFile::with_prefix("scheduler-")?;
        file.write_all(value.as_bytes())?;
        self.hand_over(&file)?;
        self.command.env(file_variable, file.path()).env_remove(name);
        self.files.push(file.into_temp_path());
        Ok(())
    }

    fn capture(&mut self) -> std::io::Result<PipeReader> {
        let (reader, writer) = std::io::pipe()?;
        // Only the pipe's owner may reopen it as /dev/stderr. Some systems have no owners for pipes, and no such rule.
        let _ = self.hand_over(&writer);
        self.command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        Ok(reader)
    }

    fn hand_over(&self, file: impl std::os::fd::AsFd) -> std::io::Result<()> {
        self.account.as_ref().map_or(Ok(()), |account| fchown(file, Some(account.uid()), None))
    }
}

fn command_line(program: &Program) -> Result<Command, String> {
    let (program, arguments) = match program {
        Program::Command(argv) => {
            argv.split_first().map(|(first, rest)| (first.as_str(), rest)).ok_or("empty command")?
        }
        Program::Shell(line) => (SHELL, &["-c".to_owned(), line.clone()][..]),
    };
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}
