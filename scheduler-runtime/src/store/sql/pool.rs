//! The connections that transactions and queries share.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use super::dialect::Dialect;
use super::session::{Access, Driver, PROMPT, STATEMENT_TIMEOUT, Session, within};
use super::statement::{Names, Query, Rows};
use crate::{Error, ErrorKind, Result};

const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// Servers and firewalls drop connections that have been idle for long.
const LONGEST_IDLE: Duration = Duration::from_secs(120);
/// A little longer than the server's own limit, whose error says more.
const PATIENCE: Duration = STATEMENT_TIMEOUT.saturating_add(Duration::from_secs(2));

pub(super) struct Pool {
    driver: Arc<dyn Driver>,
    names: Arc<Names>,
    access: Access,
    places: Arc<Semaphore>,
    idle: Mutex<Vec<(Session, Instant)>>,
    /// Each rollback under way holds a receiver.
    rollbacks: Mutex<Vec<watch::Receiver<()>>>,
}

impl Pool {
    pub(super) fn new(driver: Arc<dyn Driver>, names: Arc<Names>, access: Access, size: usize) -> Arc<Self> {
        let (places, idle, rollbacks) = (Arc::new(Semaphore::new(size)), Mutex::default(), Mutex::default());
        Arc::new(Self { driver, names, access, places, idle, rollbacks })
    }

    /// A connection that is no part of the pool.
    pub(super) async fn connect(&self) -> Result<Session> {
        let dialect = self.names.dialect;
        let patience = (dialect != Dialect::Sqlite).then_some(PROMPT);
        let connection = within(patience, dialect, self.driver.connect(self.access)).await??;
        let mut session = Session::new(connection, self.names.clone());
        session.expect_within(PATIENCE);
        Ok(session)
    }

    /// Begins a transaction with `script`, which the server must answer within `patience` if there is one.
    pub(super) async fn begin(self: &Arc<Self>, script: Query, patience: Option<Duration>) -> Result<(Lease, Rows)> {
        // What a dropped transaction had locked must be free for whatever its owner does next.
        let rollbacks = self.rollbacks.lock().clone();
        for mut rollback in rollbacks {
            rollback.changed().await.ok();
        }
        let mut place = self.place().await?;
        loop {
            let idle = self.take_idle();
            let is_fresh = idle.is_none();
            let session = match idle {
                Some(session) => session,
                None => self.connect().await?,
            };
            let mut lease = Lease { held: Some((session, place)), pool: self.clone(), open: true };
            let (session, began) = (lease.session()?, Instant::now());
            session.expect_within(patience.unwrap_or(PATIENCE));
            let result = session.run(script.clone()).await;
            session.expect_within(PATIENCE);
            let error = match result {
                Ok(rows) => return Ok((lease, rows)),
                Err(error) => error,
            };
            // After a restart of the server, all the idle connections are dead, and say so at once.
            self.idle.lock().clear();
            match lease.held.take() {
                Some((_, again)) if !is_fresh && error.kind() == ErrorKind::Store && began.elapsed() < PROMPT => {
                    place = again
                }
                _ => return Err(error),
            }
        }
    }

    /// A connection outside any transaction, which is known to work.
    pub(super) async fn get(self: &Arc<Self>) -> Result<Lease> {
        self.once(Query::script("SELECT 1")).await
    }

    /// Runs a script that is quick and needs no transaction.
    pub(super) async fn once(self: &Arc<Self>, script: Query) -> Result<Lease> {
        let (mut lease, _) = self.begin(script, Some(PROMPT)).await?;
        lease.open = false;
        Ok(lease)
    }

    async fn place(&self) -> Result<OwnedSemaphorePermit> {
        let busy =
            |_| Error::store(format_args!("no connection to the store came free within {} s", LONGEST_WAIT.as_secs()));
        let place = tokio::time::timeout(LONGEST_WAIT, self.places.clone().acquire_owned()).await.map_err(busy)?;
        place.map_err(|_| closed())
    }

    fn take_idle(&self) -> Option<Session> {
        let mut idle = self.idle.lock();
        idle.retain(|(_, since)| since.elapsed() < LONGEST_IDLE);
        idle.pop().map(|(session, _)| session)
    }

    fn give_back(&self, session: Session) {
        if session.is_usable() && !self.places.is_closed() {
            self.idle.lock().push((session, Instant::now()));
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.places.is_closed()
    }

    pub(super) async fn close(&self) {
        self.places.close();
        let idle = std::mem::take(&mut *self.idle.lock());
        for (session, _) in idle {
            session.close().await;
        }
    }
}

pub(super) fn closed() -> Error {
    Error::store("the store has been closed")
}

/// A connection out of the pool. Dropping it rolls back what has not been committed.
pub(super) struct Lease {
    held: Option<(Session, OwnedSemaphorePermit)>,
    pool: Arc<Pool>,
    open: bool,
}

impl Lease {
    pub(super) fn session(&mut self) -> Result<&mut Session> {
        self.held.as_mut().map(|(session, _)| session).ok_or_else(closed)
    }

    pub(super) async fn run(&mut self, query: Query) -> Result<Rows> {
        self.session()?.run(query).await
    }

    pub(super) async fn commit(mut self) -> Result<()> {
        self.run(self.pool.names.dialect.end("COMMIT")).await?;
        self.open = false;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some((mut session, place)) = self.held.take() else { return };
        if !self.open {
            return self.pool.give_back(session);
        }
        // Otherwise the end of the connection is the rollback.
        let (true, Ok(runtime)) = (session.is_usable(), Handle::try_current()) else { return };
        let (pool, (done, watcher)) = (self.pool.clone(), watch::channel(()));
        let mut rollbacks = self.pool.rollbacks.lock();
        rollbacks.retain(|rollback| rollback.has_changed().is_ok());
        rollbacks.push(watcher);
        runtime.spawn(async move {
            session.expect_within(PROMPT);
            if session.run(session.dialect().end("ROLLBACK")).await.is_ok() {
                pool.give_back(session);
            }
            drop((place, done));
        });
    }
}
