//! What PostgreSQL and MySQL have in common: connecting, and checking in on a connection that holds a lock.

use std::str::FromStr;
use std::sync::Arc;

use async_trait::async_trait;
use hashbrown::HashSet;
use sqlx::{ConnectOptions, Connection as _};
use tokio::sync::Mutex;

use super::{Sqlx, error};
use crate::model::Moment;
use crate::model::stored::{Incarnation, NodeRecord};
use crate::store::sql::nodes::{self, Attendance};
use crate::store::sql::session::{Access, Connection, Driver, PROMPT, Session, Sink};
use crate::store::sql::statement::{Query, Rows, Statement};
use crate::store::sql::{SqlStore, runs};
use crate::store::{Roll, StoreOptions};
use crate::{Error, ErrorKind, Result};

type Options<DB> = <<DB as sqlx::Database>::Connection as sqlx::Connection>::Options;

pub(super) struct Server<DB: Sqlx> {
    pub(super) options: Options<DB>,
    /// The host and port, for errors.
    pub(super) address: String,
    /// The script that each connection begins with.
    pub(super) settings: String,
}

/// How a node shows that its connection is there.
#[derive(Clone, Copy)]
pub(super) struct SessionLock {
    /// Selects 1 if it has taken the lock of the node `:node`, which lasts as long as the connection.
    pub(super) take: &'static str,
    /// Whether nobody else holds that of the node `t.node`.
    pub(super) is_free: &'static str,
}

/// The options in the URL. The error never repeats the URL, which may hold a password.
pub(super) fn parse<DB: Sqlx>(options: &StoreOptions) -> Result<Options<DB>> {
    let unreadable = |_| {
        Error::invalid(format_args!("this is not a {} URL", DB::DIALECT.name())).with_field("jobStore.url").with_help(
            format_args!("write `{}://user:password@host:port/database`, with `%`-escapes for any `/`, `?` or `#` in the password", options.scheme()),
        )
    };
    Ok(Options::<DB>::from_str(&options.url).map_err(unreadable)?.disable_statement_logging())
}

impl<DB: Sqlx> Server<DB> {
    pub(super) async fn open(self, options: &StoreOptions, lock: SessionLock) -> Result<SqlStore> {
        SqlStore::open(options, Arc::new(self), Box::new(Register { lock, line: Mutex::default() })).await
    }
}

#[async_trait]
impl<DB: Sqlx> Driver for Server<DB> {
    async fn connect(&self, _: Access) -> Result<Box<dyn Connection>> {
        let unreachable = |cause| error::<DB>(cause).context(format_args!("could not connect to {}", self.address));
        let mut connection = DB::Connection::connect_with(&self.options).await.map_err(unreachable)?;
        DB::run(&mut connection, Statement::script(&self.settings), None).await.map_err(unreachable)?;
        Ok(Box::new(Wire::<DB>(connection)))
    }
}

struct Wire<DB: Sqlx>(DB::Connection);

#[async_trait]
impl<DB: Sqlx> Connection for Wire<DB> {
    async fn run(&mut self, statement: Statement, early: Option<Sink<'_>>) -> Result<Rows> {
        DB::run(&mut self.0, statement, early.map(|sink| sink as Sink<'_>)).await.map_err(error::<DB>)
    }

    async fn close(self: Box<Self>) {
        self.0.close().await.ok();
    }
}

struct Register {
    lock: SessionLock,
    line: Mutex<Option<Line>>,
}

/// The connection that check-ins use, and the nodes whose locks it holds.
struct Line {
    session: Session,
    locked: HashSet<Incarnation>,
}

impl Register {
    async fn roll(&self, store: &SqlStore, Line { session, locked }: &mut Line, node: Incarnation) -> Result<Roll> {
        // A connection that this one replaces may hold the lock for a while yet.
        if !locked.contains(&node) {
            let taken = session.run(Query::plain(self.lock.take).bind("node", node.0)).await?;
            locked.extend(taken.first().filter(|row| row.flag(0)).map(|_| node));
        }
        let now = Moment::floor(session.now(&store.clock).await?);
        let sign = Query::update("{nodes t key}", "last_seen = :now, watched = :watched").filter("t.dead = 0");
        let signed =
            session.run(nodes::of(node, sign).bind("now", now).bind("watched", locked.contains(&node))).await?;
        if signed.affected == 0 {
            return Err(nodes::lease_lost());
        }
        let mut nodes = self.nodes(session).await?;
        nodes.iter_mut().for_each(|node| node.disconnected &= !locked.contains(&node.incarnation));
        Ok(Roll { now, nodes, runs: runs::held_by(session, node).await? })
    }
}

#[async_trait]
impl Attendance for Register {
    async fn check_in(&self, store: &SqlStore, node: Incarnation) -> Result<Roll> {
        let mut slot = self.line.lock().await;
        loop {
            let is_fresh = slot.as_ref().is_none_or(|line| !line.session.is_usable());
            let line = match &mut *slot {
                Some(line) if !is_fresh => line,
                _ => {
                    *slot = None;
                    let mut session = store.firing.connect().await?;
                    session.expect_within(PROMPT);
                    slot.insert(Line { session, locked: HashSet::new() })
                }
            };
            match self.roll(store, line, node).await {
                Err(error) if error.kind() == ErrorKind::Store => {
                    // An old connection that says at once that it is dead is worth one more try.
                    let again = !is_fresh && line.session.is_usable();
                    *slot = None;
                    if !again {
                        return Err(error);
                    }
                }
                result => return result,
            }
        }
    }

    async fn nodes(&self, session: &mut Session) -> Result<Vec<NodeRecord>> {
        nodes::read(session, &format!("CASE WHEN t.watched = 0 THEN 0 WHEN {} THEN 1 ELSE 0 END", self.lock.is_free))
            .await
    }

    async fn close(&self) {
        let line = self.line.lock().await.take();
        if let Some(line) = line {
            line.session.close().await;
        }
    }
}
