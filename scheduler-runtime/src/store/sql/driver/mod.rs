//! The databases that are reached through sqlx.

#[cfg(feature = "mysql")]
mod mysql;
#[cfg(feature = "postgres")]
mod notifications;
#[cfg(feature = "postgres")]
mod postgres;
mod server;
#[cfg(feature = "sqlx-sqlite")]
mod sqlite;

use futures_util::TryStreamExt;
use futures_util::future::BoxFuture;
use sqlx::error::DatabaseError;
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, Either, Executor, IntoArguments, Row};

use super::dialect::Dialect;
use super::session::Sink;
use super::statement::{Mode, Parameter, Rows, Statement};
use crate::store::Locked;
use crate::{Error, ErrorKind};

/// How many rows a [`Sink`] gets at a time.
const HANDFUL: usize = 32;

type Prepared<DB> = Query<'static, DB, <DB as sqlx::Database>::Arguments>;

/// What differs between sqlx's drivers.
pub(super) trait Sqlx: sqlx::Database {
    const DIALECT: Dialect;

    /// This is [`run`], whose bounds only a known database meets.
    fn run<'a>(
        connection: &'a mut Self::Connection,
        statement: Statement,
        early: Option<Sink<'a>>,
    ) -> BoxFuture<'a, sqlx::Result<Rows>>;

    fn bind(query: Prepared<Self>, statement: &Statement, parameter: Parameter, turn: usize) -> Prepared<Self>;

    /// Adds one value of `row` to `rows`.
    fn read(row: &Self::Row, column: usize, rows: &mut Rows) -> sqlx::Result<()>;

    fn affected(result: &Self::QueryResult) -> u64;

    fn trouble(error: &dyn DatabaseError) -> Option<Trouble>;
}

/// The errors that mean something particular to a scheduler.
pub(super) enum Trouble {
    Contended,
    Locked,
    Denied,
    NoDatabase,
    Full,
}

async fn run<DB: Sqlx>(
    connection: &mut DB::Connection,
    statement: Statement,
    mut early: Option<Sink<'_>>,
) -> sqlx::Result<Rows>
where
    for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
    DB::Arguments: IntoArguments<DB>,
{
    let mut rows = Rows::default();
    for turn in statement.turns() {
        // Only names that have been checked, and numbers, are ever written into a statement.
        let sql = AssertSqlSafe(statement.sql.clone());
        let mut results = if statement.mode == Mode::Script {
            connection.fetch_many(sqlx::raw_sql(sql))
        } else {
            let bind = |query, &parameter| DB::bind(query, &statement, parameter, turn);
            connection.fetch_many(statement.parameters.iter().fold(sqlx::query(sql), bind))
        };
        while let Some(result) = results.try_next().await? {
            match result {
                Either::Left(done) => rows.affected += DB::affected(&done),
                Either::Right(row) => {
                    rows.width = row.len();
                    (0..rows.width).try_for_each(|column| DB::read(&row, column, &mut rows))?;
                    if let Some(sink) = early.as_mut().filter(|_| rows.len() == HANDFUL) {
                        sink(&rows);
                        rows.clear();
                    }
                }
            }
        }
    }
    Ok(rows)
}

pub(super) fn error<DB: Sqlx>(cause: sqlx::Error) -> Error {
    let name = DB::DIALECT.name();
    let Some(refusal) = cause.as_database_error() else { return Error::store(format_args!("{name}: {cause}")) };
    let message = format!("{name}: {}", refusal.message());
    let help = match DB::trouble(refusal).or(refusal.is_unique_violation().then_some(Trouble::Contended)) {
        None => return Error::store(message),
        Some(Trouble::Contended) => {
            return Error::new(ErrorKind::Contended, format_args!("another transaction got there first: {message}"));
        }
        Some(Trouble::Locked) => return Error::store(message).with_cause(Locked),
        Some(Trouble::Denied) => "check the user and the password in `jobStore.url`",
        Some(Trouble::NoDatabase) => "make the database, or correct its name in `jobStore.url`",
        Some(Trouble::Full) => "free some space on the server's disk",
    };
    Error::store(message).with_help(help)
}

/// Binds a parameter that is one value.
fn bind_value<DB: Sqlx>(query: Prepared<DB>, value: super::statement::Value<'_>) -> Prepared<DB>
where
    for<'v> &'v str: sqlx::Encode<'v, DB> + sqlx::Type<DB>,
    Option<i64>: sqlx::Encode<'static, DB> + sqlx::Type<DB>,
{
    match value.text() {
        Some(text) => query.bind(text),
        None => query.bind(value.int()),
    }
}
