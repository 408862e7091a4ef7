//! From a [`Query`] to one dialect's SQL.
//!
//! A batch becomes arrays in PostgreSQL, one JSON document in MySQL, and a loop over a prepared statement in SQLite.

use std::fmt::Write;

use super::{Batch, Kind, Lock, Mode, Parameter, Query, Shape, Statement};
use crate::store::sql::dialect::Dialect;

/// What the tables and the cluster are called.
#[derive(Clone, Debug)]
pub(in crate::store::sql) struct Names {
    pub(in crate::store::sql) dialect: Dialect,
    pub(in crate::store::sql) prefix: String,
    pub(in crate::store::sql) cluster: i64,
    /// A random number of the cluster's own, which keeps its server-wide locks and channels apart from others'.
    pub(in crate::store::sql) salt: i64,
}

impl Names {
    /// Fills in the `{…}` of a statement's text.
    pub(in crate::store::sql) fn fill(&self, text: &str) -> String {
        let mut parts = text.split('{');
        let mut sql = parts.next().unwrap_or_default().to_owned();
        for (token, rest) in parts.filter_map(|part| part.split_once('}')) {
            sql += &self.token(token);
            sql += rest;
        }
        sql
    }

    fn token(&self, token: &str) -> String {
        let Self { dialect, prefix, cluster, salt } = self;
        let mut words = token.split(' ');
        match (words.next().unwrap_or_default(), words.next(), words.next(), dialect) {
            ("cluster", ..) => cluster.to_string(),
            ("salt", ..) => salt.to_string(),
            ("ours", .., Dialect::Postgres) => format!("cluster + 0 = {cluster}"),
            ("ours", ..) => format!("cluster = {cluster}"),
            ("handle", .., Dialect::Postgres) => "ctid".into(),
            ("handle", .., Dialect::Sqlite) => "rowid".into(),
            ("handle", .., Dialect::MySql) => "_rowid".into(),
            (table, None, ..) => format!("{prefix}{table}"),
            (table, Some(alias), Some("handle"), Dialect::MySql) => {
                format!("{prefix}{table} AS {alias} FORCE INDEX (PRIMARY)")
            }
            (table, Some(alias), Some(index), Dialect::MySql) => {
                format!("{prefix}{table} AS {alias} FORCE INDEX ({prefix}{table}_{index})")
            }
            (table, Some(alias), Some(index), Dialect::Sqlite) if index != "handle" => {
                format!("{prefix}{table} AS {alias} INDEXED BY {prefix}{table}_{index}")
            }
            (table, Some(alias), ..) => format!("{prefix}{table} AS {alias}"),
        }
    }
}

impl Query {
    /// The statements to run, in order: none for an empty batch, and several for a large one.
    pub(in crate::store::sql) fn render(mut self, names: &Names) -> Vec<Statement> {
        let ranges = self.batch.as_ref().map_or_else(|| std::iter::once(0..0).collect(), |batch| batch.chunks());
        if ranges.is_empty() {
            return Vec::new();
        }
        let mode = match (&self.shape, &self.batch, names.dialect) {
            (Shape::Script(_), ..) => Mode::Script,
            (_, Some(_), Dialect::Sqlite) => Mode::EachRow,
            // MariaDB has no lateral joins.
            (_, Some(_), Dialect::MySql) if !self.tail.is_empty() => Mode::EachRow,
            _ => Mode::Once,
        };
        // PostgreSQL looks up a list in one scan, at a third of the cost of a join.
        let is_list = self.among.is_some() && names.dialect == Dialect::Postgres;
        if let (Some(column), Some((name, _))) = (self.among, self.batch.as_ref().and_then(|it| it.columns.first())) {
            self.filters.push(if is_list {
                format!("{column} = ANY(@{name})")
            } else {
                format!("{column} = b.{name}")
            });
        }
        // Locks that wait are taken in one order, whatever plan an application's connection chooses.
        if let Some(column) = self.among.filter(|_| is_list && self.tail.is_empty() && self.lock.waits()) {
            self.tail = format!("ORDER BY {column}");
        }
        let source =
            self.batch.as_ref().filter(|_| mode == Mode::Once && !is_list).map(|batch| source(batch, names.dialect));
        let text = names.fill(&self.text(names.dialect, source));
        let (sql, parameters) = self.place(&text, names.dialect, mode);
        let (sql, scalars, batch) = (sql.into(), self.scalars, self.batch.unwrap_or_default());
        let whole = Statement { sql, mode, parameters, scalars, batch, range: 0..0 };
        ranges.into_iter().map(|range| Statement { range, ..whole.clone() }).collect()
    }

