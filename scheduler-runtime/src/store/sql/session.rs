//! A connection, and the statements that are run on it.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join;
use jiff::Timestamp;

use super::dialect::Dialect;
use super::statement::{Lock, Names, Query, Row, Rows, Statement};
use crate::clock::Clock;
use crate::{Error, Result};

/// How long a server may take over a statement before it gives up by itself.
pub(super) const STATEMENT_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a statement waits for a lock.
pub(super) const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// How long to wait for what a healthy server answers at once.
pub(super) const PROMPT: Duration = Duration::from_secs(5);

/// How many rows SQLite is given to write at a time.
const PIECE: usize = 250;

/// Takes some of a statement's rows.
pub(super) type Sink<'a> = &'a mut (dyn for<'r> FnMut(&'r Rows) + Send);

/// What a driver provides.
#[async_trait]
pub(super) trait Connection: Send {
    /// Where rows arrive over time, `early` gets some of them meanwhile, and the result has the rest.
    async fn run(&mut self, statement: Statement, early: Option<Sink<'_>>) -> Result<Rows>;

    /// Says goodbye. Dropping a connection also ends it, and rolls back what it had begun.
    async fn close(self: Box<Self>) {}
}

/// What a connection is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

/// Where connections come from.
#[async_trait]
pub(super) trait Driver: Send + Sync + 'static {
    async fn connect(&self, access: Access) -> Result<Box<dyn Connection>>;
}

pub(super) struct Session {
    connection: Box<dyn Connection>,
    pub(super) names: Arc<Names>,
    /// How long to wait for an answer, on a connection that may have gone silent.
    pub(super) patience: Option<Duration>,
    /// Set while a statement has not been answered, after which the connection is of no more use.
    unanswered: bool,
    /// Under which it adds to the counts, so that no two transactions wait for the same counter.
    pub(super) writer: i64,
}

impl Session {
    pub(super) fn new(connection: Box<dyn Connection>, names: Arc<Names>) -> Self {
        Self { connection, names, patience: None, unanswered: false, writer: random_number() }
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.names.dialect
    }

    pub(super) fn is_usable(&self) -> bool {
        !self.unanswered
    }

    /// From now on, gives up on a server that takes longer than `patience`. SQLite bounds its own waits.
    pub(super) fn expect_within(&mut self, patience: Duration) {
        self.patience = (self.dialect() != Dialect::Sqlite).then_some(patience);
    }

    pub(super) async fn run(&mut self, query: Query) -> Result<Rows> {
        let mut rows = Rows::default();
        for statement in query.render(&self.names) {
            rows.append(self.ask(statement, None).await?);
        }
        Ok(rows)
    }

    /// Hands `sink` the rows a few at a time, so that reading them overlaps with the server's search for more.
    pub(super) async fn stream(&mut self, query: Query, sink: Sink<'_>) -> Result<()> {
        for statement in query.render(&self.names) {
            let rest = self.ask(statement, Some(&mut *sink)).await?;
            sink(&rest);
        }
        Ok(())
    }

    /// Runs the query that `make` makes of each piece of `items`.
    ///
    /// SQLite gets small pieces, and works on one while the next is made. For a server, each would be a round trip.
    pub(super) async fn run_in_pieces<T: Sync>(
        &mut self,
        items: &[T],
        make: impl Fn(&[T]) -> Result<Query> + Sync,
    ) -> Result<()> {
        let mut pieces = items.chunks(if self.dialect() == Dialect::Sqlite { PIECE } else { usize::MAX });
        let mut next = pieces.next().map(&make);
        while let Some(query) = next {
            let (ran, following) = join(self.run(query?), async { pieces.next().map(&make) }).await;
            next = ran.map(|_| following)?;
        }
        Ok(())
    }

    async fn ask(&mut self, statement: Statement, early: Option<Sink<'_>>) -> Result<Rows> {
        self.unanswered = true;
        let answer = within(self.patience, self.names.dialect, self.connection.run(statement, early)).await?;
        self.unanswered = false;
        answer
    }

    /// Runs `find`, a selection from `table` as `t`, and locks what it finds. It selects the handle, then `columns`.
    pub(super) async fn lock(&mut self, table: &str, columns: &str, find: Query, lock: Lock) -> Result<Rows> {
        let columns = format!("t.{{handle}}, {columns}");
        if self.dialect() != Dialect::MySql || lock == Lock::None {
            return self.run(find.columns(columns).lock(lock)).await;
        }
        // Through any other index than the primary key, InnoDB would lock index entries, which the holder of the row
        // then deadlocks on, and in an application's transaction the gaps between them as well.
        let found = self.run(find.columns("t.{handle}")).await?;
        let mut handles: Vec<_> = found.iter().map(|row| row.handle(0)).collect();
        handles.sort_unstable();
        self.run(Query::select(columns, format!("{{{table} t handle}}")).at(handles).lock(lock)).await
    }

    pub(super) async fn close(self) {
        if self.is_usable() {
            tokio::time::timeout(PROMPT, self.connection.close()).await.ok();
        }
    }

    /// The store's time, given the row that [`Dialect::now`] selected.
    pub(super) fn time(&self, clock: &Clock, row: Option<Row<'_>>) -> Result<Timestamp> {
        if clock.is_manual() || self.dialect() == Dialect::Sqlite {
            return Ok(clock.timestamp());
        }
        let time = row.and_then(|row| Timestamp::from_microsecond(row.value(0).int()?).ok());
        time.ok_or_else(|| Error::store("the server did not tell the time"))
    }

    pub(super) async fn now(&mut self, clock: &Clock) -> Result<Timestamp> {
        let rows = self.run(Query::plain(self.dialect().now())).await?;
        self.time(clock, rows.first())
    }
}

/// Fails if a server takes longer than `patience` over `work`.
pub(super) async fn within<T>(
    patience: Option<Duration>,
    dialect: Dialect,
    work: impl Future<Output = T>,
) -> Result<T> {
    let Some(patience) = patience else { return Ok(work.await) };
    let silent = |_| Error::store(format_args!("{} did not answer within {} s", dialect.name(), patience.as_secs()));
    tokio::time::timeout(patience, work).await.map_err(silent)
}

/// A positive number that no other process is likely to draw, with room above it.
pub(super) fn random_number() -> i64 {
    (std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()) >> 2) as i64 + 1
}
