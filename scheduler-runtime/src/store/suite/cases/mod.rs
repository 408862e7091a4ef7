//! The cases. Each panics, or returns the store's error, if the store breaks the promise that it is named for.

mod claim_races;
mod claims;
mod crowds;
mod edit_races;
mod history;
mod lists;
mod nodes;
mod records;
mod side_by_side;
mod writes;

pub use claim_races::*;
pub use claims::*;
pub use crowds::*;
pub use edit_races::*;
pub use history::*;
pub use lists::*;
pub use nodes::*;
pub use records::*;
pub use side_by_side::*;
pub use writes::*;

/// What nearly every case needs.
mod prelude {
    pub(super) use std::time::Duration;

    pub(super) use super::super::Scratch;
    pub(super) use super::super::handle::*;
    pub(super) use super::super::samples::*;
    pub(super) use crate::model::stored::*;
    pub(super) use crate::model::*;
    pub(super) use crate::store::*;
    pub(super) use crate::{ErrorKind, Result};

    pub(super) const NONE: [&str; 0] = [];
}
