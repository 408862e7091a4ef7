//! A connection that somebody else holds: a thread, since SQLite blocks, or the application, whose transaction it is.

use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};

use super::session::Connection;
use super::statement::{Rows, Statement};
use crate::{Error, Result};

type Request = (Statement, oneshot::Sender<Result<Rows>>);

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
    async fn run(&mut self, statement: Statement) -> Result<Rows> {
        let (reply, answer) = oneshot::channel();
        self.queue.send((statement, reply)).map_err(|_| gone())?;
        answer.await.map_err(|_| gone())?
    }

    async fn close(self: Box<Self>) {
        drop(self.queue);
        self.ended.await.ok();
    }
}
