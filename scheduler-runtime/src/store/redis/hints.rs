//! Passes on what other handles announce: a due time in milliseconds or `now`, and then who says so.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use tokio::time::timeout;

use super::server::Server;
use crate::model::Moment;
use crate::store::Hints;

const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
/// How long a connection may be silent before it is asked for a sign of life, and how long it has to give one.
const SILENCE: Duration = Duration::from_secs(20);

pub(super) async fn listen(server: Arc<Server>, hints: Arc<Hints>) {
    loop {
        // Polling goes on meanwhile, and reports any outage.
        relay(&server, &hints).await;
        tokio::time::sleep(RECONNECT_PAUSE).await;
    }
}

/// Ends when the connection does.
async fn relay(server: &Server, hints: &Hints) -> Option<()> {
    let (mut sink, mut messages) = timeout(SILENCE, server.link.client.get_async_pubsub()).await.ok()?.ok()?.split();
    timeout(SILENCE, sink.subscribe(server.key("hints"))).await.ok()?.ok()?;
    loop {
        let Ok(message) = timeout(SILENCE, messages.next()).await else {
            timeout(SILENCE, sink.ping::<redis::Value>()).await.ok()?.ok()?;
            continue;
        };
        let text: String = message?.get_payload().unwrap_or_default();
        let (due, sender) = text.split_once(' ').unwrap_or((&text, ""));
        if sender != server.handle {
            hints.announce(due.parse().map_or(Moment::MIN, Moment::from_millis));
        }
    }
}
