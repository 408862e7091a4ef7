//! A job scheduler.

mod error;
pub mod model;
pub mod registry;

pub use error::{Error, ErrorKind, Result};
