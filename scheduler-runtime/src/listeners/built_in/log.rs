//! Writes each event to the log.

use std::sync::Arc;

use serde::Deserialize;

use super::masked_json;
use crate::listeners::listener::Post;
use crate::listeners::{Listener, ListenerClass};
use crate::model::Event;
use crate::registry::from_properties;

#[derive(Deserialize)]
struct Log {
    #[serde(default)]
    level: Level,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Level {
    Debug,
    #[default]
    Info,
    Warn,
    Error,
}

inventory::submit! {
    ListenerClass {
        name: "log",
        build: |properties, beans| Ok(Listener::fallible(Arc::new(from_properties(properties, beans)?), Log::hear)),
    }
}

impl Log {
    async fn hear(self: Arc<Self>, event: Event, post: Arc<Post>) -> Result<(), String> {
        let (listener, json) = (&post.name, masked_json(&event, &post.secrets));
        match self.level {
            Level::Debug => tracing::debug!(%listener, "{json}"),
            Level::Info => tracing::info!(%listener, "{json}"),
            Level::Warn => tracing::warn!(%listener, "{json}"),
            Level::Error => tracing::error!(%listener, "{json}"),
        }
        Ok(())
    }
}
