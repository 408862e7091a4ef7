use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;

use super::handle::Handle;
use super::samples::at;
use crate::Result;
use crate::store::{Opening, Store, StoreOptions};
use crate::testing::TestClock;

/// How long a case may take before it is taken to be stuck.
const PATIENCE: Duration = Duration::from_secs(600);

/// A store that nothing else uses and that is empty at first, with a test clock and a way to open handles on it.
pub struct Scratch {
    options: StoreOptions,
    pub(super) clock: TestClock,
    open: Box<dyn Fn(StoreOptions) -> Opening + Send + Sync>,
    opened: Mutex<Vec<Arc<dyn Store>>>,
}

impl Scratch {
    /// The store that `url` names, under a new table prefix. Its tables are left behind, so use a throw-away server.
    pub fn at(url: impl Into<String>) -> Self {
        Self::new(url, crate::store::open)
    }

    /// As [`Self::at`], but each handle comes from `open`, which may also own what must last as long as the store.
    pub fn new<F>(url: impl Into<String>, open: impl Fn(StoreOptions) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Arc<dyn Store>>> + Send + 'static,
    {
        let clock = TestClock::new(at(0));
        let table_prefix = format!("t{:010x}_", fastrand::u64(..1 << 40));
        let options = StoreOptions { table_prefix, clock: (&clock).into(), ..StoreOptions::new(url) };
        Self { options, clock, open: Box::new(move |options| open(options).boxed()), opened: Mutex::default() }
    }

    /// Runs one case on a runtime of its own, and closes the handles that it opened.
    ///
    /// # Panics
    ///
    /// If the store fails the case.
    pub fn run(self, case: impl AsyncFnOnce(&Self) -> Result<()>) {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        runtime.expect("a runtime for the case").block_on(async {
            let result = tokio::time::timeout(PATIENCE, case(&self)).await.expect("the case is stuck");
            result.expect("the store failed");
            let opened = std::mem::take(&mut *self.opened.lock());
            futures_util::future::join_all(opened.iter().map(|store| store.close())).await;
        });
    }

    pub(super) async fn open(&self) -> Result<Handle> {
        self.open_cluster(&self.options.instance_name).await
    }

    pub(super) async fn open_cluster(&self, instance_name: &str) -> Result<Handle> {
        let store = (self.open)(StoreOptions { instance_name: instance_name.into(), ..self.options.clone() }).await?;
        self.opened.lock().push(store.clone());
        Ok(Handle(store))
    }

    /// A handle whose node, of this number, has joined.
    pub(super) async fn open_node(&self, node: i64) -> Result<Handle> {
        let store = self.open().await?;
        store.join(node).await?;
        Ok(store)
    }

    pub(super) async fn close(&self, handle: Handle) {
        self.opened.lock().retain(|other| !Arc::ptr_eq(other, &handle.0));
        handle.close().await;
    }
}
