//! A job scheduler.

mod error;
pub mod model;
mod secrets;
pub mod registry;
pub mod rules;

pub use error::{Error, ErrorKind, Result};
pub use secrets::Secrets;
