//! Quartz's own sources, and what all sources of Quartz's jobs and triggers share.

mod cron;
#[cfg(any(feature = "postgres", feature = "mysql"))]
mod database;
mod job_file;
mod settings;
mod trigger;
mod zone;

pub use job_file::JOB_FILE_ROOTS;
pub use settings::{DataSource, Setup};
pub use trigger::drafted;

use crate::model::{JobDetail, Key, Target};

/// A job with Quartz's defaults, where they are not ours.
pub fn job(key: Key, target: Target) -> JobDetail {
    JobDetail::new(key, target).concurrent(true).requests_recovery(false)
}

#[cfg(not(any(feature = "postgres", feature = "mysql")))]
impl super::Importer<'_> {
    pub(super) async fn quartz_database(&mut self, _url: &str) {
        let help = "enable the Cargo feature `postgres` or `mysql` of scheduler-runtime";
        self.findings.error(crate::config::syntax::Span::NOWHERE, "this program cannot read a database", help);
    }
}
