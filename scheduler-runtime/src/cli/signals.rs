//! What signals ask for. They are heard on a thread of their own, however busy jobs keep the program's runtime.

use std::io;
use std::sync::Arc;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::{Error, Result};

#[derive(Clone, Default)]
pub(super) struct Signals {
    /// Cancelled by the first SIGINT or SIGTERM. A second ends the process.
    pub(super) stop: CancellationToken,
    /// Notified by SIGHUP.
    pub(super) reload: Arc<Notify>,
}

impl Signals {
    pub(super) fn listen() -> Result<Self> {
        let (signals, (registered, outcome)) = (Self::default(), std::sync::mpsc::channel());
        let heard = signals.clone();
        let listen = move || {
            let listening = tokio::runtime::Builder::new_current_thread()
                .enable_io()
                .build()
                .and_then(|runtime| runtime.block_on(heard.relay(|| drop(registered.send(Ok(()))))));
            registered.send(listening).ok();
        };
        let started = std::thread::Builder::new().name("scheduler-signals".into()).spawn(listen);
        started
            .and_then(|_| outcome.recv().map_err(io::Error::other)?)
            .map_err(|cause| Error::invalid("cannot listen for signals").with_cause(cause))?;
        Ok(signals)
    }

    #[cfg(unix)]
    async fn relay(&self, ready: impl FnOnce()) -> io::Result<()> {
        use tokio::signal::unix::{SignalKind, signal};

        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let mut hangup = signal(SignalKind::hangup())?;
        ready();
        loop {
            tokio::select! {
                _ = interrupt.recv() => self.ask_to_stop(),
                _ = terminate.recv() => self.ask_to_stop(),
                _ = hangup.recv() => self.reload.notify_one(),
            }
        }
    }

    #[cfg(not(unix))]
    async fn relay(&self, ready: impl FnOnce()) -> io::Result<()> {
        ready();
        loop {
            tokio::signal::ctrl_c().await?;
            self.ask_to_stop();
        }
    }

    fn ask_to_stop(&self) {
        if self.stop.is_cancelled() {
            tracing::error!("a second signal: exiting at once");
            std::process::exit(1);
        }
        tracing::info!("shutting down; a second signal exits at once");
        self.stop.cancel();
    }
}
