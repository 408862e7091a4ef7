//! The admin API and the dashboard inside an application's own server, and a schedule for each tenant.
//!
//! ```text
//! ADMIN_TOKEN=choose-something-long cargo run --example admin_mounted
//! curl -X PUT localhost:3000/tenants/north/report -d '0 30 7 ? * MON-FRI'
//! ```
//!
//! The dashboard is at <http://localhost:3000/ops/scheduler/>.

use scheduler_runtime::ErrorKind;
use scheduler_runtime::admin::axum::extract::{Path, State};
use scheduler_runtime::admin::axum::http::StatusCode;
use scheduler_runtime::admin::axum::routing::put;
use scheduler_runtime::admin::{self, axum};
use scheduler_runtime::prelude::*;

const CONFIG: &str = r#"
scheduler:
  admin: { token: "${ADMIN_TOKEN}" }
  jobStore: { url: memory }
jobDetails:
  # One job, whose runs for different tenants may overlap.
  report: { targetMethod: send_report, concurrent: perTrigger }
"#;

#[derive(serde::Deserialize)]
struct Report {
    tenant: String,
}

#[job]
async fn send_report(Data(report): Data<Report>) {
    println!("sending the report for {}", report.tenant);
}

type Reply = Result<StatusCode, (StatusCode, String)>;

fn refusal(error: impl Into<scheduler_runtime::Error>) -> (StatusCode, String) {
    let error = error.into();
    let theirs = error.kind() == ErrorKind::Invalid;
    (if theirs { StatusCode::BAD_REQUEST } else { StatusCode::SERVICE_UNAVAILABLE }, format!("{error}\n"))
}

/// A real application would first check that the caller is this tenant.
async fn schedule_report(State(scheduler): State<Scheduler>, Path(tenant): Path<String>, cron: String) -> Reply {
    let trigger = Trigger::new(Key::new("tenants", &tenant), Schedule::cron(&cron).map_err(refusal)?);
    scheduler.upsert_trigger(trigger.for_job("report").data("tenant", tenant)).await.map_err(refusal)?;
    Ok(StatusCode::NO_CONTENT)
}

async fn cancel_report(State(scheduler): State<Scheduler>, Path(tenant): Path<String>) -> Reply {
    let existed = scheduler.unschedule(Key::new("tenants", &tenant)).await.map_err(refusal)?;
    Ok(if existed { StatusCode::NO_CONTENT } else { StatusCode::NOT_FOUND })
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let scheduler = Scheduler::builder().config_text(CONFIG).build().await?;
    let application = axum::Router::new()
        .route("/tenants/{tenant}/report", put(schedule_report).delete(cancel_report))
        .with_state(scheduler.clone())
        .nest_service("/ops/scheduler", admin::router(&scheduler)?);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:3000").await?;
    scheduler.start().await?;

    // Event streams end with the scheduler, so it stops first, or the server would wait for an open dashboard.
    let stop = async move {
        tokio::signal::ctrl_c().await.ok();
        scheduler.shutdown().await;
    };
    Ok(axum::serve(listener, application).with_graceful_shutdown(stop).await?)
}
