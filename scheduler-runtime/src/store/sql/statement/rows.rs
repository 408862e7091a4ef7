//! Values on their way to and from a database, with all their text in one buffer.

use std::ops::Range;

use serde::Serialize;

use crate::Result;
use crate::model::{Key, Moment};
use crate::store::sql::codec;

/// The address of a row: `ctid` in PostgreSQL, and the integer primary key elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::store::sql) struct Handle(i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::store::sql) enum Value<'a> {
    Null,
    Int(i64),
    Text(&'a str),
}

impl<'a> Value<'a> {
    pub(in crate::store::sql) fn int(self) -> Option<i64> {
        if let Self::Int(number) = self { Some(number) } else { None }
    }

    pub(in crate::store::sql) fn text(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

macro_rules! values_from {
    ($($type:ty => |$it:ident| $value:expr,)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from($it: $type) -> Self {
                $value
            }
        }
    )*};
}

values_from! {
    i64 => |it| Value::Int(it),
    bool => |it| Value::Int(it.into()),
    usize => |it| Value::Int(i64::try_from(it).unwrap_or(i64::MAX)),
    u64 => |it| Value::Int(i64::try_from(it).unwrap_or(i64::MAX)),
    Handle => |it| Value::Int(it.0),
    Moment => |it| Value::Int(it.as_millis()),
    &'a str => |it| Value::Text(it),
    &'a String => |it| Value::Text(it),
    &'a Key => |it| Value::Text(it.as_str()),
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[derive(Clone, Debug)]
enum Cell {
    Null,
    Int(i64),
    Text(Range<usize>),
}

/// What a statement returned.
#[derive(Clone, Debug, Default)]
pub(in crate::store::sql) struct Rows {
    cells: Vec<Cell>,
    text: String,
    pub(in crate::store::sql) width: usize,
    /// How many rows it wrote or deleted.
    pub(in crate::store::sql) affected: u64,
}

impl Rows {
    pub(in crate::store::sql) fn push(&mut self, value: Value<'_>) {
        self.cells.push(match value {
            Value::Null => Cell::Null,
            Value::Int(number) => Cell::Int(number),
            Value::Text(text) => {
                self.text.push_str(text);
                Cell::Text(self.text.len() - text.len()..self.text.len())
            }
        });
    }

    /// Text that is not UTF-8 is kept readable, so that the error is about its row and not about the statement.
    pub(in crate::store::sql) fn push_bytes(&mut self, bytes: &[u8]) {
        match str::from_utf8(bytes) {
            Ok(text) => self.push(Value::Text(text)),
            Err(_) => self.push(Value::Text(&bytes.escape_ascii().to_string())),
        }
    }

    pub(in crate::store::sql) fn clear(&mut self) {
        self.cells.clear();
        self.text.clear();
    }

    pub(in crate::store::sql) fn append(&mut self, other: Self) {
        let affected = self.affected + other.affected;
        if self.cells.is_empty() {
            *self = other;
        } else {
            (0..other.cells.len()).for_each(|index| self.push(other.value(index)));
        }
        self.affected = affected;
    }

    pub(super) fn value(&self, index: usize) -> Value<'_> {
        match self.cells.get(index) {
            None | Some(Cell::Null) => Value::Null,
            Some(Cell::Int(number)) => Value::Int(*number),
            Some(Cell::Text(range)) => Value::Text(&self.text[range.clone()]),
        }
    }

    pub(in crate::store::sql) fn len(&self) -> usize {
        self.cells.len().checked_div(self.width).unwrap_or(0)
    }

    pub(in crate::store::sql) fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub(in crate::store::sql) fn iter(&self) -> impl DoubleEndedIterator<Item = Row<'_>> {
        (0..self.len()).map(|row| Row { rows: self, start: row * self.width })
    }

    pub(in crate::store::sql) fn first(&self) -> Option<Row<'_>> {
        self.iter().next()
    }
}

/// One row of a result. A value that is null, or of another type, reads as zero or as empty text.
#[derive(Clone, Copy)]
pub(in crate::store::sql) struct Row<'a> {
    rows: &'a Rows,
    start: usize,
}

impl<'a> Row<'a> {
    pub(in crate::store::sql) fn value(self, column: usize) -> Value<'a> {
        self.rows.value(self.start + column)
    }

    pub(in crate::store::sql) fn int(self, column: usize) -> i64 {
        self.value(column).int().unwrap_or_default()
    }

    pub(in crate::store::sql) fn count(self, column: usize) -> u64 {
        self.int(column).try_into().unwrap_or_default()
    }

    pub(in crate::store::sql) fn flag(self, column: usize) -> bool {
        self.int(column) != 0
    }

    pub(in crate::store::sql) fn moment(self, column: usize) -> Moment {
        Moment::from_millis(self.int(column))
    }

    pub(in crate::store::sql) fn handle(self, column: usize) -> Handle {
        Handle(self.int(column))
    }

    pub(in crate::store::sql) fn text(self, column: usize) -> &'a str {
        self.value(column).text().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::store::sql) enum Kind {
    Int,
    Text,
    Handle,
}

/// Rows to make one statement for, filled in a value at a time.
#[derive(Clone, Debug, Default)]
pub(in crate::store::sql) struct Batch {
    pub(in crate::store::sql) columns: Vec<(&'static str, Kind)>,
    rows: Rows,
    scratch: Vec<u8>,
}

impl Batch {
    pub(in crate::store::sql) fn new(columns: &[(&'static str, Kind)]) -> Self {
        Self { columns: columns.to_vec(), rows: Rows { width: columns.len(), ..Rows::default() }, scratch: Vec::new() }
    }

    /// A single column.
    pub(in crate::store::sql) fn of<'a, T: Into<Value<'a>>>(
        name: &'static str,
        kind: Kind,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        let mut batch = Self::new(&[(name, kind)]);
        values.into_iter().for_each(|value| batch.rows.push(value.into()));
        batch
    }

    pub(in crate::store::sql) fn add<'a>(&mut self, value: impl Into<Value<'a>>) -> &mut Self {
        self.rows.push(value.into());
        self
    }

    /// Adds text that has been encoded already.
    pub(in crate::store::sql) fn bytes(&mut self, text: &[u8]) -> &mut Self {
        self.rows.push_bytes(text);
        self
    }

    /// Adds a record in its stored form.
    pub(in crate::store::sql) fn record(&mut self, record: &impl Serialize) -> Result<&mut Self> {
        self.scratch.clear();
        codec::encode(record, &mut self.scratch)?;
        self.rows.push_bytes(&self.scratch);
        Ok(self)
    }

    pub(in crate::store::sql) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(in crate::store::sql) fn value(&self, row: usize, column: usize) -> Value<'_> {
        self.rows.value(row * self.rows.width + column)
    }

    /// Splits it so that no statement takes long or outgrows a packet.
    pub(super) fn chunks(&self) -> Vec<Range<usize>> {
        const MOST_ROWS: usize = 5000;
        const MOST_BYTES: usize = 1 << 20;
        let (mut chunks, mut start, mut bytes) = (Vec::new(), 0, 0);
        for row in 0..self.len() {
            let size: usize =
                (0..self.rows.width).filter_map(|column| self.value(row, column).text()).map(str::len).sum();
            if row > start && (row - start == MOST_ROWS || bytes + size > MOST_BYTES) {
                chunks.push(start..row);
                (start, bytes) = (row, 0);
            }
            bytes += size;
        }
        chunks.extend((start < self.len()).then_some(start..self.len()));
        chunks
    }
}
