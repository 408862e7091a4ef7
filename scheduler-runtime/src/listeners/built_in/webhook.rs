//! Posts each event to a URL.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::masked_json;
use super::patience::Patience;
use crate::Result;
use crate::listeners::listener::Post;
use crate::listeners::{Listener, ListenerClass};
use crate::model::serde_helpers::optional_duration;
use crate::model::{Event, HttpRequest, JobData, JobDetail};
use crate::registry::{Beans, from_properties};
use crate::rules::validate;
use crate::targets::{Output, http};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Properties {
    url: String,
    method: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default, with = "optional_duration")]
    timeout: Option<Duration>,
    max_attempts: Option<u32>,
}

struct Webhook {
    request: HttpRequest,
    patience: Patience,
}

inventory::submit! { ListenerClass { name: "webhook", build } }

fn build(properties: &JobData, beans: &Beans) -> Result<Listener> {
    http::available()?;
    let Properties { url, method, headers, timeout, max_attempts } = from_properties(properties, beans)?;
    let request =
        HttpRequest { method: method.map_or("POST".into(), |it| it.to_uppercase()), url, headers, body: None };
    validate::job(&JobDetail::new("webhook", request.clone()))?;
    let patience = Patience::new(timeout, max_attempts.unwrap_or(3))?;
    Ok(Listener::fallible(Arc::new(Webhook { request, patience }), Webhook::hear))
}

impl Webhook {
    async fn hear(self: Arc<Self>, event: Event, post: Arc<Post>) -> Result<(), String> {
        let mut request = self.request.clone();
        request.body = Some(masked_json(&event, &post.secrets).to_string());
        request.headers.insert("Scheduler-Instance-Id".into(), post.instance_id.to_string());
        let send = || async { http::send(&request, &mut Output::new(&post.secrets)).await };
        self.patience.persist(&post.clock, send).await
    }
}
