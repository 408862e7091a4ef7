//! Statements that are written once and rendered for each dialect.
//!
//! Their text is SQL with a few additions:
//!
//! | Written | Stands for |
//! |---|---|
//! | `{jobs}` | The table, with its prefix |
//! | `{jobs j key}` | The table as `j`, read through its index `key`; `handle` is the row's address |
//! | `j.{handle}` | The cheapest way back to a row, good while the transaction holds it |
//! | `j.{ours}` | That the row belongs to this cluster, in a form that never decides which index is used |
//! | `{cluster}` | This cluster's number |
//! | `:name` | A value given to [`Query::bind`] |
//! | `b.name` | A column of the [`Batch`], for each of whose rows the statement is made |

mod render;
mod rows;

use std::ops::Range;
use std::sync::Arc;

pub(super) use self::render::Names;
pub(super) use self::rows::{Batch, Handle, Kind, Row, Rows, Value};

/// How a selection locks the rows that it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lock {
    None,
    /// Against writers.
    Share,
    /// Against other writers. Where it can, it lets in those who only `Share` the rows.
    Change,
    /// Against everybody.
    Update,
    /// As `Update`, passing over what others hold.
    Skip,
    /// As `Skip`, on the aliases `j` and `t`. Where it can, it lets in those who only `Share` them.
    Claim,
}

impl Lock {
    fn waits(self) -> bool {
        matches!(self, Self::Share | Self::Change | Self::Update)
    }
}

#[derive(Clone, Debug)]
enum Shape {
    Plain(String),
    Script(String),
    Select { columns: String, from: String },
    Insert { table: &'static str, adding: Option<(&'static str, &'static str)> },
    Update { table: String, set: String },
    Delete { table: String, returning: &'static str },
}

/// A statement with its values, in no dialect yet.
#[derive(Clone, Debug)]
pub(super) struct Query {
    shape: Shape,
    filters: Vec<String>,
    tail: String,
    lock: Lock,
    names: Vec<&'static str>,
    scalars: Rows,
    batch: Option<Arc<Batch>>,
    /// A column whose value must be in the batch.
    among: Option<&'static str>,
}

impl Query {
    fn new(shape: Shape) -> Self {
        let (filters, tail, names) = Default::default();
        Self { shape, filters, tail, lock: Lock::None, names, scalars: Rows::default(), batch: None, among: None }
    }

    pub(super) fn plain(text: impl Into<String>) -> Self {
        Self::new(Shape::Plain(text.into()))
    }

    /// Several statements with no values, sent together. Any rows that they return must be integers, and equally wide.
    pub(super) fn script(text: impl Into<String>) -> Self {
        Self::new(Shape::Script(text.into()))
    }

    /// With an empty `from`, it selects from the batch alone.
    pub(super) fn select(columns: impl Into<String>, from: impl Into<String>) -> Self {
        Self::new(Shape::Select { columns: columns.into(), from: from.into() })
    }

    /// Adds the rows of `batch`, whose columns are named as the table's, to this cluster.
    pub(super) fn insert(table: &'static str, batch: Batch) -> Self {
        Self::new(Shape::Insert { table, adding: None }).each(batch)
    }

    /// As [`Self::insert`], but a row whose `key` is there already adds to that row's `column`.
    pub(super) fn accumulate(table: &'static str, batch: Batch, key: &'static str, column: &'static str) -> Self {
        Self::new(Shape::Insert { table, adding: Some((key, column)) }).each(batch)
    }

    /// The alias of `table` must be `t`.
    pub(super) fn update(table: impl Into<String>, set: impl Into<String>) -> Self {
        Self::new(Shape::Update { table: table.into(), set: set.into() })
    }

    /// The alias of `table` must be `t`.
    pub(super) fn delete(table: impl Into<String>) -> Self {
        Self::delete_returning(table, "")
    }

    pub(super) fn delete_returning(table: impl Into<String>, returning: &'static str) -> Self {
        Self::new(Shape::Delete { table: table.into(), returning })
    }

    pub(super) fn filter(mut self, condition: impl Into<String>) -> Self {
        self.filters.push(condition.into());
        self
    }

    /// `ORDER BY`, `LIMIT` and the like. With a batch, they apply for each of its rows.
    pub(super) fn tail(self, tail: impl Into<String>) -> Self {
        Self { tail: tail.into(), ..self }
    }

    pub(super) fn lock(self, lock: Lock) -> Self {
        Self { lock, ..self }
    }

    pub(super) fn bind<'a>(mut self, name: &'static str, value: impl Into<Value<'a>>) -> Self {
        self.names.push(name);
        self.scalars.push(value.into());
        self
    }

    pub(super) fn each(self, batch: Batch) -> Self {
        Self { batch: Some(Arc::new(batch)), ..self }
    }

    /// For the rows whose `column` is in `batch`, which has one column. Nothing else may refer to the batch.
    pub(super) fn among(self, column: &'static str, batch: Batch) -> Self {
        Self { among: Some(column), ..self.each(batch) }
    }

    /// For the rows of the alias `t` that have these handles.
    pub(super) fn at(self, handles: impl IntoIterator<Item = Handle>) -> Self {
        self.among("t.{handle}", Batch::of("handle", Kind::Handle, handles))
    }

    /// The same selection with other columns.
    pub(super) fn columns(mut self, list: impl Into<String>) -> Self {
        if let Shape::Select { columns, .. } = &mut self.shape {
            *columns = list.into();
        }
        self
    }
}

/// A condition that holds if `from` has a row which passes `filter`. Planners turn `EXISTS` into joins; this stays a probe.
pub(super) fn any(from: &str, filter: &str) -> String {
    format!("(SELECT 1 FROM {from} WHERE {filter} LIMIT 1) IS NOT NULL")
}

/// What one placeholder stands for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Parameter {
    Scalar(usize),
    /// A column of the batch: an array, or one value if the statement is made [for each row](Mode::EachRow).
    Column(usize),
    /// The whole batch, as JSON.
    Batch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Once,
    /// Once for each row of the batch.
    EachRow,
    /// Unprepared, since it may be several statements.
    Script,
}

/// A statement as a driver runs it.
#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub(super) sql: Arc<str>,
    pub(super) mode: Mode,
    pub(super) parameters: Vec<Parameter>,
    scalars: Rows,
    pub(super) batch: Arc<Batch>,
    /// The rows of the batch that it is for.
    pub(super) range: Range<usize>,
}

impl Statement {
    /// Text that is already in its dialect.
    pub(super) fn script(sql: &str) -> Self {
        let (parameters, scalars, batch) = Default::default();
        Self { sql: sql.into(), mode: Mode::Script, parameters, scalars, batch, range: 0..0 }
    }

    /// The rows of the batch to make it for, one at a time. A statement that is made once has one turn.
    pub(super) fn turns(&self) -> Range<usize> {
        if self.mode == Mode::EachRow { self.range.clone() } else { 0..1 }
    }

    /// The single value of a parameter in one of the turns.
    pub(super) fn value(&self, parameter: Parameter, turn: usize) -> Value<'_> {
        match parameter {
            Parameter::Scalar(index) => self.scalars.value(index),
            Parameter::Column(column) => self.batch.value(turn, column),
            Parameter::Batch => Value::Null,
        }
    }
}