    /// `source` is the batch as a table, if it is one.
    fn text(&self, dialect: Dialect, source: Option<String>) -> String {
        let filter =
            if self.filters.is_empty() { String::new() } else { format!(" WHERE {}", self.filters.join(" AND ")) };
        let after = |word: &str, text: &str| if text.is_empty() { String::new() } else { format!(" {word} {text}") };
        let (tail, lock, source) = (&self.tail, dialect.lock(self.lock), source.unwrap_or_default());
        let joined = |table: &str| match (source.is_empty(), table.is_empty()) {
            (false, false) => format!("{source} STRAIGHT_JOIN {table}"),
            _ => format!("{source}{table}"),
        };
        match (&self.shape, dialect) {
            (Shape::Plain(text) | Shape::Script(text), _) => text.clone(),
            (Shape::Select { columns, from }, Dialect::Postgres) if !source.is_empty() => {
                // A subquery that cannot be flattened leaves the planner one plan: a probe for each row of the batch.
                let fence = if tail.is_empty() && self.lock == Lock::None { "OFFSET 0" } else { "" };
                let from = after("FROM", from);
                format!("SELECT x.* FROM {source}, LATERAL (SELECT {columns}{from}{filter} {tail}{fence}{lock}) AS x")
            }
            (Shape::Select { columns, from }, _) => {
                format!("SELECT {columns}{}{filter} {tail}{lock}", after("FROM", &joined(from)))
            }
            (Shape::Insert { table, adding }, _) => {
                let columns = || self.batch.iter().flat_map(|batch| &batch.columns).map(|(name, _)| name);
                let targets: String = columns().flat_map(|name| [", ", name]).collect();
                let values: String = columns().flat_map(|name| [", b.", name]).collect();
                let rows = match source.is_empty() {
                    true => format!("VALUES ({{cluster}}{values})"),
                    false => format!("SELECT {{cluster}}{values} FROM {source}"),
                };
                let conflict = adding.map(|(key, column)| match dialect {
                    Dialect::MySql => format!(" ON DUPLICATE KEY UPDATE {column} = {column} + b.{column}"),
                    _ => format!(
                        " ON CONFLICT ({key}) DO UPDATE SET {column} = {{{table}}}.{column} + excluded.{column}"
                    ),
                });
                format!("INSERT INTO {{{table}}} (cluster{targets}) {rows}{}", conflict.unwrap_or_default())
            }
            (Shape::Update { table, set }, Dialect::MySql) => format!("UPDATE {} SET {set}{filter}", joined(table)),
            (Shape::Update { table, set }, _) => format!("UPDATE {table} SET {set}{}{filter}", after("FROM", &source)),
            (Shape::Delete { table, .. }, Dialect::MySql) => format!("DELETE t FROM {}{filter}", joined(table)),
            (Shape::Delete { table, returning }, _) => {
                format!("DELETE FROM {table}{}{filter}{}", after("USING", &source), after("RETURNING", returning))
            }
        }
    }

    /// Turns `:name`, `b.name` and the `@column` or `@batch` of a source into placeholders.
    fn place(&self, text: &str, dialect: Dialect, mode: Mode) -> (String, Vec<Parameter>) {
        let is_word = |letter: char| letter.is_ascii_alphanumeric() || "_.:@".contains(letter);
        let columns = self.batch.as_ref().map_or(&[][..], |batch| &batch.columns);
        let column = |name| columns.iter().position(|(column, _)| *column == name).map(Parameter::Column);
        let (mut sql, mut parameters) = (String::with_capacity(text.len()), Vec::new());
        for piece in text.split_inclusive(|letter| !is_word(letter)) {
            let (word, gap) = piece.split_at(piece.trim_end_matches(|letter| !is_word(letter)).len());
            let parameter = match (word.strip_prefix(':'), word.strip_prefix("b."), word.strip_prefix('@')) {
                (Some(name), ..) => self.names.iter().position(|bound| *bound == name).map(Parameter::Scalar),
                (_, Some(name), _) if mode == Mode::EachRow => column(name),
                (.., Some("batch")) => Some(Parameter::Batch),
                (.., Some(name)) => column(name),
                _ => None,
            };
            parameters.extend(parameter);
            let _ = match (parameter, word.strip_prefix("b.")) {
                (Some(_), _) if dialect == Dialect::Postgres => write!(sql, "${}{gap}", parameters.len()),
                (Some(_), _) => write!(sql, "?{gap}"),
                // The batch's own names differ from the tables', so that no bare name is ambiguous.
                (None, Some(name)) => write!(sql, "b._{name}{gap}"),
                (None, None) => write!(sql, "{piece}"),
            };
        }
        (sql, parameters)
    }
}

/// The batch as a table named `b`.
fn source(batch: &Batch, dialect: Dialect) -> String {
    let list = |item: &dyn Fn(usize, &str, Kind) -> String| {
        let items = batch.columns.iter().enumerate().map(|(index, (name, kind))| item(index, name, *kind));
        items.collect::<Vec<_>>().join(", ")
    };
    if dialect == Dialect::Postgres {
        return format!(
            "unnest({}) AS b({})",
            list(&|_, name, _| format!("@{name}")),
            list(&|_, name, _| format!("_{name}"))
        );
    }
    let column = |index: usize, name: &str, kind: Kind| {
        // The server copies the batch to a table, which stays in memory only if its columns are narrow.
        let longest = (0..batch.len()).filter_map(|row| batch.value(row, index).text()).map(str::len).max();
        let kind = match (kind, longest.unwrap_or(0)) {
            (Kind::Int | Kind::Handle, _) => "BIGINT",
            (_, ..=64) => "VARCHAR(64) CHARACTER SET utf8mb4",
            (_, ..=512) => "VARCHAR(512) CHARACTER SET utf8mb4",
            _ => "LONGTEXT CHARACTER SET utf8mb4",
        };
        format!("_{name} {kind} PATH '$.\"{index}\"'")
    };
    format!("JSON_TABLE(@batch, '$[*]' COLUMNS ({})) AS b", list(&column))
}
