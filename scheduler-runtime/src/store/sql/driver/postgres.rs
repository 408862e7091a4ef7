//! PostgreSQL: batches are arrays, and a row's handle is its `ctid`.

use std::borrow::Cow;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use sqlx::encode::IsNull;
use sqlx::error::{BoxDynError, DatabaseError};
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgHasArrayType, PgQueryResult, PgRow, PgTypeInfo, PgValueFormat};
use sqlx::{Column, PgConnection, Postgres, Row, ValueRef};

use super::server::{self, Server, SessionLock};
use super::{Prepared, Sqlx, Trouble, bind_value, notifications};
use crate::Result;
use crate::store::sql::dialect::{Dialect, IDLE_WHILE_FIRING};
use crate::store::sql::session::{LOCK_TIMEOUT, STATEMENT_TIMEOUT, Sink};
use crate::store::sql::statement::{Kind, Parameter, Rows, Statement, Value};
use crate::store::{Store, StoreClass, StoreOptions};

inventory::submit! {
    StoreClass { schemes: &["postgres", "postgresql"], open: |options| Box::pin(open(options)) }
}

/// The tables swing between empty and huge faster than their statistics follow, so the planner is left no choice.
const PLANS: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; \
    SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off; SET enable_memoize = off; \
    SET jit = off; SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_generic_plan";

const LOCK: SessionLock = SessionLock {
    take: "SELECT 1 WHERE pg_try_advisory_lock(~({salt} # :node))",
    is_free: "CASE WHEN pg_try_advisory_lock_shared(~({salt} # t.node)) THEN pg_advisory_unlock_shared(~({salt} # t.node)) END",
};

async fn open(options: StoreOptions) -> Result<Arc<dyn Store>> {
    let mut target = server::parse::<Postgres>(&options)?;
    if target.get_application_name().is_none() {
        target = target.application_name("scheduler");
    }
    let settings = format!(
        "SET default_transaction_isolation = 'read committed'; SET statement_timeout = '{}s'; SET lock_timeout = '{}s'; \
         SET idle_in_transaction_session_timeout = '{IDLE_WHILE_FIRING}s'; SET client_min_messages = error; {PLANS}",
        STATEMENT_TIMEOUT.as_secs(),
        LOCK_TIMEOUT.as_secs(),
    );
    let address = format!("{}:{}", target.get_host(), target.get_port());
    let mut store = Server::<Postgres> { options: target.clone(), address, settings }.open(&options, LOCK).await?;
    // A test clock could not know that a notification is on its way.
    if !options.clock.is_manual() {
        store.tasks = notifications::start(&store, target).into();
    }
    Ok(Arc::new(store))
}

const TID: Oid = Oid(27);
const TID_ARRAY: Oid = Oid(1010);
const INTEGERS: [Oid; 3] = [Oid(20), Oid(21), Oid(23)];

/// A page and a place in it, as the six low bytes of an integer.
struct Tid(i64);

impl sqlx::Type<Postgres> for Tid {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_oid(TID)
    }
}

impl PgHasArrayType for Tid {
    fn array_type_info() -> PgTypeInfo {
        PgTypeInfo::with_oid(TID_ARRAY)
    }
}

impl sqlx::Encode<'_, Postgres> for Tid {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        buffer.extend_from_slice(&self.0.to_be_bytes()[2..]);
        Ok(IsNull::No)
    }
}

/// Text cannot hold NUL. Records have it escaped and no key has it, so another character that no key has finds the same.
fn storable(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "\u{1}").into() } else { text.into() }
}

impl Sqlx for Postgres {
    const DIALECT: Dialect = Dialect::Postgres;

    fn run<'a>(
        connection: &'a mut PgConnection,
        statement: Statement,
        early: Option<Sink<'a>>,
    ) -> BoxFuture<'a, sqlx::Result<Rows>> {
        Box::pin(super::run::<Self>(connection, statement, early))
    }

    fn bind(query: Prepared<Self>, statement: &Statement, parameter: Parameter, turn: usize) -> Prepared<Self> {
        let Parameter::Column(column) = parameter else {
            let value = statement.value(parameter, turn);
            return bind_value(query, value.text().map(storable).as_deref().map_or(value, Value::Text));
        };
        let values = statement.range.clone().map(|row| statement.batch.value(row, column));
        match statement.batch.columns[column].1 {
            Kind::Int => query.bind(values.map(Value::int).collect::<Vec<_>>()),
            Kind::Text => query.bind(values.map(|value| value.text().map(storable)).collect::<Vec<_>>()),
            Kind::Handle => query.bind(values.map(|value| value.int().map(Tid)).collect::<Vec<_>>()),
        }
    }

    fn read(row: &PgRow, column: usize, rows: &mut Rows) -> sqlx::Result<()> {
        let (value, kind) = (row.try_get_raw(column)?, row.try_column(column)?.type_info().oid());
        if value.is_null() {
            rows.push(Value::Null);
            return Ok(());
        }
        let bytes = value.as_bytes().map_err(sqlx::Error::Decode)?;
        let number = |start: i64| Value::Int(bytes.iter().fold(start, |number, &byte| number << 8 | i64::from(byte)));
        match kind {
            _ if value.format() == PgValueFormat::Text => rows.push(row.try_get_unchecked::<i64, _>(column)?.into()),
            Some(TID) => rows.push(number(0)),
            Some(oid) if INTEGERS.contains(&oid) => rows.push(number(-i64::from(bytes.first() > Some(&0x7f)))),
            _ => rows.push_bytes(bytes),
        }
        Ok(())
    }

    fn affected(result: &PgQueryResult) -> u64 {
        result.rows_affected()
    }

    fn trouble(error: &dyn DatabaseError) -> Option<Trouble> {
        match &*error.code()? {
            "40001" | "40P01" => Some(Trouble::Contended),
            "55P03" => Some(Trouble::Locked),
            "28000" | "28P01" => Some(Trouble::Denied),
            "3D000" => Some(Trouble::NoDatabase),
            "53100" => Some(Trouble::Full),
            _ => None,
        }
    }
}
