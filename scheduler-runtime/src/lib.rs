//! A job scheduler with Quartz's model and Spring's wiring.
//!
//! Annotate a function, declare jobs and triggers in `applicationContext.yaml`, and edit that file while the program
//! runs. Start at [`Scheduler`] and [`scheduled`].

// The layers, from the bottom: each uses only those before it.
mod error;

pub mod model;

pub mod rules;

mod clock;
pub mod store;

mod context;
mod engine;

mod scheduler;

// What feeds the scheduler, and what stands on it.
#[cfg(feature = "admin")]
pub mod admin;
mod cli;
pub mod config;
#[cfg(feature = "import")]
pub mod import;
pub mod listeners;
pub mod registry;
mod secrets;
mod targets;
pub mod testing;
mod timer;

pub use cli::cli;
pub use clock::Clock;
pub use context::{JobContext, SchedulerContext};
pub use engine::{EventStream, Phase};
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use registry::__private;
pub use registry::{Bean, Data, Job};
pub use rules::edit::{Applied, Selection};
pub use rules::timetable::{CustomCalendar, CustomSchedule};
pub use rules::why::{Answer, Finding, Why};
pub use scheduler::{Batch, ConfigStatus, Health, Outranked, RunInfo, Scheduler, SchedulerBuilder};
pub use scheduler_macros::{component, job, scheduled};
pub use secrets::Secrets;
pub use timer::{Blocking, OnceTask, RepeatingTask, Timer, TimerHandle};
pub use {anyhow, jiff, serde_json, tokio};

/// What most programs need: `use scheduler_runtime::prelude::*;`.
pub mod prelude {
    pub use crate::listeners::{JobListener, Listener, Matcher, SchedulerListener, TriggerListener};
    pub use crate::model::{
        Calendar, Concurrency, Condition, DailyTimeInterval, Day, Event, EventKind, JobData, JobDetail, Key,
        MisfireInstruction, Moment, Outcome, Retry, Schedule, Target, Trigger, Unit, WhenBusy, Zone,
    };
    pub use crate::store::{HistoryQuery, JobQuery, TriggerQuery};
    pub use crate::{
        Batch, Bean, Blocking, Data, Job, JobContext, Scheduler, Selection, Timer, anyhow, component, job, scheduled,
        tokio,
    };
}
