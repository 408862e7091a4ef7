use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use smol_str::SmolStr;

use super::{MemoryStore, Store};
use crate::clock::Clock;
use crate::{Error, Result};

/// What a store needs to open.
#[derive(Clone)]
#[non_exhaustive]
pub struct StoreOptions {
    /// The `jobStore.url` setting. It may hold a password.
    pub url: String,
    /// What the names of its tables or keys begin with.
    pub table_prefix: String,
    /// The cluster to open. Clusters with other names may share the tables and see nothing of it.
    pub instance_name: SmolStr,
    /// When this is a [test clock](Clock::is_manual), the store reads it instead of its server's.
    pub clock: Clock,
    /// Whether a durable store makes and migrates nothing, and fails as `NotFound` if the cluster is absent.
    pub must_exist: bool,
}

impl StoreOptions {
    /// The options for `url`, with the rest at the scheduler's defaults.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), ..Self::from_settings(&crate::model::Settings::default(), Clock::system()) }
    }

    pub(crate) fn from_settings(settings: &crate::model::Settings, clock: Clock) -> Self {
        Self {
            url: settings.job_store.url.clone(),
            table_prefix: settings.job_store.table_prefix.clone(),
            instance_name: settings.instance_name.clone(),
            clock,
            must_exist: false,
        }
    }

    /// `sqlite:jobs.db` and `sqlite://jobs.db` are relative; `sqlite:/var/jobs.db` and `sqlite:///var/jobs.db` are not.
    pub(crate) fn sqlite_file(&self) -> Result<PathBuf> {
        let refuse =
            |message: &str, help: &str| Err(Error::invalid(message).with_field("jobStore.url").with_help(help));
        let rest = self.url.split_once(':').map_or("", |(_, rest)| rest);
        let rest = rest.strip_prefix("//").unwrap_or(rest);
        let (path, parameters) = rest.split_once('?').unwrap_or((rest, ""));
        if path == ":memory:" || parameters.contains("mode=memory") {
            return refuse("a SQLite store must be a file", "for a store in memory, write `memory`");
        } else if path.is_empty() {
            return refuse("the URL names no file", "write `sqlite:jobs.db`");
        } else if !matches!(parameters, "" | "mode=rwc") {
            return refuse("a SQLite URL takes no parameters", "remove the `?` and what follows it");
        }
        Ok(percent_encoding::percent_decode_str(path).decode_utf8_lossy().as_ref().into())
    }

    /// The SQLite file that opening would make, if it is not there yet.
    pub(crate) fn absent_file(&self) -> Option<PathBuf> {
        self.sqlite_file().ok().filter(|file| self.scheme() == "sqlite" && file.try_exists().ok() == Some(false))
    }

    /// Whether the store lives and dies with one process.
    pub(crate) fn is_in_memory(&self) -> bool {
        self.scheme() == "memory" || self.url.starts_with("sqlite::memory:")
    }

    /// The part of the URL before its first colon, in lower case.
    pub fn scheme(&self) -> String {
        self.url.split(':').next().unwrap_or_default().to_ascii_lowercase()
    }
}

/// A store being opened.
pub type Opening = BoxFuture<'static, Result<Arc<dyn Store>>>;

/// A kind of store that `jobStore.url` can name. Register one with `inventory::submit!`.
pub struct StoreClass {
    /// The URL schemes that it answers to, in lower case.
    pub schemes: &'static [&'static str],
    /// Connects, and makes or migrates its tables.
    pub open: fn(StoreOptions) -> Opening,
}

inventory::collect!(StoreClass);

inventory::submit! {
    StoreClass {
        schemes: &["memory"],
        open: |options| Box::pin(async move { Ok(Arc::new(MemoryStore::private(options.clock)) as Arc<dyn Store>) }),
    }
}

/// The Cargo feature behind each scheme that this crate knows.
const FEATURES: [(&str, &[&str]); 4] = [
    ("sqlite", &["sqlite"]),
    ("postgres", &["postgres", "postgresql"]),
    ("mysql", &["mysql", "mariadb"]),
    ("redis", &["redis", "rediss", "valkey", "valkeys"]),
];

impl StoreClass {
    /// The class that the options' URL names.
    ///
    /// # Errors
    ///
    /// If there is none, or its Cargo feature is off.
    pub fn find(options: &StoreOptions) -> Result<&'static Self> {
        let scheme = options.scheme();
        let classes = || inventory::iter::<Self>.into_iter();
        classes().find(|class| class.schemes.contains(&scheme.as_str())).ok_or_else(|| {
            let help = match FEATURES.iter().find(|(_, schemes)| schemes.contains(&scheme.as_str())) {
                Some((feature, _)) => format!("enable the `{feature}` feature of scheduler-runtime"),
                None => match scheduler_cron::nearest(&scheme, classes().flat_map(|class| class.schemes).copied()) {
                    Some(nearest) => format!("did you mean `{nearest}`?"),
                    None => "write `memory`, `sqlite:jobs.db`, `postgres://…`, `mysql://…` or `redis://…`".into(),
                },
            };
            Error::invalid(format_args!("this program has no store for `{scheme}`"))
                .with_field("jobStore.url")
                .with_help(help)
        })
    }
}

/// Opens the store that the options' URL names.
///
/// # Errors
///
/// If no class answers to the URL, or the store cannot be reached, made or migrated.
pub async fn open(options: StoreOptions) -> Result<Arc<dyn Store>> {
    (StoreClass::find(&options)?.open)(options).await
}
