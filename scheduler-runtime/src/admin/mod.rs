//! The HTTP API, the dashboard, `/metrics` and `/health`.
//!
//! With `scheduler.admin.listen` set, [`SchedulerBuilder::build`](crate::SchedulerBuilder::build) serves them. An
//! application with a server of its own mounts [`router`] or [`router_behind_sign_in`] instead, under any prefix.

mod access;
mod api;
mod cache;
mod health;
mod metrics;
mod pages;
mod problem;
mod server;

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

pub use axum;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::{Router, middleware};
use serde_json::Value;

use self::access::Entrance;
use self::cache::Cache;
use self::metrics::Metrics;
pub(crate) use self::server::Server;
use crate::store::Census;
use crate::{Batch, Error, Health, Result, RunInfo, Scheduler};

const BODY_LIMIT: usize = 1 << 20;

/// The API and the dashboard, for callers who present `scheduler.admin.token`.
///
/// # Errors
///
/// If `scheduler.admin` is not set, or has no token.
pub fn router(scheduler: &Scheduler) -> Result<Router> {
    let admin = Admin::new(scheduler, Entrance::Token)?;
    if admin.token().is_none() {
        return Err(Error::invalid("the admin API has no token")
            .with_help("set `scheduler.admin.token`, or guard it yourself and use `router_behind_sign_in`"));
    }
    Ok(admin.router())
}

/// The API and the dashboard, for **every** request that reaches them: the application must check who is asking.
///
/// Cross-site requests are still refused, and so are commands without `allowCommands`.
///
/// # Errors
///
/// If `scheduler.admin` is not set.
pub fn router_behind_sign_in(scheduler: &Scheduler) -> Result<Router> {
    Ok(Admin::new(scheduler, Entrance::Application)?.router())
}

/// Put this in a request's extensions, and the history of pauses names this person.
#[derive(Clone, Debug)]
pub struct Operator(pub String);

impl Scheduler {
    /// Where the admin API is served, if `scheduler.admin.listen` is set. For port 0, it has the port that was chosen.
    pub fn admin_address(&self) -> Option<SocketAddr> {
        self.admin().address.get().copied()
    }

    /// The link that signs in to the dashboard, if no token was set and one had to be made.
    pub fn admin_sign_in_link(&self) -> Option<String> {
        Some(server::sign_in_link(self.admin_address()?, self.admin().made_token.get()?.as_deref()?))
    }
}

/// What all the routers of one scheduler have in common.
#[derive(Default)]
pub(crate) struct Shared {
    address: OnceLock<SocketAddr>,
    made_token: OnceLock<Option<String>>,
    metrics: OnceLock<Arc<Metrics>>,
    health: Cache<(), Health>,
    census: Cache<(), Result<Census>>,
    running: Cache<(), Result<Arc<[RunInfo]>>>,
    timeline: Cache<u32, Result<Arc<api::Timeline>>>,
}

/// What every handler is given.
#[derive(Clone)]
struct Admin {
    scheduler: Scheduler,
    entrance: Entrance,
    metrics: Arc<Metrics>,
}

impl Admin {
    fn new(scheduler: &Scheduler, entrance: Entrance) -> Result<Self> {
        if scheduler.engine().wiring().settings.admin.is_none() {
            return Err(Error::invalid("the admin API is off")
                .with_help("set `scheduler.admin`, if only to `{}`, and write out `scheduler.jobStore.url`"));
        }
        let metrics = scheduler.admin().metrics.get_or_init(|| Metrics::observing(scheduler)).clone();
        Ok(Self { scheduler: scheduler.clone(), entrance, metrics })
    }

    fn router(self) -> Router {
        Router::new()
            .merge(api::router().layer(middleware::from_fn_with_state(self.clone(), access::require_sign_in)))
            .merge(pages::router())
            .route("/health", get(health::show))
            .route("/metrics", get(metrics::show))
            .layer(DefaultBodyLimit::max(BODY_LIMIT))
            .layer(middleware::from_fn_with_state(self.clone(), access::guard))
            .with_state(self)
    }

    fn allows_commands(&self) -> bool {
        self.scheduler.engine().wiring().settings.admin.as_ref().is_some_and(|admin| admin.allow_commands)
    }

    /// Every change begins here, with no more rights than the settings give now.
    fn batch(&self) -> Batch {
        if self.allows_commands() { Batch::new() } else { Batch::new().forbid_commands() }
    }

    async fn health(&self) -> Health {
        self.scheduler.admin().health.get((), self.scheduler.health()).await
    }

    async fn census(&self) -> Result<Census> {
        self.scheduler.admin().census.get((), self.scheduler.census()).await
    }

    async fn running(&self) -> Result<Arc<[RunInfo]>> {
        self.scheduler.admin().running.get((), async { Ok(self.scheduler.running().await?.into()) }).await
    }

    fn mask(&self, text: &str) -> String {
        self.scheduler.engine().secrets.mask(text).into_owned()
    }

    /// `value` with every secret masked, in names as well as in texts.
    fn masked(&self, value: impl Into<Value>) -> Value {
        match value.into() {
            Value::String(text) => self.mask(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.masked(item)).collect(),
            Value::Object(map) => map.into_iter().map(|(name, item)| (self.mask(&name), self.masked(item))).collect(),
            other => other,
        }
    }

    /// An entry of history was masked when it was made, but only for the secrets that its node knew then.
    fn mask_what_a_run_wrote(&self, entry: &mut Value) {
        for name in ["message", "output", "result", "jobData"] {
            if let Some(value) = entry.get_mut(name) {
                *value = self.masked(value.take());
            }
        }
    }

    /// `object` with every secret masked, except in its own names, which are ours.
    fn masked_fields(&self, mut object: Value) -> Value {
        for value in object.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
            *value = self.masked(value.take());
        }
        object
    }
}
