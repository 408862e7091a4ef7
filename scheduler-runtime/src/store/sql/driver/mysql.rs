//! MySQL and MariaDB: a batch is one JSON document.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use sqlx::error::DatabaseError;
use sqlx::mysql::{MySqlDatabaseError, MySqlQueryResult, MySqlRow};
use sqlx::{Column, MySql, MySqlConnection, Row, TypeInfo};

use super::server::{self, Server, SessionLock};
use super::{Prepared, Sqlx, Trouble, bind_value};
use crate::Result;
use crate::store::sql::dialect::Dialect;
use crate::store::sql::session::{LOCK_TIMEOUT, STATEMENT_TIMEOUT, Sink};
use crate::store::sql::statement::{Parameter, Rows, Statement, Value};
use crate::store::{Store, StoreClass, StoreOptions};

inventory::submit! {
    StoreClass { schemes: &["mysql", "mariadb"], open: |options| Box::pin(open(options)) }
}

const LOCK: SessionLock = SessionLock {
    take: "SELECT GET_LOCK(CONCAT('scheduler:{salt}:', :node), 0)",
    is_free: "IS_FREE_LOCK(CONCAT('scheduler:{salt}:', t.node))",
};

async fn open(options: StoreOptions) -> Result<Arc<dyn Store>> {
    let target = server::parse::<MySql>(&options)?.charset("utf8mb4");
    let (lock, statement) = (LOCK_TIMEOUT.as_secs(), STATEMENT_TIMEOUT.as_secs());
    // READ COMMITTED takes no gap locks. Each of the two servers runs only its own kind of comment.
    let settings = format!(
        "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; \
         SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, sql_safe_updates = 0, \
         wait_timeout = 600, innodb_lock_wait_timeout = {lock}, lock_wait_timeout = {lock} \
         /*!80000 , max_execution_time = {statement}000 */ /*M!100600 , max_statement_time = {statement} */"
    );
    let address = format!("{}:{}", target.get_host(), target.get_port());
    Ok(Arc::new(Server::<MySql> { options: target, address, settings }.open(&options, LOCK).await?))
}

impl serde::Serialize for Value<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_none(),
            Self::Int(number) => serializer.serialize_i64(number),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl Sqlx for MySql {
    const DIALECT: Dialect = Dialect::MySql;

    fn run<'a>(
        connection: &'a mut MySqlConnection,
        statement: Statement,
        early: Option<Sink<'a>>,
    ) -> BoxFuture<'a, sqlx::Result<Rows>> {
        Box::pin(super::run::<Self>(connection, statement, early))
    }

    fn bind(query: Prepared<Self>, statement: &Statement, parameter: Parameter, turn: usize) -> Prepared<Self> {
        let Parameter::Batch = parameter else { return bind_value(query, statement.value(parameter, turn)) };
        let batch = &statement.batch;
        // MariaDB would read a JSON null as zero or as a word, so a null is a member that is not there.
        let row = |row| {
            let values = (0..batch.columns.len()).map(|column| (column, batch.value(row, column)));
            values.filter(|(_, value)| *value != Value::Null).collect::<std::collections::BTreeMap<_, _>>()
        };
        query.bind(serde_json::to_string(&statement.range.clone().map(row).collect::<Vec<_>>()).ok())
    }

    fn read(row: &MySqlRow, column: usize, rows: &mut Rows) -> sqlx::Result<()> {
        let kind = row.try_column(column)?.type_info().name();
        if kind.contains("INT") || kind == "BOOLEAN" {
            rows.push(row.try_get_unchecked::<Option<i64>, _>(column)?.into());
        } else if let Some(bytes) = row.try_get_unchecked(column)? {
            rows.push_bytes(bytes);
        } else {
            rows.push(Value::Null);
        }
        Ok(())
    }

    fn affected(result: &MySqlQueryResult) -> u64 {
        result.rows_affected()
    }

    fn trouble(error: &dyn DatabaseError) -> Option<Trouble> {
        match error.try_downcast_ref::<MySqlDatabaseError>()?.number() {
            // A deadlock, and MariaDB's "record has changed since last read".
            1213 | 1020 => Some(Trouble::Contended),
            1205 => Some(Trouble::Locked),
            1044 | 1045 | 1698 => Some(Trouble::Denied),
            1046 | 1049 => Some(Trouble::NoDatabase),
            1021 | 1114 => Some(Trouble::Full),
            _ => None,
        }
    }
}
