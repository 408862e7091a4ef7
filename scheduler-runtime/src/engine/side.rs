use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::{Error, ErrorKind, Result};

/// `threadCount` is kept by claiming no more than fits. This only has to be out of its way.
const MOST_THREADS: usize = 1 << 16;

/// A runtime of the scheduler's own, started when first needed.
///
/// Check-ins run here, so that jobs which hog the application's runtime cannot silence the node. So do blocking
/// functions, so that they neither use up the application's pool nor keep its runtime from shutting down.
#[derive(Default)]
pub(super) struct SideRuntime(Mutex<Option<Runtime>>);

impl SideRuntime {
    pub(super) fn handle(&self) -> Result<Handle> {
        let mut slot = self.0.lock();
        let runtime = match slot.take() {
            Some(runtime) => runtime,
            None => Builder::new_multi_thread()
                .worker_threads(1)
                .max_blocking_threads(MOST_THREADS)
                .thread_name("scheduler")
                .enable_all()
                .build()
                .map_err(|cause| {
                    Error::new(ErrorKind::Invalid, "could not start the scheduler's threads").with_cause(cause)
                })?,
        };
        Ok(slot.insert(runtime).handle().clone())
    }

    pub(super) fn stop(&self) {
        self.0.lock().take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Drop for SideRuntime {
    fn drop(&mut self) {
        self.stop();
    }
}
