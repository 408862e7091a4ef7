//! Something to call for each run, and how a closure becomes one.

use std::panic::Location;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use smol_str::SmolStr;

use super::extract::{Need, extract};
use super::registration::{Call, Kind, Registration};
use super::{FromContext, JobError, Returned};
use crate::JobContext;

type AsyncCall = Arc<dyn Fn(JobContext) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

/// What the engine calls for each run. The error is the target's message, with its causes.
#[derive(Clone)]
pub enum Invoker {
    /// Runs as a task.
    Async(AsyncCall),
    /// Runs on the thread pool.
    Blocking(Arc<dyn Fn(JobContext) -> Result<(), String> + Send + Sync>),
    /// Runs as a task that looks after a child process: cancelling sends SIGTERM, and dropping it SIGKILL.
    Process(AsyncCall),
}

/// A target under the name that jobs know it by.
pub struct NamedTarget {
    pub(super) name: SmolStr,
    pub(super) kind: Kind,
    pub(super) needs: Vec<Need>,
    pub(super) invoker: Invoker,
    pub(super) file: &'static str,
    pub(super) line: u32,
}

impl NamedTarget {
    /// An async function or closure.
    #[track_caller]
    pub fn new<M, H: AsyncHandler<M>>(name: &str, handler: H) -> Self {
        Self::at_caller(name, handler.prepare())
    }

    /// A function or closure for the thread pool.
    #[track_caller]
    pub fn blocking<M, H: BlockingHandler<M>>(name: &str, handler: H) -> Self {
        Self::at_caller(name, handler.prepare())
    }

    #[track_caller]
    fn at_caller(name: &str, (needs, invoker): (Vec<Need>, Invoker)) -> Self {
        let caller = Location::caller();
        Self { name: name.into(), kind: Kind::Function, needs, invoker, file: caller.file(), line: caller.line() }
    }

    pub(super) fn registered(&Registration { name, kind, needs, call, file, line }: &Registration) -> Self {
        let invoker = match call {
            Call::Async(call) => Invoker::Async(Arc::new(call)),
            Call::Blocking(call) => Invoker::Blocking(Arc::new(call)),
        };
        Self { name: SmolStr::new_static(name), kind, needs: needs.to_vec(), invoker, file, line }
    }
}

/// A function that takes up to eight [`FromContext`] parameters and returns a future. `Marker` is inferred.
#[diagnostic::on_unimplemented(
    message = "this cannot be an async target",
    note = "write `move |context: JobContext| async move {{ … }}`, with the type of each parameter: \
            `JobContext`, `Data<T>` or `Bean<T>`",
    note = "the future must be `Send`, and give `()` or a `Result`"
)]
pub trait AsyncHandler<Marker>: Send + Sync + 'static {
    #[doc(hidden)]
    fn prepare(self) -> (Vec<Need>, Invoker);
}

/// A function that takes up to eight [`FromContext`] parameters and may block. `Marker` is inferred.
#[diagnostic::on_unimplemented(
    message = "this cannot be a blocking target",
    note = "give the type of each parameter: `JobContext`, `Data<T>` or `Bean<T>`, and return `()` or a `Result`"
)]
pub trait BlockingHandler<Marker>: Send + Sync + 'static {
    #[doc(hidden)]
    fn prepare(self) -> (Vec<Need>, Invoker);
}

macro_rules! handlers {
    ($(($($parameter:ident)*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<Handler, Run, M, $($parameter,)*> AsyncHandler<(M, $($parameter,)*)> for Handler
        where
            Handler: Fn($($parameter),*) -> Run + Send + Sync + 'static,
            Run: Future<Output: Returned<Error: JobError<M>>> + Send + 'static,
            $($parameter: FromContext,)*
        {
            fn prepare(self) -> (Vec<Need>, Invoker) {
                let start = move |_context: JobContext| Ok::<_, String>(self($(extract::<$parameter>(&_context, None)?),*));
                let invoker = Invoker::Async(Arc::new(move |context| {
                    let run = start(context);
                    Box::pin(async move { run?.await.into_result().map_err(JobError::describe) })
                }));
                (vec![$($parameter::NEED),*], invoker)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<Handler, Output, M, $($parameter,)*> BlockingHandler<(M, $($parameter,)*)> for Handler
        where
            Handler: Fn($($parameter),*) -> Output + Send + Sync + 'static,
            Output: Returned<Error: JobError<M>>,
            $($parameter: FromContext,)*
        {
            fn prepare(self) -> (Vec<Need>, Invoker) {
                let invoker = Invoker::Blocking(Arc::new(move |_context| {
                    self($(extract::<$parameter>(&_context, None)?),*).into_result().map_err(JobError::describe)
                }));
                (vec![$($parameter::NEED),*], invoker)
            }
        }
    )*};
}

handlers!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));
