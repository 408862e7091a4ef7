//! Why a job ran, is late, or did not run.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::IntoParams;

use super::extract::{Addressed, KeyPath, Params};
use super::{Reply, triggers};
use crate::admin::Admin;
use crate::model::Moment;
use crate::rules::why::Why;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Question {
    /// The slot to explain. Without it, how things stand now.
    at: Option<Moment>,
}

fn show(why: &Why, admin: &Admin) -> Json<Value> {
    let mut shown = json!(why);
    for finding in shown["findings"].as_array_mut().into_iter().flatten() {
        admin.mask_what_a_run_wrote(&mut finding["entry"]);
    }
    Json(shown)
}

/// Say why a job ran, is late, or did not run.
///
/// The reply has `findings`, the most telling first, each with an `answer` in one word and its `text` in English.
#[utoipa::path(get, path = "/api/jobs/{group}/{name}/why", params(KeyPath, Question),
    responses((status = OK, body = Object)))]
pub(super) async fn explain_job(
    State(admin): State<Admin>,
    Addressed(key): Addressed,
    Params(question): Params<Question>,
) -> Reply<Value> {
    Ok(show(&admin.scheduler.why(key, question.at).await?, &admin))
}

/// Say the same of a trigger: the findings about it, and about its job as a whole.
#[utoipa::path(get, path = "/api/triggers/{group}/{name}/why", params(KeyPath, Question),
    responses((status = OK, body = Object)))]
pub(super) async fn explain_trigger(
    State(admin): State<Admin>,
    Addressed(key): Addressed,
    Params(question): Params<Question>,
) -> Reply<Value> {
    let job = triggers::find(&admin, &key).await?.trigger.job.clone();
    Ok(show(&admin.scheduler.why_of(job, Some(&key), question.at).await?, &admin))
}
