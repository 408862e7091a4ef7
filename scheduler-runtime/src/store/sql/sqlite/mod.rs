//! SQLite: one file, which several processes on one machine may share.

mod attendance;
pub(super) mod connection;
mod turn;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rusqlite::{ErrorCode, OpenFlags};
use tokio::sync::oneshot;

use self::attendance::Files;
use self::turn::Turnstile;
use super::remote::Request;
use super::session::{Access, Connection, Driver, LOCK_TIMEOUT};
use super::{SqlStore, remote};
use crate::store::{Store, StoreClass, StoreOptions};
use crate::{Error, Result};

inventory::submit! {
    StoreClass { schemes: &["sqlite"], open: |options| Box::pin(open(options)) }
}

/// How long to wait between two tries at a lock that another process holds.
const RETRY: Duration = Duration::from_millis(1);

async fn open(options: StoreOptions) -> Result<Arc<dyn Store>> {
    let path = options.sqlite_file()?;
    let file = blocking(move || Database::locate(&path)).await?;
    let attendance = Box::new(Files::new(file.folder.clone()));
    Ok(Arc::new(SqlStore::open(&options, Arc::new(file), attendance).await?))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    // An application may schedule from a thread of its own, with no runtime to spare.
    let Ok(runtime) = tokio::runtime::Handle::try_current() else { return work() };
    runtime
        .spawn_blocking(work)
        .await
        .map_err(|cause| Error::store("work on the store's files was cut short").with_cause(cause))?
}

fn file_error(path: &Path, cause: std::io::Error) -> Error {
    Error::store(format_args!("could not use `{}`", path.display())).with_cause(cause)
}

#[derive(Clone)]
struct Database {
    path: PathBuf,
    /// Beside it, for the files by which processes see each other.
    folder: PathBuf,
}

impl Database {
    /// Resolves links, so that processes which reach the file by different paths meet in the same folder.
    fn locate(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path).map_err(|cause| file_error(path, cause))?;
        if let Some(parent) = path.parent().filter(|parent| !parent.is_dir()) {
            return Err(Error::store(format_args!("there is no folder `{}` for the SQLite file", parent.display()))
                .with_field("jobStore.url")
                .with_help("make the folder, or correct the path"));
        }
        let path = path.canonicalize().unwrap_or(path);
        let mut folder = path.clone().into_os_string();
        folder.push("-nodes");
        Ok(Self { path, folder: folder.into() })
    }

    fn open(&self, access: Access) -> rusqlite::Result<rusqlite::Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let create = if access == Access::Write { OpenFlags::SQLITE_OPEN_CREATE } else { OpenFlags::empty() };
        let mut connection = rusqlite::Connection::open_with_flags(&self.path, flags | create)?;
        connection.set_prepared_statement_cache_capacity(128);
        // SQLite's own handler sleeps ever longer, and so loses every race to a busy process.
        connection.busy_handler(Some(|tries: i32| {
            std::thread::sleep(RETRY);
            RETRY * tries.unsigned_abs() < LOCK_TIMEOUT
        }))?;
        let began = Instant::now();
        // Of two processes that switch a new file to WAL together, one fails without the handler being asked.
        while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || began.elapsed() > LOCK_TIMEOUT {
                return Err(error);
            }
            std::thread::sleep(RETRY);
        }
        connection.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY; \
             PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 67108864",
        )?;
        if access == Access::Write {
            connection.execute_batch("PRAGMA cache_size = -65536")?;
        }
        Ok(connection)
    }
}

#[async_trait]
impl Driver for Database {
    /// Each connection has a thread of its own, which ends with it.
    async fn connect(&self, access: Access) -> Result<Box<dyn Connection>> {
        let (database, (remote, mut requests), (opened, outcome)) =
            (self.clone(), remote::channel(), oneshot::channel());
        let serve = move || {
            let place = || format!("the SQLite file `{}`", database.path.display());
            let connection = match database.open(access) {
                Ok(connection) => connection,
                Err(cause) => return drop(opened.send(Err(connection::error(cause).context(place())))),
            };
            opened.send(Ok(())).ok();
            let mut turnstile = Turnstile::new(&database.folder);
            while let Some(Request { statement, early, reply }) = requests.queue.blocking_recv() {
                let turn = statement.sql.starts_with("BEGIN IMMEDIATE").then(|| turnstile.enter());
                let answer = connection::run(&connection, &statement, early).map_err(|error| error.context(place()));
                drop(turn);
                reply.send(answer).ok();
            }
            drop(connection);
            drop(requests);
        };
        let no_thread = |cause| Error::store("could not start a thread for SQLite").with_cause(cause);
        std::thread::Builder::new().name("scheduler-sqlite".into()).spawn(serve).map_err(no_thread)?;
        outcome.await.map_err(|_| remote::gone())??;
        Ok(Box::new(remote))
    }
}
