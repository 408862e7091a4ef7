//! A scratch set of tables on each kind of database, and plain SQL to look at them with.

use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use scheduler_runtime::model::stored::{Changes, Incarnation, NodeRecord, NodeWrite};
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::sql::sqlx::{self, AssertSqlSafe, Connection};
use scheduler_runtime::store::{self, Purpose, Store, StoreOptions};
use scheduler_runtime::{Error, Result};
use tempfile::TempDir;

use crate::servers::Server;

pub const CROWD: usize = 100;

/// Makes a test on each database of each `async fn(Database)` that it names. Those after `servers:` leave out SQLite.
macro_rules! on_each {
    ($($case:ident),* $(; servers: $($server_case:ident),*)?) => {
        on_each!(@kind sqlite, cfg(test), $($case)*);
        on_each!(@kind postgres, ignore = "needs PostgreSQL", $($case)* $($($server_case)*)?);
        on_each!(@kind mysql, ignore = "needs MariaDB", $($case)* $($($server_case)*)?);
    };
    (@kind $kind:ident, $attribute:meta, $($case:ident)*) => {
        mod $kind {$(
            #[tokio::test(flavor = "multi_thread")]
            #[$attribute]
            async fn $case() {
                super::$case(crate::database::Database::$kind()).await;
            }
        )*}
    };
}

/// Evaluates `$body` with `$connection` as a new sqlx connection of the right type.
macro_rules! connected {
    ($database:expr, |$connection:ident| $body:expr) => {
        match $database.url.split(':').next() {
            Some("sqlite") => connected!(@as SqliteConnection, format!("{}?mode=rwc", $database.url), $connection, $body),
            Some("postgres") => connected!(@as PgConnection, $database.url, $connection, $body),
            _ => connected!(@as MySqlConnection, $database.url, $connection, $body),
        }
    };
    (@as $type:ident, $url:expr, $connection:ident, $body:expr) => {{
        let mut $connection = sqlx::$type::connect(&$url).await.unwrap();
        $body
    }};
}

#[derive(Clone)]
pub struct Database {
    pub url: String,
    pub prefix: String,
    _folder: Option<Arc<TempDir>>,
}

impl Database {
    pub fn at(url: String) -> Self {
        Self { url, prefix: format!("t{:x}_", fastrand::u32(..)), _folder: None }
    }

    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let url = format!("sqlite:{}/jobs.db", folder.path().display());
        Self { _folder: Some(Arc::new(folder)), ..Self::at(url) }
    }

    pub fn postgres() -> Self {
        static SERVER: LazyLock<Server> = LazyLock::new(Server::postgres);
        Self::at(SERVER.url())
    }

    pub fn mysql() -> Self {
        static SERVER: LazyLock<Server> = LazyLock::new(Server::mysql_or_mariadb);
        Self::at(SERVER.url())
    }

    pub fn with_url(&self, url: String) -> Self {
        Self { url, ..self.clone() }
    }

    pub fn is(&self, scheme: &str) -> bool {
        self.url.starts_with(scheme)
    }

    pub fn file(&self) -> &str {
        self.url.strip_prefix("sqlite:").unwrap()
    }

    pub fn options(&self) -> StoreOptions {
        let mut options = StoreOptions::new(&self.url);
        options.table_prefix = self.prefix.clone();
        options
    }

    pub async fn open(&self) -> Result<Arc<dyn Store>> {
        store::open(self.options()).await
    }

    pub async fn refusal(&self) -> Error {
        self.open().await.err().expect("the store to be refused")
    }

    /// A store in which the node of this number has joined.
    pub async fn node(&self, number: i64) -> Arc<dyn Store> {
        let node = NodeRecord {
            incarnation: Incarnation(number),
            instance_id: number.to_string().into(),
            application: "tests".into(),
            revision: 0,
            release: 0,
            started: Moment::MIN,
            checkin_interval: Duration::from_secs(1),
            timeout: Duration::from_secs(15),
            firing: true,
            lacks: Vec::new(),
            last_seen: Moment::MIN,
            disconnected: false,
            dead: false,
        };
        let store = self.open().await.unwrap();
        let join = Changes { nodes: vec![NodeWrite::Join(node)], ..Changes::default() };
        store.begin(Purpose::Reshape).await.unwrap().commit(join).await.unwrap();
        store
    }

    /// `@` stands for the table prefix.
    pub fn sql(&self, text: &str) -> AssertSqlSafe<String> {
        AssertSqlSafe(text.replace('@', &self.prefix))
    }

    pub async fn execute(&self, text: &str) {
        connected!(self, |connection| sqlx::raw_sql(self.sql(text)).execute(&mut connection).await.map(drop).unwrap());
    }

    pub async fn count(&self, from: &str) -> i64 {
        let select = self.sql(&format!("SELECT COUNT(*) FROM {from}"));
        connected!(self, |connection| sqlx::query_scalar(select).fetch_one(&mut connection).await.unwrap())
    }

    /// A started scheduler. Its target `note` notes the trigger, and `fail` does too and fails once it is cancelled.
    pub async fn scheduler(&self) -> (Scheduler, Fires) {
        let fires = Fires::default();
        let (noted, failed) = (fires.clone(), fires.clone());
        let scheduler = Scheduler::builder()
            .config_text("scheduler: {}")
            .set("scheduler.jobStore.url", &*self.url)
            .set("scheduler.jobStore.tablePrefix", &*self.prefix)
            .target("note", move |context: JobContext| {
                noted.note(&context);
                async {}
            })
            .target("fail", move |context: JobContext| {
                failed.note(&context);
                async move {
                    context.cancelled().await;
                    anyhow::Result::<()>::Err(anyhow::anyhow!("as it should"))
                }
            });
        let scheduler = scheduler.build().await.unwrap();
        scheduler.start().await.unwrap();
        (scheduler, fires)
    }

    /// The same, with [`CROWD`] runs of `fail` from one claim.
    pub async fn crowded_scheduler(&self) -> (Scheduler, Fires) {
        let (scheduler, fires) = self.scheduler().await;
        let add = |batch: Batch, key: String| {
            batch.schedule(JobDetail::new(&key, "fail"), Trigger::new(&key, Schedule::now()))
        };
        scheduler.apply((0..CROWD).map(|index| format!("crowd{index}")).fold(Batch::new(), add)).await.unwrap();
        eventually(async || fires.0.lock().unwrap().len() == CROWD).await;
        assert_eq!(self.count("@runs").await, 1, "they share a row");
        (scheduler, fires)
    }
}

#[derive(Clone, Default)]
pub struct Fires(Arc<Mutex<Vec<Key>>>);

impl Fires {
    fn note(&self, context: &JobContext) {
        self.0.lock().unwrap().push(context.trigger().key.clone());
    }

    pub fn of(&self, trigger: &str) -> usize {
        self.0.lock().unwrap().iter().filter(|key| **key == trigger).count()
    }

    pub async fn reach(&self, trigger: &str, count: usize) {
        eventually(async || self.of(trigger) >= count).await;
    }
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let began = Instant::now();
    while !holds().await {
        assert!(began.elapsed() < Duration::from_secs(120), "it did not happen");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// A job of the target `note`, and a trigger of the same key that is due at once.
pub fn due_now(key: &str) -> Batch {
    Batch::new()
        .schedule(JobDetail::new(key, "note"), Trigger::new(key, Schedule::at(Moment::floor(jiff::Timestamp::now()))))
}

#[track_caller]
pub fn assert_says(error: &Error, words: &[&str]) {
    let text = error.to_string();
    assert!(words.iter().all(|word| text.contains(word)), "expected {words:?} in: {text}");
}
