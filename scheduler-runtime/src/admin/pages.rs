//! The dashboard's files, and signing in to it. Every address in them is relative, so they work under any prefix.

use axum::extract::{OriginalUri, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{AppendHeaders, Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Router};
use serde::Deserialize;

use super::Admin;
use super::api::Segments;
use super::problem::Problem;

macro_rules! assets {
    ($($path:literal)*) => { &[$(($path, include_str!(concat!("assets/", $path)))),*] };
}

const ASSETS: &[(&str, &str)] = assets! {
    "css/charts.css" "css/controls.css" "css/data.css" "css/layout.css" "css/theme.css" "icon.svg" "js/api.js"
    "js/dom.js" "js/format.js" "js/keys.js" "js/live.js" "js/main.js" "js/pages/config.js" "js/pages/job.js"
    "js/pages/jobs.js" "js/pages/overview.js" "js/pages/runs.js" "js/parts/actions.js" "js/parts/alerts.js"
    "js/parts/charts.js" "js/parts/dialog.js" "js/parts/editor.js" "js/parts/form.js" "js/parts/history.js"
    "js/parts/schedule-fields.js" "js/parts/timeline.js" "js/parts/why.js" "js/parts/widgets.js" "js/route.js"
    "js/sign-in.js" "js/theme.js"
};

pub(super) fn router() -> Router<Admin> {
    Router::new()
        .route("/", get(root))
        .route("/dashboard", get(dashboard))
        .route("/sign-in", get(sign_in).post(sign_in))
        .route("/sign-out", post(sign_out))
        .route("/assets/{*path}", get(asset))
}

/// From `/prefix` with no slash, relative addresses would lead out of the prefix.
async fn root(admin: State<Admin>, OriginalUri(uri): OriginalUri, headers: HeaderMap) -> Response {
    match uri.path().rsplit('/').next().unwrap_or_default() {
        "" => dashboard(admin, headers).await,
        prefix => Redirect::to(&format!("./{prefix}/dashboard")).into_response(),
    }
}

async fn dashboard(State(admin): State<Admin>, headers: HeaderMap) -> Response {
    if admin.admits(&headers) { Html(include_str!("assets/index.html")).into_response() } else { ask_for_token(false) }
}

fn ask_for_token(again: bool) -> Response {
    let page = include_str!("assets/sign-in.html");
    let page = if again { page.replace(r#"role="alert" hidden"#, r#"role="alert""#) } else { page.to_owned() };
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], Html(page)).into_response()
}

#[derive(Deserialize)]
struct SignIn {
    token: Option<String>,
}

async fn sign_in(State(admin): State<Admin>, headers: HeaderMap, Form(form): Form<SignIn>) -> Response {
    match form.token.as_deref().and_then(|token| admin.sign_in(token, &headers)) {
        Some(cookie) => ([(header::SET_COOKIE, cookie)], Redirect::to("dashboard")).into_response(),
        None => ask_for_token(form.token.is_some()),
    }
}

async fn sign_out(State(admin): State<Admin>) -> impl IntoResponse {
    (AppendHeaders(admin.sign_out().map(|cookie| (header::SET_COOKIE, cookie))), Redirect::to("dashboard"))
}

#[derive(Deserialize)]
struct Asset {
    path: String,
}

/// These are the same in every copy of the program, and the sign-in page needs some, so they are open.
async fn asset(Segments(Asset { path }): Segments<Asset>) -> Result<impl IntoResponse, Problem> {
    let found = ASSETS.iter().find(|(name, _)| *name == path);
    let (_, text) = found.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "there is no such file"))?;
    let kind = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    Ok(([(header::CONTENT_TYPE, kind)], *text))
}
