//! `http` jobs.

#[cfg(feature = "http")]
mod client;

use super::Output;
use crate::model::{HttpRequest, Target};
use crate::{Error, JobContext, Result};

#[cfg(feature = "http")]
pub(crate) use client::send;

/// Whether this program can send requests.
pub(crate) fn available() -> Result<()> {
    if cfg!(feature = "http") {
        return Ok(());
    }
    Err(Error::invalid("this program was built without HTTP requests")
        .with_field("http")
        .with_help("enable the Cargo feature `http` of scheduler-runtime"))
}

pub(crate) async fn run_job(context: JobContext) -> Result<(), String> {
    let Target::Http(request) = context.target() else { return Err("the target is not a request".into()) };
    let mut request = HttpRequest::clone(request);
    request.headers.extend([
        ("Scheduler-Fire-Id".to_owned(), context.fire_id().to_string()),
        ("Scheduler-Attempt".to_owned(), context.attempt().to_string()),
    ]);
    let mut output = Output::of_run(&context);
    tokio::select! {
        result = send(&request, &mut output) => result,
        () = context.cancellation_token().cancelled_owned() => Err("the request was cancelled".into()),
    }
}

#[cfg(not(feature = "http"))]
pub(crate) async fn send(_: &HttpRequest, _: &mut Output) -> Result<(), String> {
    available().map_err(|error| error.to_string())
}
