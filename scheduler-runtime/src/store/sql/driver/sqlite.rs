//! SQLite through sqlx, for applications whose transactions are sqlx's. The store itself uses rusqlite.

use futures_util::future::BoxFuture;
use sqlx::error::DatabaseError;
use sqlx::sqlite::{SqliteQueryResult, SqliteRow};
use sqlx::{Row, Sqlite, SqliteConnection};

use super::{Prepared, Sqlx, Trouble, bind_value};
use crate::store::sql::dialect::Dialect;
use crate::store::sql::session::Sink;
use crate::store::sql::statement::{Parameter, Rows, Statement};

impl Sqlx for Sqlite {
    const DIALECT: Dialect = Dialect::Sqlite;

    fn run<'a>(
        connection: &'a mut SqliteConnection,
        statement: Statement,
        early: Option<Sink<'a>>,
    ) -> BoxFuture<'a, sqlx::Result<Rows>> {
        Box::pin(super::run::<Self>(connection, statement, early))
    }

    fn bind(query: Prepared<Self>, statement: &Statement, parameter: Parameter, turn: usize) -> Prepared<Self> {
        bind_value(query, statement.value(parameter, turn))
    }

    fn read(row: &SqliteRow, column: usize, rows: &mut Rows) -> sqlx::Result<()> {
        match row.try_get::<Option<i64>, _>(column) {
            Ok(number) => rows.push(number.into()),
            Err(_) => rows.push_bytes(row.try_get_unchecked(column)?),
        }
        Ok(())
    }

    fn affected(result: &SqliteQueryResult) -> u64 {
        result.rows_affected()
    }

    fn trouble(error: &dyn DatabaseError) -> Option<Trouble> {
        match error.code()?.parse().ok()? {
            rusqlite::ffi::SQLITE_BUSY_SNAPSHOT => Some(Trouble::Contended),
            rusqlite::ffi::SQLITE_BUSY => Some(Trouble::Locked),
            rusqlite::ffi::SQLITE_FULL => Some(Trouble::Full),
            _ => None,
        }
    }
}
