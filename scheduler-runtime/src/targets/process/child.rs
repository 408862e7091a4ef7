//! Runs one child process to its end.

use std::os::unix::process::ExitStatusExt;
use std::pin::pin;
use std::process::ExitStatus;
use std::time::Duration;

use nix::sys::signal::Signal;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use super::Variables;
use super::launch::Launch;
use super::session::Session;
use crate::model::Process;
use crate::targets::Output;

/// How long what a child left in the background may go on writing, as a `tee` does, before it is killed.
const LINGER: Duration = Duration::from_millis(500);
/// How often to look whether the processes of a cancelled run have gone.
const POLL: Duration = Duration::from_millis(25);

/// Runs `process` with its standard output and error going to `output`. Only the exit status 0 is a success.
///
/// When `cancelled` completes, the child and all that it started get SIGTERM. When this future ends or is dropped, or
/// the scheduler dies, those that are left get SIGKILL.
pub(crate) async fn run(
    process: &Process,
    variables: Variables,
    cancelled: impl Future<Output = ()>,
    output: &mut Output,
) -> Result<(), String> {
    let (process, hidden) = (process.clone(), output.secrets().hidden_variables());
    // Starting a process takes a millisecond or more, which the threads that fire cannot spare.
    let started = tokio::task::spawn_blocking(move || {
        let (launch, reader) = Launch::prepare(&process, variables, &hidden)?;
        Session::start(launch).map(|session| (session, reader))
    });
    let (mut session, reader) = started.await.map_err(|error| error.to_string())??;
    let mut pipe = Receiver::from_owned_fd(reader.into()).map_err(|error| format!("cannot read output: {error}"))?;

    let status = {
        let mut reading = pin!(futures_util::future::maybe_done(read_to_end(&mut pipe, output)));
        let mut ending = pin!(wait(&mut session, cancelled));
        let status = tokio::select! {
            status = &mut ending => status,
            () = &mut reading => ending.await,
        };
        let _ = tokio::time::timeout(LINGER, reading).await;
        status
    };
    match status.map_err(|error| format!("cannot wait for the process: {error}"))? {
        status if status.success() => Ok(()),
        status => Err(output.explain(describe(status))),
    }
}

async fn wait(session: &mut Session, cancelled: impl Future<Output = ()>) -> std::io::Result<ExitStatus> {
    tokio::select! {
        status = session.wait() => return status,
        () = cancelled => session.signal(Signal::SIGTERM),
    }
    let status = session.wait().await;
    // A shell dies at once, but the programs under it are owed their time to clean up.
    while !session.is_empty() {
        tokio::time::sleep(POLL).await;
    }
    status
}

async fn read_to_end(pipe: &mut Receiver, output: &mut Output) {
    let mut buffer = vec![0; 32 * 1024];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        output.push(&buffer[..length]);
    }
}

fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal().map(Signal::try_from)) {
        (Some(code), _) => format!("exit status {code}"),
        (_, Some(Ok(signal))) => format!("killed by signal {} ({signal})", signal as i32),
        _ => status.to_string(),
    }
}
