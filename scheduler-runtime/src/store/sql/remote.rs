//! A connection that somebody else holds: a thread, since SQLite blocks, or the application, whose transaction it is.

use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};

use super::session::{Connection, Sink};
use super::statement::{Rows, Statement};
use crate::{Error, Result};

pub(super) struct Request {
    pub(super) statement: Statement,
    /// Where the first rows may be sent while the rest are being found.
    pub(super) early: Option<mpsc::UnboundedSender<Rows>>,
    pub(super) reply: oneshot::Sender<Result<Rows>>,
}

/// The end that asks.
pub(super) struct Remote {
    queue: mpsc::UnboundedSender<Request>,
    ended: oneshot::Receiver<()>,
}

/// The end that answers. Its holder drops it once the real connection has been closed.
pub(super) struct Requests {
    pub(super) queue: mpsc::UnboundedReceiver<Request>,
    _ended: oneshot::Sender<()>,
}

pub(super) fn channel() -> (Remote, Requests) {
    let ((sender, receiver), (_ended, ended)) = (mpsc::unbounded_channel(), oneshot::channel());
    (Remote { queue: sender, ended }, Requests { queue: receiver, _ended })
}

pub(super) fn gone() -> Error {
    Error::store("the connection has ended")
}

#[async_trait]
impl Connection for Remote {
    async fn run(&mut self, statement: Statement, sink: Option<Sink<'_>>) -> Result<Rows> {
        let (reply, answer) = oneshot::channel();
        let (early, arrivals) = sink.is_some().then(mpsc::unbounded_channel).unzip();
        self.queue.send(Request { statement, early, reply }).map_err(|_| gone())?;
        if let Some((sink, mut arrivals)) = sink.zip(arrivals) {
            while let Some(rows) = arrivals.recv().await {
                sink(&rows);
            }
        }
        answer.await.map_err(|_| gone())?
    }

    async fn close(self: Box<Self>) {
        drop(self.queue);
        self.ended.await.ok();
    }
}
