//! A job scheduler.

mod error;
pub mod model;
mod secrets;
pub mod registry;
mod targets;
pub mod rules;

pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use registry::__private;
pub use registry::{Bean, Data, Job};
pub use rules::timetable::{CustomCalendar, CustomSchedule};
pub use scheduler_macros::{component, job, scheduled};
pub use secrets::Secrets;
