//! Quartz, Spring and Unix cron expressions, with the time zones and durations that schedules are written in.
//!
//! ```
//! use scheduler_cron::{Cron, Zone};
//!
//! let cron = Cron::parse("0 15 10 ? * FRIL")?;
//! assert_eq!(cron.describe(), "At 10:15, on the last Friday of the month");
//!
//! let next = cron.next_after("2030-01-01T00:00:00Z".parse()?, Zone::get("Europe/Berlin")?);
//! assert_eq!(next, Some("2030-01-25T09:15:00Z".parse()?));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod civil;
mod cron;
mod dialect;
pub mod duration;
mod error;
mod explain;
mod field;
mod field_sets;
mod nearest;
mod parse;
mod pattern;
mod search;
mod zone;

pub use cron::Cron;
pub use dialect::{Dialect, UnknownDialect};
pub use duration::DurationError;
pub use error::CronError;
pub use field_sets::FieldSets;
pub use nearest::nearest;
pub use zone::{Zone, ZoneData, ZoneError, zone_data};
