//! Code that is told what the scheduler does: Quartz's job, trigger and scheduler listeners, and the file's.
//!
//! Each listener has a queue and a thread of its own, so that one which is slow, blocks or panics holds up nothing.
//! Only a [veto](TriggerListener::veto_job_execution) is waited for.
//!
//! ```
//! use scheduler_runtime::listeners::{JobListener, Listener, Matcher};
//! use scheduler_runtime::model::HistoryEntry;
//!
//! struct Audit;
//!
//! impl JobListener for Audit {
//!     async fn job_was_executed(&self, run: &HistoryEntry) {
//!         println!("{} {}", run.job, run.outcome);
//!     }
//! }
//!
//! let audit = Listener::job(Audit).for_jobs(Matcher::group("billing"));
//! let builder = scheduler_runtime::Scheduler::builder().listener("audit", audit);
//! ```

mod built_in;
mod class;
mod delivery;
mod kinds;
mod listener;
mod matcher;
mod roster;

pub use class::ListenerClass;
pub(crate) use class::{Declared, check, declare};
pub use kinds::{EventListener, Firing, JobListener, SchedulerListener, TriggerListener};
pub use listener::Listener;
pub use matcher::Matcher;
pub(crate) use roster::Roster;
