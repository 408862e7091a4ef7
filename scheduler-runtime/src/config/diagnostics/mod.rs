//! Errors and notes, with the place and the source line that each is about.

mod diagnostic;
mod locations;
mod redact;
mod report;
mod source;

pub use diagnostic::{Diagnostic, Diagnostics, Location, Severity};
pub use locations::{Locations, Place};
pub(crate) use redact::is_secret_name;
pub(crate) use report::{Problem, Report};
pub(crate) use source::{Source, line_around};
