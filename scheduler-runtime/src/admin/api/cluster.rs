//! The nodes, this node's configuration, and the switches that act on many jobs at once.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Reply;
use super::extract::{Body, Caller};
use super::page::Page;
use crate::admin::Admin;
use crate::admin::problem::Problem;
use crate::model::stored::NodeRecord;
use crate::model::{Difference, Moment, ReloadSummary};
use crate::{Outranked, Selection};

/// A first start adds every job, and a reply need not name them all.
const MOST_NAMED: usize = 100;

pub(super) fn routes() -> OpenApiRouter<Admin> {
    OpenApiRouter::new()
        .routes(routes!(list_nodes))
        .routes(routes!(list_targets))
        .routes(routes!(show_config))
        .routes(routes!(reload_config))
        .routes(routes!(start_node))
        .routes(routes!(stand_node_by))
        .routes(routes!(pause_many))
        .routes(routes!(resume_many))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
enum NodeStatus {
    Firing,
    Standby,
    /// It has stopped checking in, and is not yet declared dead.
    Silent,
    Dead,
}

/// A member of the cluster, or one that died in the last five minutes.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct NodeView {
    instance_id: String,
    application: String,
    revision: u32,
    status: NodeStatus,
    started: Moment,
    last_seen: Moment,
    /// Whether it is the node that answers.
    this_node: bool,
}

/// List the nodes, oldest first.
#[utoipa::path(get, path = "/api/nodes", responses((status = OK, body = Page<NodeView>)))]
async fn list_nodes(State(admin): State<Admin>) -> Reply<Page<NodeView>> {
    let (me, now) = (admin.scheduler.engine().me(), admin.scheduler.now().await?);
    let view = |node: NodeRecord| {
        // The store hears of this node's changes late, and one that nobody shares has no check-ins at all.
        let this_node = node.incarnation == me.incarnation;
        let (firing, revision, last_seen) =
            if this_node { (me.firing, me.revision, now) } else { (node.firing, node.revision, node.last_seen) };
        let status = match () {
            () if node.dead => NodeStatus::Dead,
            () if now.since(last_seen) > node.checkin_interval * 3 => NodeStatus::Silent,
            () if firing => NodeStatus::Firing,
            () => NodeStatus::Standby,
        };
        let (instance_id, application) = (node.instance_id.into(), node.application.into());
        NodeView { instance_id, application, revision, status, started: node.started, last_seen, this_node }
    };
    Ok(Json(Page { items: admin.scheduler.nodes().await?, next: None }.map(view)))
}

/// List the names that `targetMethod` and `jobClass` can take on this node.
#[utoipa::path(get, path = "/api/targets", responses((status = OK, body = Page<String>)))]
async fn list_targets(State(admin): State<Admin>) -> Json<Page<String>> {
    Json(Page { items: admin.scheduler.engine().wiring().targets.names().map(Into::into).collect(), next: None })
}

/// How this node's configuration stands.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ConfigView {
    files: Vec<String>,
    revision: u32,
    /// Whether the store follows that revision.
    in_force: bool,
    /// The node whose newer revision the store follows instead.
    #[schema(value_type = Option<Object>)]
    outranked: Option<Outranked>,
    applied_at: Option<Moment>,
    /// The `added`, `changed` and `retired` of `jobs`, `triggers` and `calendars`, each as a `count` and the first
    /// hundred `keys`; and the settings whose change `needsRestart`.
    #[schema(value_type = Object)]
    last_change: Value,
    /// Why the latest reload was refused, with its source lines.
    error: Option<String>,
    /// The main settings in force. Of the store's URL, only the scheme.
    #[schema(value_type = Object)]
    settings: Value,
}

