//! What the three kinds of database say differently, beyond the shape of a statement.

use super::session::LOCK_TIMEOUT;
use super::statement::{Batch, Kind, Lock, Query};
use crate::store::{Purpose, StoreOptions};
use crate::{Error, Result};

/// How long the server lets a transaction sit idle, in seconds. After that, a frozen node's locks are gone.
pub(super) const IDLE_WHILE_FIRING: u32 = 10;
/// An edit may have a hundred thousand rows to think about.
const IDLE_WHILE_EDITING: u32 = 60;
/// How many locks the gates that have no row of their own share.
pub(super) const STRIPES: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
    MySql,
}

impl Dialect {
    pub(super) fn of(options: &StoreOptions) -> Result<Self> {
        match options.scheme().as_str() {
            "sqlite" => Ok(Self::Sqlite),
            "postgres" | "postgresql" => Ok(Self::Postgres),
            "mysql" | "mariadb" => Ok(Self::MySql),
            other => Err(Error::invalid(format_args!("a `{other}` store has no tables")).with_field("jobStore.url")),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "PostgreSQL",
            Self::MySql => "MySQL",
        }
    }

    /// Whether writers go on side by side. SQLite has one at a time, which therefore holds every row.
    pub(super) fn locks_rows(self) -> bool {
        self != Self::Sqlite
    }

    /// The clause that locks the alias `t`.
    pub(super) fn lock(self, lock: Lock) -> &'static str {
        match (self, lock) {
            (Self::Sqlite, _) | (_, Lock::None) => "",
            (Self::Postgres, Lock::Share) => " FOR KEY SHARE",
            // MySQL must be told not to lock the batch, in words that MariaDB lacks. Each runs only its own kind of comment.
            (Self::MySql, Lock::Share) => " /*!80000 FOR SHARE OF t */ /*M! LOCK IN SHARE MODE */",
            (Self::MySql, Lock::Change | Lock::Update) => " FOR UPDATE /*!80000 OF t */",
            (Self::MySql, Lock::Skip) => " FOR UPDATE /*!80000 OF t */ SKIP LOCKED",
            (Self::Postgres, Lock::Change) => " FOR NO KEY UPDATE",
            (Self::Postgres, Lock::Update) => " FOR UPDATE",
            (Self::Postgres, Lock::Claim) => " FOR NO KEY UPDATE OF j, t SKIP LOCKED",
            (Self::Postgres, Lock::Skip) | (Self::MySql, Lock::Claim) => " FOR UPDATE SKIP LOCKED",
        }
    }

    /// A join that reads its left side first.
    pub(super) fn ordered_join(self) -> &'static str {
        if self == Self::MySql { "STRAIGHT_JOIN" } else { "CROSS JOIN" }
    }

    /// Selects the server's clock, in microseconds. SQLite's is the process's own.
    pub(super) fn now(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT 0",
            Self::Postgres => "SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS bigint)",
            Self::MySql => "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
        }
    }

    pub(super) fn begin(self, purpose: Purpose) -> String {
        let editing = matches!(purpose, Purpose::Edit | Purpose::Reshape | Purpose::Look);
        let idle = if editing { IDLE_WHILE_EDITING } else { IDLE_WHILE_FIRING };
        let wait = if purpose == Purpose::Complete { 1 } else { LOCK_TIMEOUT.as_secs() };
        match self {
            Self::Sqlite if purpose == Purpose::Look => "BEGIN".into(),
            Self::Sqlite => "BEGIN IMMEDIATE".into(),
            Self::Postgres if editing => format!("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '{idle}s'"),
            Self::Postgres if purpose == Purpose::Complete => format!("BEGIN; SET LOCAL lock_timeout = '{wait}s'"),
            Self::Postgres => "BEGIN".into(),
            Self::MySql => {
                format!("SET SESSION wait_timeout = {idle}, innodb_lock_wait_timeout = {wait}; START TRANSACTION")
            }
        }
    }

    /// `verb` is `COMMIT` or `ROLLBACK`.
    pub(super) fn end(self, verb: &str) -> Query {
        Query::script(if self == Self::MySql { format!("{verb}; SET SESSION wait_timeout = 600") } else { verb.into() })
    }

    /// Keeps edits and reshapes apart. PostgreSQL's row locks are not fair, so a stream of edits would starve a reshape.
    pub(super) fn edit_lock(self, exclusive: bool) -> &'static str {
        match (self, exclusive) {
            (Self::Sqlite, _) => "SELECT 1",
            (Self::Postgres, false) => "SELECT 1 FROM pg_advisory_xact_lock_shared({salt})",
            (Self::Postgres, true) => {
                "SELECT 1 FROM pg_advisory_xact_lock({salt}); UPDATE {clusters} SET edition = edition + 1 WHERE id = {cluster}"
            }
            (Self::MySql, false) => "SELECT 1 FROM {clusters} WHERE id = {cluster} LOCK IN SHARE MODE",
            (Self::MySql, true) => "SELECT 1 FROM {clusters} WHERE id = {cluster} FOR UPDATE",
        }
    }

    /// Takes these of the [`STRIPES`] locks, in order, until the transaction ends.
    pub(super) fn stripe_locks(self, stripes: impl IntoIterator<Item = u64>) -> Query {
        let query = match self {
            Self::MySql => {
                Query::select("1", "{stripes t key}").filter("t.{ours} AND t.stripe = b.stripe").lock(Lock::Update)
            }
            _ => Query::select("1", "pg_advisory_xact_lock({salt} + 1 + b.stripe)"),
        };
        query.each(Batch::of("stripe", Kind::Int, stripes))
    }

    /// Selects a number above all that it has selected before, without making anybody wait.
    pub(super) fn next_number(self) -> Query {
        match self {
            Self::Sqlite => Query::plain("UPDATE {fences} SET id = id + 1 RETURNING id"),
            Self::Postgres => Query::plain("SELECT nextval('{fences}')"),
            Self::MySql => Query::script(
                "INSERT INTO {fences} () VALUES (); SET @fence = LAST_INSERT_ID(); \
                 DELETE FROM {fences} WHERE id = @fence; SELECT @fence",
            ),
        }
    }

    /// Holds at least where `column` contains `:search` in any case of ASCII letters. `:search` is in lower case.
    pub(super) fn contains(self, column: &str) -> String {
        match self {
            Self::Sqlite => format!("instr(lower({column}), :search) > 0"),
            Self::Postgres => format!("strpos(lower({column}), :search) > 0"),
            Self::MySql => format!(
                "INSTR(LOWER(CONVERT({column} USING latin1)), LOWER(CONVERT(CAST(:search AS BINARY) USING latin1))) > 0"
            ),
        }
    }

    /// The text in `column`, in a form that no index is in the order of. The other dialects are told which to use.
    pub(super) fn unindexed(self, column: &str) -> String {
        if self == Self::Postgres { format!("{column} || ''") } else { column.into() }
    }

    /// The order of the rows that wait at a gate: the highest priority first, and then the earliest due.
    pub(super) fn order_at_gate(self) -> &'static str {
        if self == Self::MySql { "t.turn, t.waiting_since" } else { "t.priority DESC, t.due" }
    }

    /// The sum of a column, as an integer.
    pub(super) fn sum(self, column: &str) -> String {
        format!("CAST(SUM({column}) AS {})", if self == Self::MySql { "SIGNED" } else { "bigint" })
    }
}
