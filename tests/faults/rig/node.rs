//! One process of the cluster, from outside.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use super::{eventually, program};

/// A node that has not been started yet.
pub struct Launch {
    name: String,
    folder: PathBuf,
    command: Command,
}

impl Launch {
    pub(super) fn new(name: &str, folder: &Path, config: &Path) -> Self {
        let mut command = Command::new(std::env::current_exe().expect("this program's path"));
        command.current_dir(folder).env(program::NAME, name).env_remove("RUST_LOG").env_remove("SCHEDULER_PROFILES");
        command.arg("run").arg("-c").arg(config);
        Self { name: name.into(), folder: folder.into(), command }
    }

    pub fn set(mut self, key: &str, value: &str) -> Self {
        self.command.arg("--set").arg(format!("{key}={value}"));
        self
    }

    pub fn url(self, url: &str) -> Self {
        self.set("scheduler.jobStore.url", url)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    /// Starts the process, without waiting for it.
    pub fn spawn(mut self) -> Node {
        let stem = self.folder.join(&self.name);
        let log = File::create_new(stem.with_extension("log")).expect("each node to have a name of its own");
        let process = self.command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().expect("a process");
        Node { name: self.name, stem, process }
    }

    /// Starts the process, and waits until it fires.
    #[track_caller]
    pub fn start(self) -> Node {
        let mut node = self.spawn();
        node.await_start();
        node
    }

    /// Starts a process that must fail to start, and returns what it said.
    #[track_caller]
    pub fn refusal(self) -> String {
        let mut node = self.spawn();
        let (status, log) = (node.await_exit(), node.log());
        assert!(status.code() == Some(1) && !log.contains("panicked"), "{status}:\n{log}");
        log
    }
}

/// A running process. Dropping it is `kill -9`.
pub struct Node {
    pub name: String,
    /// The path of its files, without their extension.
    stem: PathBuf,
    process: Child,
}

impl Node {
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.stem.with_extension("log")).expect("a log")
    }

    #[track_caller]
    pub fn await_log(&self, text: &str) {
        eventually(&format!("{} logs `{text}`", self.name), || self.log().contains(text).then_some(()));
    }

    /// Waits until `field` of the node's health is there, as it reports through `report_health`.
    #[track_caller]
    pub fn await_health(&self, field: &str, present: bool) -> Value {
        eventually(&format!("{field} is {}in the health of {}", if present { "" } else { "not " }, self.name), || {
            let health: Value = serde_json::from_slice(&fs::read(self.stem.with_extension("health")).ok()?).ok()?;
            health.pointer(field).filter(|value| value.is_null() != present).cloned()
        })
    }

    #[track_caller]
    pub fn await_start(&mut self) {
        eventually(&format!("{} starts", self.name), || {
            let (ended, log) = (self.has_ended(), self.log());
            let started = log.contains(" started instance_id");
            assert!(started || !ended, "{} did not start:\n{log}", self.name);
            started.then_some(())
        });
    }

    pub fn has_ended(&mut self) -> bool {
        self.process.try_wait().expect("a child").is_some()
    }

    #[track_caller]
    pub fn await_exit(&mut self) -> ExitStatus {
        eventually(&format!("{} exits", self.name), || self.process.try_wait().expect("a child"))
    }

    pub fn signal(&mut self, signal: Signal) {
        // Once it has been waited for, its id may be another process's.
        assert!(!self.has_ended(), "{} has ended:\n{}", self.name, self.log());
        kill(Pid::from_raw(self.id().cast_signed()), signal).expect("a child that takes signals");
    }

    /// Shuts it down cleanly.
    #[track_caller]
    pub fn stop(mut self) {
        self.signal(Signal::SIGTERM);
        let status = self.await_exit();
        assert!(status.success(), "{} ended with {status}", self.name);
    }

    pub fn kill(mut self) {
        self.signal(Signal::SIGKILL);
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
