//! Each format's text, as one kind of tree.

pub(super) mod json;
mod limits;
mod node;
pub(crate) mod properties;
pub(super) mod toml;
pub(crate) mod yaml;
mod yaml_mistakes;

pub(crate) use limits::{Budget, MAX_DEPTH, MAX_FILE_BYTES, too_deep};
pub(crate) use node::{Entry, Node, Span, Style, Value, Written, infer};
