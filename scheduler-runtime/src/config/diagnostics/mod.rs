//! Errors and notes, with the place and the source line that each is about.

mod diagnostic;
mod locations;
mod redact;
mod report;
mod source;

pub use diagnostic::{Diagnostic, Diagnostics, Location, Severity};
pub use locations::{Locations, Place};
pub(super) use redact::is_secret_name;
pub(super) use report::{Problem, Report};
pub(super) use source::{Source, line_around};
