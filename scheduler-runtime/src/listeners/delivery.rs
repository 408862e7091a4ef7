//! Hands one listener its events, in order, on a thread of its own.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use smol_str::SmolStr;
use tokio_util::sync::CancellationToken;

use super::Listener;
use super::listener::Post;
use crate::engine::Engine;
use crate::model::Event;
use crate::registry::panic_message;
use crate::{Error, EventStream, Result};

/// A listener's subscription. Dropping it ends that, and the events that are already queued are still delivered.
pub(super) struct Delivery {
    unsubscribed: CancellationToken,
    /// Cancelled when the thread has ended, or to make it end.
    pub(super) over: CancellationToken,
}

impl Delivery {
    pub(super) fn start(engine: &Engine, name: SmolStr, listener: &Listener) -> Result<Self> {
        let delivery = Self { unsubscribed: CancellationToken::new(), over: CancellationToken::new() };
        let (filter, unsubscribed) = (listener.clone(), delivery.unsubscribed.clone());
        let events = engine.events.subscribe(move |event| filter.wants(event) && !unsubscribed.is_cancelled());

        let (instance_id, secrets) = (engine.wiring().env.instance_id.clone(), engine.secrets.clone());
        let post = Arc::new(Post { name, instance_id, clock: engine.clock.clone(), secrets });
        let work = deliver(listener.clone(), post, events, delivery.unsubscribed.clone());
        let work = engine.clock.track(delivery.over.clone().run_until_cancelled_owned(work));

        let (runtime, ended) = (engine.runtime.clone(), delivery.over.clone().drop_guard());
        let thread = std::thread::Builder::new().name("scheduler-listener".into()).spawn(move || {
            let _ended = ended;
            runtime.block_on(work);
        });
        thread.map_err(|cause| Error::invalid("could not start a thread for the listener").with_cause(cause))?;
        // If the runtime ends first, it drops this task, and that ends the thread.
        let outlived = delivery.over.clone().drop_guard();
        engine.runtime.spawn(async move { outlived.token().cancelled().await });
        Ok(delivery)
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.unsubscribed.cancel();
    }
}

async fn deliver(listener: Listener, post: Arc<Post>, mut events: EventStream, unsubscribed: CancellationToken) {
    loop {
        let waited = post.clock.rest(unsubscribed.run_until_cancelled(events.recv())).await;
        let Some(event) = waited.unwrap_or_else(|| events.try_recv()) else { return };
        if let Event::Lagged { missed } = event {
            tracing::warn!(listener = %post.name, missed, "a listener is too slow, and has missed events");
        }
        let kind = event.kind();
        let heard = AssertUnwindSafe((listener.hear)(event, post.clone())).catch_unwind().await;
        if let Err(error) = heard.unwrap_or_else(|panic| Err(panic_message(&*panic))) {
            let error = post.secrets.mask(&error);
            tracing::error!(listener = %post.name, event = ?kind, %error, "a listener has failed");
        }
    }
}
