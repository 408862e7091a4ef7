use serde::de::DeserializeOwned;

use super::Returned;
use crate::JobContext;

/// A job written as a type: Quartz's `Job`, Spring's `QuartzJobBean`.
///
/// For each run a fresh value is deserialized from the job data, and then executed. `#[job]` on the `impl` block
/// registers the class, which a file names with `jobClass`.
///
/// ```
/// use scheduler_runtime::{Job, JobContext, job};
///
/// #[derive(serde::Deserialize)]
/// struct Cleanup {
///     folder: std::path::PathBuf,
/// }
///
/// #[job]
/// impl Job for Cleanup {
///     async fn execute(&self, _: JobContext) -> std::io::Result<()> {
///         tokio::fs::remove_file(self.folder.join("cache")).await
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` does not implement `Job`")]
pub trait Job: DeserializeOwned + Send + Sync + 'static {
    /// Does the work. Write it as an `async fn` that returns `()` or any `Result`.
    fn execute(&self, context: JobContext) -> impl Future<Output = impl Returned> + Send;
}
