//! What a timer can run.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use crate::scheduler::prepare::off_thread;

/// Begins one run.
pub type Work = Box<dyn FnMut() -> BoxFuture<'static, ()> + Send>;

/// Marks a closure as one that may block, so that it runs on tokio's thread pool.
#[derive(Clone, Copy, Debug)]
pub struct Blocking<F>(pub F);

/// What a timer runs once: `|| async { … }` or `Blocking(|| …)`.
#[diagnostic::on_unimplemented(note = "write `|| async {{ … }}`, or `Blocking(|| …)` for a closure that is not async")]
pub trait OnceTask {
    #[doc(hidden)]
    fn into_work(self) -> Work;
}

/// What a timer runs again and again: `|| async { … }` or `Blocking(|| …)`.
#[diagnostic::on_unimplemented(note = "write `|| async {{ … }}`, or `Blocking(|| …)` for a closure that is not async")]
pub trait RepeatingTask {
    #[doc(hidden)]
    fn into_work(self) -> Work;
}

impl<F: FnOnce() -> Run + Send + 'static, Run: Future<Output = ()> + Send + 'static> OnceTask for F {
    fn into_work(self) -> Work {
        let mut task = Some(self);
        Box::new(move || task.take().map_or_else(|| async {}.boxed(), |task| task().boxed()))
    }
}

impl<F: FnOnce() + Send + 'static> OnceTask for Blocking<F> {
    fn into_work(self) -> Work {
        OnceTask::into_work(move || off_thread(self.0))
    }
}

impl<F: FnMut() -> Run + Send + 'static, Run: Future<Output = ()> + Send + 'static> RepeatingTask for F {
    fn into_work(mut self) -> Work {
        Box::new(move || self().boxed())
    }
}

impl<F: FnMut() + Send + 'static> RepeatingTask for Blocking<F> {
    fn into_work(self) -> Work {
        let task = Arc::new(Mutex::new(self.0));
        Box::new(move || {
            let task = task.clone();
            off_thread(move || task.lock()()).boxed()
        })
    }
}