fn abridge(summary: &ReloadSummary) -> Value {
    fn some<K: Serialize>(difference: &Difference<K>) -> Value {
        let of = |keys: &[K]| json!({ "count": keys.len(), "keys": keys.iter().take(MOST_NAMED).collect::<Vec<_>>() });
        json!({ "added": of(&difference.added), "changed": of(&difference.changed), "retired": of(&difference.retired) })
    }
    json!({
        "jobs": some(&summary.jobs),
        "triggers": some(&summary.triggers),
        "calendars": some(&summary.calendars),
        "needsRestart": summary.needs_restart,
    })
}

/// Show the configuration's revision, what the last reload changed, or why it was refused.
#[utoipa::path(get, path = "/api/config", responses((status = OK, body = ConfigView)))]
async fn show_config(State(admin): State<Admin>) -> Json<ConfigView> {
    use scheduler_cron::duration::format;
    let (status, wiring) = (admin.scheduler.config_status(), admin.scheduler.engine().wiring());
    let settings = &wiring.settings;
    Json(ConfigView {
        files: status.files.iter().map(|file| file.display().to_string()).collect(),
        revision: status.revision,
        in_force: status.in_force,
        outranked: status.outranked,
        applied_at: status.applied_at,
        last_change: abridge(&status.last_change),
        error: status.error.map(|error| admin.mask(&error)),
        settings: json!({
            "instanceName": settings.instance_name,
            "application": settings.application,
            "timeZone": wiring.env.default_zone.as_ref().ok(),
            "jobStore": settings.job_store.url.split(':').next(),
            "misfireThreshold": format(settings.job_store.misfire_threshold),
            "maxConcurrentJobs": settings.max_concurrent_jobs,
            "threadCount": settings.thread_count,
            "historyRetention": format(settings.history.retention),
            "allowCommands": admin.allows_commands(),
        }),
    })
}

/// Have this node read its files again, as SIGHUP does. `/api/config` shows how it went.
#[utoipa::path(post, path = "/api/config/reload", responses((status = ACCEPTED)))]
async fn reload_config(State(admin): State<Admin>) -> StatusCode {
    admin.scheduler.request_reload();
    StatusCode::ACCEPTED
}

/// Start firing on this node.
#[utoipa::path(post, path = "/api/start", responses((status = NO_CONTENT)))]
async fn start_node(State(admin): State<Admin>) -> Result<StatusCode, Problem> {
    admin.scheduler.start().await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Start no more runs on this node.
#[utoipa::path(post, path = "/api/standby", responses((status = NO_CONTENT)))]
async fn stand_node_by(State(admin): State<Admin>) -> StatusCode {
    admin.scheduler.standby().await;
    StatusCode::NO_CONTENT
}

/// Exactly one of these.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Many {
    job_group: Option<String>,
    trigger_group: Option<String>,
    #[serde(default)]
    all: bool,
}

fn selection(body: Body) -> Result<Selection, Problem> {
    match body.read()? {
        Many { job_group: Some(group), trigger_group: None, all: false } => Ok(Selection::JobGroup(group.into())),
        Many { job_group: None, trigger_group: Some(group), all: false } => Ok(Selection::TriggerGroup(group.into())),
        Many { job_group: None, trigger_group: None, all: true } => Ok(Selection::All),
        _ => Err(Problem::invalid("", "the body needs exactly one of `jobGroup`, `triggerGroup` and `\"all\": true`")),
    }
}

/// Pause a group or everything, across the cluster, with whatever joins it meanwhile.
#[utoipa::path(post, path = "/api/pause", request_body = Many, responses((status = NO_CONTENT)))]
async fn pause_many(State(admin): State<Admin>, by: Caller, body: Body) -> Result<StatusCode, Problem> {
    admin.change(admin.batch().by(&by.0).pause(selection(body)?)).await
}

/// Resume a group or everything.
#[utoipa::path(post, path = "/api/resume", request_body = Many, responses((status = NO_CONTENT)))]
async fn resume_many(State(admin): State<Admin>, by: Caller, body: Body) -> Result<StatusCode, Problem> {
    admin.change(admin.batch().by(&by.0).resume(selection(body)?)).await
}
