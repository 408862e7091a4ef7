//! Runs `crate::PROGRAM` in a folder of its own, as a user would.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Only a test that is about to fail waits this long.
const DEADLINE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

pub struct Folder {
    folder: TempDir,
    pub env: Vec<(&'static str, &'static str)>,
}

impl Folder {
    pub fn empty() -> Self {
        Self { folder: TempDir::new().expect("a folder"), env: vec![("TZ", "UTC"), ("USER", "operator")] }
    }

    pub fn with(yaml: &str) -> Self {
        let folder = Self::empty();
        folder.write("applicationContext.yaml", yaml);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(".draft"), text).expect("a file");
        fs::rename(self.path(".draft"), self.path(name)).expect("a rename");
    }

    /// A file that is not there yet reads as empty.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// `line` is split at blanks, and `~` stands for a blank within an argument.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(crate::PROGRAM);
        command.args(line.split_whitespace().map(|argument| argument.replace('~', " ")));
        command.current_dir(&self.folder).stdin(Stdio::null());
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).envs(self.env.iter().copied());
        command
    }

    /// Standard output and standard error of a command that must end with `status`.
    #[track_caller]
    pub fn ends(&self, status: i32, line: &str) -> (String, String) {
        let output = self.command(line).output().expect("the program starts");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("text"));
        assert_eq!(output.status.code(), Some(status), "{line}\n{stdout}{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.ends(0, line).0
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).expect("JSON")
    }

    /// Standard error of a command that fails and has no result.
    #[track_caller]
    pub fn refused(&self, line: &str) -> String {
        let (stdout, stderr) = self.ends(1, line);
        assert_eq!(stdout, "");
        stderr
    }

    pub fn spawn(&self, line: &str) -> Running {
        Running::start(self.command(line).stdout(Stdio::null()))
    }
}

/// A process that is killed when the test ends.
pub struct Running {
    child: Child,
    log: tempfile::TempPath,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().expect("a log").into_temp_path();
        Self { child: command.stderr(File::create(&log).expect("a log")).spawn().expect("it starts"), log }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).expect("the log")
    }

    #[track_caller]
    pub fn logs(&mut self, text: &str) {
        eventually(text, || {
            let has_ended = self.child.try_wait().expect("its status").is_some();
            let found = self.log().contains(text);
            assert!(found || !has_ended, "it ended without logging `{text}`");
            found
        });
    }

    pub fn signal(&self, name: &str) {
        let sent = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.child.id())).status();
        assert!(sent.expect("a shell").success());
    }

    #[track_caller]
    pub fn exits(&mut self, status: i32) {
        eventually("the exit", || self.child.try_wait().expect("its status").is_some());
        assert_eq!(self.child.wait().expect("its status").code(), Some(status));
    }

    #[track_caller]
    pub fn stop(&mut self) {
        self.signal("TERM");
        self.exits(0);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
        if std::thread::panicking() {
            eprintln!("its log:\n{}", self.log());
        }
    }
}
