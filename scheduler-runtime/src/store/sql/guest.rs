//! Working inside a transaction that the application has begun, under a savepoint, so that a failure leaves it usable.

use std::any::Any;

use super::SqlStore;
use super::dialect::Dialect;
use super::remote::{self, Request, Requests};
use super::session::Session;
use super::transaction::SqlTransaction;
use crate::store::{Purpose, Store, Transaction};
use crate::{Error, Result};

/// What the scheduler means to do in an application's transaction.
pub(crate) struct Visit<'a> {
    pub(crate) store: &'a dyn Store,
    pub(crate) purpose: Purpose,
    /// Whether it only adds rows to jobs, and changes no job that is already there.
    pub(crate) only_adds: bool,
}

impl<'a> Visit<'a> {
    /// Returns `work` as a future whose statements come out of the queue, for the holder of the connection to run.
    fn start<T, F: Future<Output = Result<T>>>(
        self,
        dialect: Dialect,
        work: impl FnOnce(Box<dyn Transaction + 'a>) -> F,
    ) -> Result<(impl Future<Output = Result<T>>, Requests)> {
        let store = (self.store as &dyn Any).downcast_ref::<SqlStore>().filter(|store| store.names.dialect == dialect);
        let store = store.ok_or_else(|| {
            Error::invalid(format_args!(
                "this is a {} transaction, and the scheduler's store is elsewhere",
                dialect.name()
            ))
            .with_help("point `jobStore.url` at the application's database")
        })?;
        let (remote, requests) = remote::channel();
        let session = Session::new(Box::new(remote), store.names.clone());
        let begin = SqlTransaction::guest(store, session, self.purpose, self.only_adds);
        Ok((async move { work(Box::new(begin.await?)).await }, requests))
    }

    #[cfg(feature = "sqlite")]
    pub(crate) fn on_rusqlite<T, F: Future<Output = Result<T>>>(
        self,
        connection: &rusqlite::Connection,
        work: impl FnOnce(Box<dyn Transaction + 'a>) -> F,
    ) -> Result<T> {
        use std::task::{Context, Poll, Waker};

        use super::sqlite::connection::{error, run};

        let (work, mut requests) = self.start(Dialect::Sqlite, work)?;
        connection.execute_batch("SAVEPOINT scheduler").map_err(error)?;
        // If this is called from a task, that task's turn must not run out while nothing can yield.
        let mut work = std::pin::pin!(tokio::task::coop::unconstrained(work));
        let result = loop {
            if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                break result;
            }
            match requests.queue.try_recv() {
                Ok(Request { statement, early, reply }) => drop(reply.send(run(connection, &statement, early))),
                Err(_) => std::thread::sleep(std::time::Duration::from_micros(100)),
            }
        };
        let result =
            result.and_then(|value| connection.execute_batch("RELEASE scheduler").map(|()| value).map_err(error));
        result.inspect_err(|_| drop(connection.execute_batch("ROLLBACK TO scheduler; RELEASE scheduler")))
    }
}

#[cfg(any(feature = "postgres", feature = "mysql", feature = "sqlx-sqlite"))]
pub use self::with_sqlx::Database;

#[cfg(any(feature = "postgres", feature = "mysql", feature = "sqlx-sqlite"))]
mod with_sqlx {
    use sqlx::Connection;

    use super::{Request, Result, Transaction, Visit};
    use crate::store::sql::driver::{Sqlx, error};

    /// A sqlx database whose transactions the scheduler can work in: `Postgres`, `MySql` or `Sqlite`, each behind its feature.
    #[expect(private_bounds, reason = "only this crate can implement it")]
    pub trait Database: Sqlx {}

    impl<DB: Sqlx> Database for DB {}

    impl<'a> Visit<'a> {
        pub(crate) async fn on_sqlx<DB: Database, T, F: Future<Output = Result<T>>>(
            self,
            connection: &mut DB::Connection,
            work: impl FnOnce(Box<dyn Transaction + 'a>) -> F,
        ) -> Result<T> {
            let (work, mut requests) = self.start(DB::DIALECT, work)?;
            // sqlx rolls this back even if the future is dropped.
            let mut savepoint = connection.begin().await.map_err(error::<DB>)?;
            let serve = async {
                while let Some(Request { statement, early, reply }) = requests.queue.recv().await {
                    drop(early);
                    reply.send(DB::run(&mut savepoint, statement, None).await.map_err(error::<DB>)).ok();
                }
            };
            let (result, ()) = futures_util::future::join(work, serve).await;
            match result {
                Ok(value) => savepoint.commit().await.map(|()| value).map_err(error::<DB>),
                Err(refusal) => {
                    savepoint.rollback().await.ok();
                    Err(refusal)
                }
            }
        }
    }
}
