//! The stored form of a record: JSON text, `[format, value]`.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const FORMAT: u32 = 1;

pub(super) fn encode(record: &impl Serialize, into: &mut Vec<u8>) -> Result<()> {
    serde_json::to_writer(into, &(FORMAT, record))
        .map_err(|cause| Error::invalid("this value cannot be stored").with_cause(cause))
}

/// Reads a record, or says why it cannot be read.
pub(super) fn try_decode<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    match serde_json::from_str::<(u32, T)>(text) {
        Ok((FORMAT, record)) => Ok(record),
        Ok((format, _)) => Err(format!("it is in format {format}, and this program knows format {FORMAT}")),
        Err(error) => Err(error.to_string()),
    }
}

/// Reads a record, or reports that it cannot be read. One such row must not stop the work on the others.
pub(super) fn decode<T: DeserializeOwned>(text: &str, table: &str, row: impl Display) -> Option<T> {
    let report = |error| tracing::error!(table, %row, error, "a stored row cannot be read, and is passed over");
    try_decode(text).map_err(report).ok()
}
