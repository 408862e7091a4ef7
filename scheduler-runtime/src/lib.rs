//! A job scheduler.

mod error;
pub mod model;

pub use error::{Error, ErrorKind, Result};
