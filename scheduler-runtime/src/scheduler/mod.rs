//! The one handle through which code, files, the command line and HTTP all work.

mod batch;
mod builder;
mod control;
mod declare;
mod health;
mod inspect;
mod lifecycle;
mod listen;
pub(crate) mod prepare;
mod reload;
mod why;
#[cfg(any(feature = "sqlite", feature = "postgres", feature = "mysql"))]
mod within;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use self::batch::Batch;
pub use self::builder::SchedulerBuilder;
pub use self::health::{ConfigStatus, Health, Outranked};
pub use self::inspect::RunInfo;
use self::reload::Reloader;
use crate::engine::Engine;
use crate::listeners::Roster;

/// A running scheduler, or one that is ready to be started. Clones are cheap and are the same scheduler.
///
/// It runs until [`shutdown`](Self::shutdown) or the end of its tokio runtime, even if every clone is dropped.
///
/// ```
/// use std::time::Duration;
/// use scheduler_runtime::prelude::*;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> scheduler_runtime::Result<()> {
/// let scheduler = Scheduler::builder().target("greet", || async { println!("hello") }).build().await?;
/// let every_minute = Trigger::new("minutely", Schedule::FixedRate(Duration::from_secs(60)));
/// scheduler.schedule(JobDetail::new("greeting", "greet"), every_minute).await?;
/// scheduler.start().await?;
/// scheduler.shutdown().await;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Scheduler(Arc<Inner>);

struct Inner {
    engine: Arc<Engine>,
    reloader: Reloader,
    listeners: Roster,
    /// Whether it has joined the cluster, rather than only connected to the store.
    member: bool,
    remote_targets: bool,
    /// Held while the phase changes, so that two calls do not interleave.
    switching: tokio::sync::Mutex<()>,
    ever_started: AtomicBool,
    #[cfg(feature = "admin")]
    admin: crate::admin::Shared,
}

impl Scheduler {
    /// Begins to describe a scheduler.
    pub fn builder() -> SchedulerBuilder {
        SchedulerBuilder::default()
    }

    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.0.engine
    }

    #[cfg(feature = "admin")]
    pub(crate) fn admin(&self) -> &crate::admin::Shared {
        &self.0.admin
    }
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler").field("instance_id", &self.instance_id()).field("phase", &self.phase()).finish()
    }
}
