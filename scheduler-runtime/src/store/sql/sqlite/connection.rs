//! Running statements on a rusqlite connection.

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{ErrorCode, ffi};
use tokio::sync::mpsc::UnboundedSender;

use crate::store::sql::statement::{Mode, Rows, Statement, Value};
use crate::{Error, ErrorKind, Result};

/// How many rows are worth waking their reader for.
const HANDFUL: usize = 200;

/// The rows that are not sent to `early` are in the result.
pub(in crate::store::sql) fn run(
    connection: &rusqlite::Connection,
    statement: &Statement,
    early: Option<UnboundedSender<Rows>>,
) -> Result<Rows> {
    let (mut rows, before) = (Rows::default(), connection.total_changes());
    let mut work = || {
        if statement.mode == Mode::Script {
            let mut script = rusqlite::Batch::new(connection, &statement.sql);
            return script.by_ref().for_each(|mut step| fetch(&mut step, &mut rows, None));
        }
        let mut prepared = connection.prepare_cached(&statement.sql)?;
        for turn in statement.turns() {
            for (index, &parameter) in statement.parameters.iter().enumerate() {
                let value = match statement.value(parameter, turn) {
                    Value::Null => ValueRef::Null,
                    Value::Int(number) => ValueRef::Integer(number),
                    Value::Text(text) => ValueRef::Text(text.as_bytes()),
                };
                prepared.raw_bind_parameter(index + 1, ToSqlOutput::Borrowed(value))?;
            }
            fetch(&mut prepared, &mut rows, early.as_ref())?;
        }
        Ok(())
    };
    work().map_err(error)?;
    rows.affected = connection.total_changes() - before;
    Ok(rows)
}

fn fetch(
    prepared: &mut rusqlite::Statement<'_>,
    rows: &mut Rows,
    early: Option<&UnboundedSender<Rows>>,
) -> rusqlite::Result<()> {
    let width = prepared.column_count();
    let mut found = prepared.raw_query();
    while let Some(row) = found.next()? {
        rows.width = width;
        for column in 0..width {
            match row.get_ref(column)? {
                ValueRef::Integer(number) => rows.push(Value::Int(number)),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => rows.push_bytes(bytes),
                ValueRef::Null | ValueRef::Real(_) => rows.push(Value::Null),
            }
        }
        if let Some(early) = early.filter(|_| rows.len() == HANDFUL) {
            early.send(std::mem::take(rows)).ok();
        }
    }
    Ok(())
}

pub(in crate::store::sql) fn error(cause: rusqlite::Error) -> Error {
    const CONTENDED: [i32; 3] =
        [ffi::SQLITE_CONSTRAINT_UNIQUE, ffi::SQLITE_CONSTRAINT_PRIMARYKEY, ffi::SQLITE_BUSY_SNAPSHOT];
    // The text of other errors repeats the statement, which says nothing to a user.
    let message = match &cause {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    };
    if cause.sqlite_error().is_some_and(|error| CONTENDED.contains(&error.extended_code)) {
        return Error::new(ErrorKind::Contended, format_args!("another transaction got there first: {message}"));
    }
    let help = match cause.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => "another program holds a write transaction on it",
        Some(ErrorCode::DiskFull) => "free some space on its disk",
        Some(ErrorCode::SystemIoFailure) => "check that its disk works and has space",
        Some(ErrorCode::DatabaseCorrupt) => {
            "the file is corrupt: restore it from a backup, or try sqlite3's `.recover`"
        }
        Some(ErrorCode::NotADatabase) => "the file is corrupt, or was never a SQLite database: check `jobStore.url`",
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
            "check that this user may write the file and its folder"
        }
        _ => return Error::store(message),
    };
    Error::store(message).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_named() -> rusqlite::Result<()> {
        let connection = rusqlite::Connection::open_in_memory()?;
        connection.execute_batch("CREATE TABLE t (x); PRAGMA max_page_count = 4")?;
        let full = run(&connection, &Statement::script("INSERT INTO t VALUES (zeroblob(100000))"), None);
        let text = full.err().map(|error| error.to_string()).unwrap_or_default();
        assert!(text.contains("disk is full") && text.contains("free some space"), "{text}");
        Ok(())
    }
}
