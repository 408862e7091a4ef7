//! `/api/calendars`.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Reply;
use super::extract::{Body, Params, Segments};
use super::openapi::CalendarDefinition;
use super::page::{self, Page};
use super::views::OriginView;
use crate::admin::Admin;
use crate::admin::problem::Problem;
use crate::config::{calendar_from_json, calendar_to_json};
use crate::model::stored::{CalendarRecord, Document, DocumentId, Reads};
use crate::rules::edit::not_found;
use crate::rules::validate;

pub(super) fn routes() -> OpenApiRouter<Admin> {
    OpenApiRouter::new().routes(routes!(list_calendars)).routes(routes!(show_calendar, put_calendar, delete_calendar))
}

/// A calendar.
#[derive(Serialize, ToSchema)]
struct CalendarView {
    name: String,
    origin: OriginView,
    /// The file's keys, as `PUT` takes them.
    #[schema(value_type = Object)]
    definition: Value,
}

impl CalendarView {
    fn new(record: &CalendarRecord, admin: &Admin) -> Self {
        Self {
            name: record.name.to_string(),
            origin: OriginView::new(&record.origin, None),
            definition: admin.masked_fields(calendar_to_json(&record.calendar)),
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// The `next` of the previous page.
    after: Option<String>,
    /// From 1 to 200. The default is 50.
    limit: Option<usize>,
}

/// List calendars, by name.
#[utoipa::path(get, path = "/api/calendars", params(Filter), responses((status = OK, body = Page<CalendarView>)))]
async fn list_calendars(State(admin): State<Admin>, Params(filter): Params<Filter>) -> Reply<Page<CalendarView>> {
    let (limit, mut calendars) = (page::to_fetch(filter.limit)?, admin.scheduler.calendars().await?);
    calendars.retain(|calendar| filter.after.as_deref().is_none_or(|after| calendar.name.as_str() > after));
    let page = Page::of(calendars, limit, |calendar| calendar.name.to_string());
    Ok(Json(page.map(|record| CalendarView::new(&record, &admin))))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct CalendarPath {
    /// The calendar's name.
    name: String,
}

pub(super) async fn find(admin: &Admin, name: &str) -> crate::Result<Option<CalendarRecord>> {
    let reads = Reads { documents: vec![DocumentId::Calendar(name.into())], ..Reads::default() };
    Ok(admin.scheduler.look(&reads).await?.documents.pop().and_then(Document::into_calendar))
}

async fn view(admin: &Admin, name: &str) -> Reply<CalendarView> {
    Ok(Json(CalendarView::new(&find(admin, name).await?.ok_or_else(|| not_found("calendar", &name))?, admin)))
}

/// Show a calendar.
#[utoipa::path(get, path = "/api/calendars/{name}", params(CalendarPath),
    responses((status = OK, body = CalendarView)))]
async fn show_calendar(State(admin): State<Admin>, Segments(path): Segments<CalendarPath>) -> Reply<CalendarView> {
    view(&admin, &path.name).await
}

/// Add or replace a calendar. The triggers that use it move to their first fire from now.
#[utoipa::path(put, path = "/api/calendars/{name}", params(CalendarPath), request_body = CalendarDefinition,
    responses((status = OK, body = CalendarView), (status = CREATED, body = CalendarView)))]
async fn put_calendar(
    State(admin): State<Admin>,
    Segments(CalendarPath { name }): Segments<CalendarPath>,
    body: Body,
) -> Result<(StatusCode, Json<CalendarView>), Problem> {
    validate::name("the calendar's name", &name)?;
    let (calendar, old) = (calendar_from_json(&name, &body.0)?, find(&admin, &name).await?);
    body.keep_secrets_of(old.as_ref().map(|old| calendar_to_json(&old.calendar)), &admin)?;
    admin.scheduler.apply(admin.batch().upsert_calendar(&name, calendar)).await?;
    Ok((if old.is_some() { StatusCode::OK } else { StatusCode::CREATED }, view(&admin, &name).await?))
}

/// Delete a calendar that no trigger uses.
#[utoipa::path(delete, path = "/api/calendars/{name}", params(CalendarPath), responses((status = NO_CONTENT)))]
async fn delete_calendar(
    State(admin): State<Admin>,
    Segments(path): Segments<CalendarPath>,
) -> Result<StatusCode, Problem> {
    admin.delete(admin.batch().delete_calendar(&path.name), not_found("calendar", &path.name)).await
}
