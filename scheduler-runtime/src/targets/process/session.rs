//! A child and all that it starts, which end together: with the run, or with the scheduler however that dies.
//!
//! The child leads a new session and process group. The session also covers descendants that make a group of their own,
//! as `timeout` does. A watchdog waits on a pipe that only the scheduler holds open, so the kernel itself tells it of a
//! `kill -9`. (`PR_SET_PDEATHSIG` would reach no grandchild, and fires when the spawning thread ends.)

use std::io::{self, Cursor, PipeWriter, Write};
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpid, setsid};
use tempfile::TempPath;
use tokio::process::{Child, Command};

use super::launch::{Launch, SHELL};

/// Reads the session's id, waits for the end of its input, kills the session and removes the files in its arguments.
const WATCHDOG: &str = r#"
trap '' HUP INT QUIT TERM
read -r session || exit
read -r _
kill -s KILL -- "-$session"
kill_member() { [ "$4" = "$session" ] && kill -s KILL -- "-$3"; }
for stat in /proc/[0-9]*/stat; do read -r line <"$stat" && kill_member ${line##*) }; done
rm -f -- "$@"
"#;

pub(super) struct Session {
    pub leader: Child,
    id: Pid,
    // Dropped in this order: the watchdog is killed before it could see its pipe close.
    _watchdog: Child,
    _lifeline: PipeWriter,
    _files: Vec<TempPath>,
}

impl Session {
    pub fn start(Launch { mut command, account, files }: Launch) -> Result<Self, String> {
        let (watchdog, lifeline, childs_end) =
            start_watchdog(&files).map_err(|error| format!("cannot start {SHELL} to watch the process: {error}"))?;
        let enter = move || {
            setsid()?;
            // The child announces itself, so that at no moment does it run unknown to the watchdog.
            let mut line = Cursor::new([0; 16]);
            writeln!(line, "{}", getpid())?;
            (&childs_end).write_all(&line.get_ref()[..line.position() as usize])?;
            account.as_ref().map_or(Ok(()), |account| account.assume())
        };
        // SAFETY: `enter` only formats a number on the stack and makes async-signal-safe system calls.
        #[expect(unsafe_code, reason = "these calls must come between `fork` and `exec`")]
        let spawned = unsafe { command.pre_exec(enter) }.spawn();
        let leader = match spawned {
            Ok(leader) => leader,
            Err(error) => {
                drop(watchdog);
                return Err(cannot_start(&command, &error));
            }
        };
        let id = leader.id().map(|id| Pid::from_raw(id.cast_signed())).ok_or("the process has no id")?;
        Ok(Self { leader, id, _watchdog: watchdog, _lifeline: lifeline, _files: files })
    }

    pub fn signal(&self, signal: Signal) {
        for group in live_groups(self.id) {
            // It may have ended meanwhile.
            let _ = killpg(group, signal);
        }
    }

    pub fn is_empty(&self) -> bool {
        live_groups(self.id).is_empty()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // The child's own group first: a process that forks and exits can slip through a listing.
        let _ = killpg(self.id, Signal::SIGKILL);
        self.signal(Signal::SIGKILL);
    }
}

fn start_watchdog(files: &[TempPath]) -> io::Result<(Child, PipeWriter, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    let mut command = Command::new(SHELL);
    command.args(["-c", WATCHDOG, "scheduler-watchdog"]).args(files).env_clear().current_dir("/");
    // In a group of its own, it outlasts a signal to the scheduler's group.
    command.process_group(0).stdin(reader).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
    Ok((command.spawn()?, writer.try_clone()?, writer))
}

fn cannot_start(command: &Command, error: &io::Error) -> String {
    let program = command.as_std().get_program().to_string_lossy();
    let hint = match error.kind() {
        io::ErrorKind::NotFound if program.contains(' ') => {
            "; `command` is a list of the program and each argument, and `shell` takes a whole line"
        }
        io::ErrorKind::NotFound if !program.contains('/') => "; it is not on the PATH",
        io::ErrorKind::ArgumentListTooLong => "; an argument or a variable in `env` is longer than the system allows",
        _ => "",
    };
    format!("cannot start `{program}`: {error}{hint}")
}

/// The process groups of a session that have a member which is not a zombie.
#[cfg(target_os = "linux")]
fn live_groups(session: Pid) -> std::collections::BTreeSet<Pid> {
    let live_group = |entry: io::Result<std::fs::DirEntry>| {
        let pid = Pid::from_raw(entry.ok()?.file_name().to_str()?.parse().ok()?);
        nix::unistd::getsid(Some(pid)).ok().filter(|&id| id == session)?;
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let is_zombie = stat.rsplit(|&byte| byte == b')').next()?.starts_with(b" Z");
        nix::unistd::getpgid(Some(pid)).ok().filter(|_| !is_zombie)
    };
    match std::fs::read_dir("/proc") {
        Ok(entries) => entries.filter_map(live_group).collect(),
        Err(_) => own_group(session).into_iter().collect(),
    }
}

#[cfg(not(target_os = "linux"))]
fn live_groups(session: Pid) -> Vec<Pid> {
    own_group(session).into_iter().collect()
}

fn own_group(session: Pid) -> Option<Pid> {
    killpg(session, None).ok().map(|()| session)
}
