//! Throw-away database servers on loopback, with their default durability.
//!
//! A server never outlives the process that started it, even if that is killed or keeps it in a static.
//! `SCHEDULER_TEST_POSTGRES`, `_MARIADB`, `_MYSQL` and `_REDIS` name a program to run instead of the installed one.

#![allow(dead_code, reason = "each binary that includes this file uses a part of it")]

use std::fs::{self, File};
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// The password in every server's URL.
pub const PASSWORD: &str = "throw-away-password";

const NOBODY: u32 = 65534;
const PATIENCE: Duration = Duration::from_secs(180);

/// Reads the server's process id each time it changes. Its input ends when its owner does, however that happens.
const JANITOR: &str = r#"
    while read -r line; do pid=$line; done
    if [ -n "$pid" ]; then kill -s "$1" "$pid"; sleep 2; fi
    rm -rf "$2""#;

/// A make of server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Postgres,
    Mariadb,
    Mysql,
    Redis,
}

impl Kind {
    /// The variable that may name its program.
    pub fn variable(self) -> String {
        format!("SCHEDULER_TEST_{self:?}").to_uppercase()
    }

    fn program(self) -> PathBuf {
        if let Some(program) = std::env::var_os(self.variable()) {
            return program.into();
        }
        let (found, remedy) = match self {
            Self::Postgres => (debian_postgres().or_else(|| find("postgres")), "install the package postgresql"),
            Self::Mariadb => (find("mariadbd"), "install the package mariadb-server"),
            Self::Redis => (find("redis-server").or_else(|| find("valkey-server")), "install the package redis-server"),
            // On Debian, `mysqld` is MariaDB.
            Self::Mysql => (None, "install MySQL"),
        };
        found.unwrap_or_else(|| panic!("no {self:?} server: {remedy}, or name its program in {}", self.variable()))
    }

    /// The signal for a clean stop that does not wait for clients.
    fn stop_signal(self) -> &'static str {
        if self == Self::Postgres { "INT" } else { "TERM" }
    }

    /// The signal for a crash. Only PostgreSQL's own takes all of its processes down at once.
    fn kill_signal(self) -> &'static str {
        if self == Self::Postgres { "QUIT" } else { "KILL" }
    }

    fn ready_line(self) -> &'static str {
        match self {
            Self::Postgres => "is ready to accept connections",
            Self::Mariadb | Self::Mysql => "ready for connections",
            Self::Redis => "Ready to accept connections",
        }
    }
}

fn find(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).chain(["/usr/sbin".into()]).map(|folder| folder.join(name)).find(|it| it.is_file())
}

fn debian_postgres() -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").ok()?.flatten();
    versions.map(|version| version.path().join("bin/postgres")).filter(|it| it.is_file()).max()
}

/// A port below those that the system hands to clients, so that it is still free after a restart.
pub fn free_port() -> u16 {
    let mut ports = std::iter::repeat_with(|| fastrand::u16(12_000..32_000)).take(1000);
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).expect("a free port on loopback")
}

/// A server with one empty database, in a folder of its own. Dropping it removes both.
pub struct Server {
    kind: Kind,
    program: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
    as_root: bool,
    port: u16,
    process: Option<Child>,
    janitor: Child,
}

impl Server {
    pub fn postgres() -> Self {
        Self::with_arguments(Kind::Postgres, &[])
    }

    pub fn mariadb() -> Self {
        Self::with_arguments(Kind::Mariadb, &[])
    }

    /// MySQL itself, whose `mysqld` must be named in `SCHEDULER_TEST_MYSQL`.
    pub fn mysql() -> Self {
        Self::with_arguments(Kind::Mysql, &[])
    }

    /// MySQL if `SCHEDULER_TEST_MYSQL` names one, and otherwise MariaDB.
    pub fn mysql_or_mariadb() -> Self {
        if std::env::var_os(Kind::Mysql.variable()).is_some() { Self::mysql() } else { Self::mariadb() }
    }

    /// Redis or Valkey. By default these keep only snapshots, so [`kill`](Self::kill) loses recent writes.
    pub fn redis() -> Self {
        Self::with_arguments(Kind::Redis, &[])
    }

    /// Starts a server with more arguments on its command line.
    pub fn with_arguments(kind: Kind, arguments: &[&str]) -> Self {
        let program = kind.program();
        let folder = tempfile::Builder::new().prefix("scheduler-server-").tempdir().expect("a folder").keep();
        let janitor = Command::new("sh")
            .args(["-c", JANITOR, "janitor", kind.kill_signal()])
            .arg(&folder)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("a shell");
        let as_root = fs::metadata(&folder).expect("the new folder").uid() == 0;
        let arguments = arguments.iter().map(|&argument| argument.to_owned()).collect();
        let mut server = Self { kind, program, arguments, folder, as_root, port: free_port(), process: None, janitor };
        server.initialize();
        // Another process may take the port between the look and the launch.
        if server.launch().is_err() {
            server.port = free_port();
            server.start();
        }
        server
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The value for `jobStore.url`. Its user may do anything, such as make more databases.
    pub fn url(&self) -> String {
        self.url_through(self.port)
    }

    /// The URL for reaching the server through a proxy on another loopback port.
    pub fn url_through(&self, port: u16) -> String {
        match self.kind {
            Kind::Postgres => format!("postgres://scheduler:{PASSWORD}@127.0.0.1:{port}/postgres"),
            Kind::Mariadb | Kind::Mysql => format!("mysql://scheduler:{PASSWORD}@127.0.0.1:{port}/scheduler"),
            Kind::Redis => format!("redis://:{PASSWORD}@127.0.0.1:{port}"),
        }
    }

    /// Stops it cleanly, and waits until it has.
    pub fn stop(&mut self) {
        self.end(self.kind.stop_signal());
    }

    /// Ends it as a crash would.
    pub fn kill(&mut self) {
        self.end(self.kind.kill_signal());
    }

    /// Starts it again on the same port and data, and waits until it is ready.
    pub fn start(&mut self) {
        if let Err(log) = self.launch() {
            panic!("{} did not start:\n{log}", self.program.display());
        }
    }

    /// Kills it and throws its data away, so that it is empty when it starts again.
    pub fn wipe(&mut self) {
        self.kill();
        fs::remove_dir_all(self.path("data")).expect("the data to be removable");
        self.initialize();
    }

    /// What it has logged since it last started.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.path("log")).unwrap_or_default()).into_owned()
    }

    fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    /// A command that runs in the folder and writes to a fresh log.
    fn command(&self, program: &Path) -> Command {
        let log = File::create(self.path("log")).expect("a log file");
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("LC_ALL", "C").stdin(Stdio::null());
        command.stdout(log.try_clone().expect("a second handle")).stderr(log);
        match self.kind {
            Kind::Postgres if self.as_root => {
                chown(&self.folder, Some(NOBODY), Some(NOBODY)).expect("root to give the folder away");
                command.uid(NOBODY).gid(NOBODY);
            }
            Kind::Mariadb | Kind::Mysql => {
                command.args(["--no-defaults".into(), format!("--datadir={}", self.path("data"))]);
                command.env("TMPDIR", &self.folder).args(self.as_root.then_some("--user=root"));
            }
            _ => {}
        }
        command
    }

    fn initialize(&self) {
        let write = |name, text: &str| fs::write(self.path(name), text).expect("a writable folder");
        let beside = |name| Some(self.program.with_file_name(name)).filter(|it| it.is_file()).or_else(|| find(name));
        let (program, arguments) = match self.kind {
            Kind::Redis => return fs::create_dir(self.path("data")).expect("a writable folder"),
            Kind::Postgres => {
                write("password", PASSWORD);
                (beside("initdb"), "-D data -U scheduler --pwfile=password --auth=password -E UTF8 --no-sync")
            }
            Kind::Mariadb => (beside("mariadb-install-db"), "--skip-test-db --skip-name-resolve"),
            Kind::Mysql => (Some(self.program.clone()), "--initialize-insecure"),
        };
        let mut command = self.command(&program.expect("the program that makes a new database"));
        let status = command.args(arguments.split(' ')).status();
        assert!(status.as_ref().is_ok_and(|it| it.success()), "{command:?} failed: {status:?}\n{}", self.log());
        if self.kind != Kind::Postgres {
            let user = "'scheduler'@'127.0.0.1'";
            let statements = format!(
                "CREATE DATABASE IF NOT EXISTS scheduler;\n\
                 CREATE USER IF NOT EXISTS {user} IDENTIFIED BY '{PASSWORD}';\n\
                 GRANT ALL ON *.* TO {user} WITH GRANT OPTION;\n"
            );
            write("init.sql", &statements);
        }
    }

    /// On failure, returns the log.
    fn launch(&mut self) -> Result<(), String> {
        assert!(self.process.is_none(), "the server is running already");
        let mut command = self.command(&self.program);
        let port = self.port.to_string();
        match self.kind {
            Kind::Postgres => command.args(["-D", "data", "-h", "127.0.0.1", "-p", &port, "-k", "", "-N", "500"]),
            Kind::Redis => command
                .args(["--dir", "data", "--bind", "127.0.0.1", "--port", &port])
                .args(["--requirepass", PASSWORD]),
            Kind::Mariadb | Kind::Mysql => command
                .args(["--bind-address=127.0.0.1", "--skip-name-resolve", "--max-connections=500"])
                .args([format!("--port={port}"), format!("--socket={}", self.path("socket"))])
                .arg(format!("--init-file={}", self.path("init.sql")))
                .args((self.kind == Kind::Mysql).then_some("--mysqlx=OFF")),
        };
        let mut process = command.args(&self.arguments).spawn().map_err(|error| error.to_string())?;
        self.tell_janitor(&process.id().to_string());
        let deadline = Instant::now() + PATIENCE;
        while !self.log().contains(self.kind.ready_line()) {
            if Instant::now() > deadline || !matches!(process.try_wait(), Ok(None)) {
                let _ = (process.kill(), process.wait());
                self.tell_janitor("");
                return Err(self.log());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        self.process = Some(process);
        Ok(())
    }

    fn end(&mut self, signal: &str) {
        let Some(mut process) = self.process.take() else { return };
        let sent = Command::new("sh").args(["-c", &format!("kill -s {signal} {}", process.id())]).status();
        sent.and_then(|_| process.wait()).expect("the server to end");
        self.tell_janitor("");
    }

    fn tell_janitor(&mut self, pid: &str) {
        let input = self.janitor.stdin.as_mut().expect("the janitor's input is a pipe");
        writeln!(input, "{pid}").expect("the janitor to be listening");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        // Waiting closes its input, upon which it removes the folder.
        let _ = self.janitor.wait();
    }
}
