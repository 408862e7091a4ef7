//! What a run can see and ask for.

mod job;
mod shared;

pub use job::JobContext;
pub use shared::SchedulerContext;
