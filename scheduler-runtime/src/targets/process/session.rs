//! A child and all that it starts, which end together: with the run, or with the scheduler however that dies.
//!
//! The child leads a new session and process group. The session also covers descendants that make a group of their own,
//! as `timeout` does. A watchdog waits on a pipe that only the scheduler holds open, so the kernel itself tells it of a
//! `kill -9`. (`PR_SET_PDEATHSIG` would reach no grandchild, and fires when the spawning thread ends.)

use std::io::{self, PipeWriter};
use std::process::{ExitStatus, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::TempPath;
use tokio::process::{Child, Command};
use tokio::sync::oneshot;

use super::launch::{Launch, SHELL};
use super::spawn::{reap, spawn};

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
    id: Pid,
    status: oneshot::Receiver<io::Result<ExitStatus>>,
    // Dropped in this order: the watchdog is killed before it could see its pipe close.
    _watchdog: Child,
    _lifeline: PipeWriter,
    _files: Vec<TempPath>,
}

impl Session {
    pub fn start(launch: Launch) -> Result<Self, String> {
        let (watchdog, lifeline) = start_watchdog(&launch.files)
            .map_err(|error| format!("cannot start {SHELL} to watch the process: {error}"))?;
        // The child announces itself, so that at no moment does it run unknown to the watchdog.
        let id = match spawn(&launch, &lifeline) {
            Ok(id) => id,
            Err(error) => {
                drop(watchdog);
                return Err(cannot_start(&launch.program, &error));
            }
        };
        let (sender, status) = oneshot::channel();
        let session = Self { id, status, _watchdog: watchdog, _lifeline: lifeline, _files: launch.files };
        // The thread outlasts a run that is dropped, so that leaves no zombie.
        match std::thread::Builder::new().name("scheduler-child".into()).spawn(move || sender.send(reap(id))) {
            Ok(_) => Ok(session),
            Err(error) => {
                drop(session);
                let _ = reap(id);
                Err(format!("cannot start a thread to wait for the process: {error}"))
            }
        }
    }

    /// How the child itself ended. It says so once.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        (&mut self.status).await.map_err(io::Error::other)?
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

fn start_watchdog(files: &[TempPath]) -> io::Result<(Child, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    let mut command = Command::new(SHELL);
    command.args(["-c", WATCHDOG, "scheduler-watchdog"]).args(files).env_clear().current_dir("/");
    // In a group of its own, it outlasts a signal to the scheduler's group.
    command.process_group(0).stdin(reader).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
    Ok((command.spawn()?, writer))
}

fn cannot_start(program: &str, error: &io::Error) -> String {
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
