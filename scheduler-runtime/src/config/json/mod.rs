//! Single jobs, triggers and calendars as JSON with the file's keys, for the HTTP API and the importer.

mod from;
mod to;

pub use from::{FieldError, calendar_from_json, job_from_json, trigger_from_json};
pub use to::{calendar_to_json, job_to_json, trigger_to_json};
