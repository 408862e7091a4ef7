//! Plain data: what users define, what the store keeps about it, and what happened.

mod calendar;
#[cfg(feature = "cron")]
mod cron_crate;
mod data;
mod declarations;
mod event;
mod history;
mod job;
mod key;
mod moment;
mod schedule;
pub(crate) mod serde_helpers;
mod settings;
pub(crate) mod sparse;
pub mod stored;
mod target;
mod trigger;

pub use calendar::{Calendar, Exclusion, MonthDay};
pub use data::JobData;
pub use declarations::{Declarations, Declared, Origin, Owner};
pub use event::{Difference, Event, EventKind, ReloadSummary};
pub use history::{FireId, HistoryDetail, HistoryEntry, Outcome, Reason};
pub use job::{Concurrency, JobDetail, JobOptions, OnLeaseLoss, Retry, Scope, WhenBusy};
pub use key::Key;
pub use moment::{Moment, When};
pub use schedule::{After, At, CalendarInterval, Condition, Custom, DailyTimeInterval, Day, Schedule, Unit};
pub use scheduler_cron::{Cron, Dialect, Zone};
pub use settings::{AdminSettings, HistorySettings, Keep, Settings, StoreSettings};
pub use sparse::Sparse;
pub(crate) use sparse::blank_by_default;
pub use target::{HttpRequest, Method, Process, Program, Target};
pub use trigger::{MisfireInstruction, Trigger, TriggerOptions};
