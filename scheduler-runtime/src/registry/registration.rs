//! What `#[job]` and `#[scheduled]` leave in the program for each target.

use futures_util::future::BoxFuture;

use super::extract::Need;
use crate::JobContext;

/// One target.
pub struct Registration {
    /// What jobs call it.
    pub name: &'static str,
    /// What it was written as.
    pub kind: Kind,
    /// What its receiver and its parameters need.
    pub needs: &'static [Need],
    /// How to run it.
    pub call: Call,
    /// The source file.
    pub file: &'static str,
    /// The attribute's line.
    pub line: u32,
}

/// What a target was written as.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A function or a closure.
    Function,
    /// A method with this name of its own.
    Method(&'static str),
    /// An implementation of `Job`.
    Class,
}

/// A function that extracts the parameters, calls the target and describes its error.
#[derive(Clone, Copy)]
pub enum Call {
    /// For the runtime.
    Async(fn(JobContext) -> BoxFuture<'static, Result<(), String>>),
    /// For the thread pool.
    Blocking(fn(JobContext) -> Result<(), String>),
}

/// `Box::pin`, with a plainer error for a future that is not `Send`.
pub fn boxed<F: Future + Send + 'static>(run: F) -> BoxFuture<'static, F::Output> {
    Box::pin(run)
}

/// Every annotated target of every linked crate.
#[linkme::distributed_slice]
pub static TARGETS: [Registration];
