//! One scenario's store, files and journal.

use std::cell::OnceCell;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use nix::sys::signal::Signal;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::HistoryRow;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::node::Launch;
use super::servers::Server;
use super::{Node, Note, Proxy, Step, Store, block_on, eventually, insist, journal, store};

pub const CHECK_IN: Duration = Duration::from_millis(500);
pub const LEASE: Duration = Duration::from_secs(4);

pub struct Cluster {
    pub store: Store,
    pub url: String,
    pub prefix: String,
    folder: TempDir,
    config: PathBuf,
    observer: OnceCell<Scheduler>,
}

impl Cluster {
    /// A cluster that has no node yet. Its nodes will declare the `jobDetails` and `triggers` of `declarations`.
    pub fn new(store: Store, declarations: Value) -> Self {
        Self::at(store, (store != Store::Sqlite).then(|| store.shared_server()), declarations)
    }

    pub fn at(store: Store, server: Option<&Server>, declarations: Value) -> Self {
        let folder = tempfile::Builder::new().prefix("scheduler-faults-").tempdir().expect("a folder");
        let url = server.map_or_else(|| format!("sqlite:{}/jobs.db", folder.path().display()), Server::url);
        let prefix = format!("t{:08x}_", fastrand::u32(..));
        let mut cluster = Self { store, url, prefix, folder, config: PathBuf::new(), observer: OnceCell::new() };
        cluster.config = cluster.write_config("applicationContext", declarations);
        cluster
    }

    fn write_config(&self, name: &str, mut declarations: Value) -> PathBuf {
        let health = json!({ "targetMethod": "report_health", "scope": "node", "at": "startup" });
        declarations["jobDetails"].as_object_mut().expect("some jobs").entry("health").or_insert(health);
        declarations["scheduler"] = json!({
            "application": "billing",
            "history": { "runsPerTrigger": 1_000_000 },
            "jobStore": {
                "url": self.url,
                "tablePrefix": self.prefix,
                // However late a slot is, it is owed.
                "misfireThreshold": "1h",
                "clusterCheckinInterval": format!("{CHECK_IN:?}"),
                "clusterTimeout": format!("{LEASE:?}"),
            },
        });
        let path = self.path(&format!("{name}.yaml"));
        fs::write(&path, format!("{declarations:#}")).expect("a writable folder");
        path
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn node(&self, name: &str) -> Launch {
        Launch::new(name, self.folder.path(), &self.config)
    }

    /// A node with a file of its own.
    pub fn node_declaring(&self, name: &str, declarations: &Value) -> Launch {
        Launch::new(name, self.folder.path(), &self.write_config(name, declarations.clone()))
    }

    /// A node that reaches the shared server through a proxy of its own.
    pub fn node_behind_proxy(&self, name: &str) -> (Launch, Proxy) {
        let server = self.store.shared_server();
        let proxy = Proxy::to(server.port(), self.store);
        // The proxy must be able to read commits, and MySQL itself offers TLS by default.
        let plain = if matches!(self.store, Store::Mariadb) { "?ssl-mode=disabled" } else { "" };
        (self.node(name).url(&(server.url_through(proxy.port()) + plain)), proxy)
    }

    /// Starts nodes all at once, and waits until they all fire.
    #[track_caller]
    pub fn start<const N: usize>(&self, names: [&str; N]) -> [Node; N] {
        let mut nodes = names.map(|name| self.node(name).spawn());
        nodes.iter_mut().for_each(Node::await_start);
        nodes
    }

    /// Freezes a node. SQLite has one writer, so there it waits for a moment at which that is not the node.
    pub fn freeze(&self, node: &mut Node) {
        let _writer = (self.store == Store::Sqlite).then(|| self.lock_file());
        node.signal(Signal::SIGSTOP);
        let threads = format!("/proc/{}/task", node.id());
        eventually("every thread has stopped", || {
            let mut states =
                fs::read_dir(&threads).ok()?.flatten().map(|it| fs::read_to_string(it.path().join("stat")));
            states.all(|state| state.is_ok_and(|state| state.contains(") T "))).then_some(())
        });
    }

    /// Holds SQLite's write lock until the result is dropped.
    pub fn lock_file(&self) -> rusqlite::Connection {
        let connection = store::sqlite(&self.url);
        connection.execute_batch("BEGIN IMMEDIATE").expect("the write lock");
        connection
    }

    /// Ends the runs that go on `until` this name.
    pub fn release(&self, name: &str) {
        fs::write(self.path(name), "").expect("a writable folder");
    }

    pub fn journal(&self) -> Vec<Note> {
        journal::read(self.folder.path())
    }

    pub fn notes(&self, job: &str, step: Step) -> Vec<Note> {
        self.journal().into_iter().filter(|note| note.job == job && note.step == step).collect()
    }

    /// Waits until `job` has taken `step` this many times, and returns the note of the last.
    #[track_caller]
    pub fn await_note(&self, job: &str, step: Step, count: usize) -> Note {
        insist(|| {
            let notes = self.notes(job, step);
            notes
                .get(count - 1)
                .cloned()
                .ok_or_else(|| format!("{job} has more than {} notes of {step:?}", notes.len()))
        })
    }

    /// Waits until `node` begins another run.
    #[track_caller]
    pub fn await_work_on(&self, node: &Node) -> Note {
        let seen = self.journal().len();
        eventually(&format!("{} begins a run", node.name), || {
            self.journal().into_iter().skip(seen).find(|note| note.step == Step::Began && note.node == node.name)
        })
    }

    /// Uses the store as a program does that is no member of the cluster.
    #[track_caller]
    pub fn ask<T>(&self, question: impl AsyncFnOnce(&Scheduler) -> scheduler_runtime::Result<T>) -> T {
        let connect = || block_on(Scheduler::builder().config(&self.config).connect()).expect("the store to open");
        block_on(question(self.observer.get_or_init(connect))).expect("the store to answer")
    }

    pub fn run_now(&self, job: &str) {
        self.ask(async |scheduler| scheduler.run_now(job).await);
    }

    /// The history of `job`, earliest first.
    pub fn history(&self, job: &str) -> Vec<HistoryRow> {
        let query = HistoryQuery { job: Some(job.into()), limit: 1_000_000, ..HistoryQuery::default() };
        self.ask(async |scheduler| scheduler.history(&query).await).into_iter().rev().collect()
    }

    /// Waits until the history of `job` is as long as `expected`, and checks that it has just those outcomes.
    #[track_caller]
    pub fn await_outcomes(&self, job: &str, expected: &[Outcome]) -> Vec<HistoryRow> {
        let long_enough = || Some(self.history(job)).filter(|history| history.len() >= expected.len());
        let history = eventually(&format!("{job} has the outcomes {expected:?}"), long_enough);
        assert_eq!(history.iter().map(|row| row.outcome).collect::<Vec<_>>(), expected, "{history:#?}");
        history
    }

    /// What every node has logged, dead or alive.
    pub(super) fn logs(&self) -> String {
        let files = fs::read_dir(self.folder.path()).expect("the folder").flatten().map(|file| file.path());
        let logs = files.filter(|path| path.extension().is_some_and(|it| it == "log"));
        logs.map(|path| format!("--- {}\n{}", path.display(), fs::read_to_string(&path).unwrap_or_default())).collect()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("The journal and the logs are kept in {}.\n{}", self.folder.path().display(), self.logs());
        } else if let Some(observer) = self.observer.take() {
            block_on(observer.shutdown());
        }
    }
}
