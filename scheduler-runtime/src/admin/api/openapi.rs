//! The OpenAPI document: the routes describe themselves, and definitions are described by the file's key tables.

use std::sync::LazyLock;

use axum::Json;
use serde_json::{Value, json};
use utoipa::openapi::schema::{KnownFormat, ObjectBuilder, Schema, SchemaFormat, Type};
use utoipa::openapi::{Ref, RefOr};
use utoipa::{PartialSchema, ToSchema};

use crate::Phase;
use crate::admin::problem::{self, Problem};
use crate::model::stored::TriggerStatus;
use crate::model::{FireId, Key, Moment, Outcome};

pub(super) struct JobDefinition;
pub(super) struct TriggerDefinition;
pub(super) struct CalendarDefinition;

/// The model knows nothing of HTTP, so its types are described here.
macro_rules! describe {
    ($($type:ty => $schema:expr,)*) => {$(
        impl PartialSchema for $type {
            fn schema() -> RefOr<Schema> {
                $schema.into()
            }
        }

        impl ToSchema for $type {}
    )*};
}

describe! {
    Key => text().description(Some("`group/name`, or a bare name in the group `DEFAULT`.")),
    Moment => text().format(Some(SchemaFormat::KnownFormat(KnownFormat::DateTime))),
    FireId => text().description(Some("A UUID that every attempt at one slot shares.")),
    Outcome => one_of(&Outcome::ALL),
    Phase => one_of(&[Phase::Standby, Phase::Started, Phase::ShuttingDown, Phase::ShutDown]),
    TriggerStatus => {
        use TriggerStatus::*;
        one_of(&[Normal, Blocked, Paused, Disabled, Suspended, Retired, Complete])
    },
    JobDefinition => Ref::from_schema_name("apiJob"),
    TriggerDefinition => Ref::from_schema_name("trigger"),
    CalendarDefinition => Ref::from_schema_name("calendar"),
}

fn text() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String)
}

fn one_of(values: &[impl serde::Serialize]) -> ObjectBuilder {
    text().enum_values(Some(values.iter().map(|value| json!(value))))
}

fn document() -> Value {
    let mut document = json!(super::routes().into_openapi());
    document["info"] = json!({ "title": "Scheduler admin API", "version": env!("CARGO_PKG_VERSION") });
    document["servers"] = json!([{ "url": ".." }]);
    document["security"] = json!([{ "token": [] }]);
    let components = &mut document["components"];
    components["securitySchemes"] = json!({ "token": { "type": "http", "scheme": "bearer" } });
    components["schemas"]["Problem"] = json!(Problem::schema());
    for (name, schema) in crate::config::api_schemas() {
        let moved = schema.to_string().replace("#/definitions/", "#/components/schemas/");
        components["schemas"][name] = serde_json::from_str(&moved).unwrap_or_default();
    }
    let refusal = json!({
        "description": "The request was refused.",
        "content": { problem::MEDIA_TYPE: { "schema": Ref::from_schema_name("Problem") } },
    });
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(Value::as_object_mut).flat_map(|methods| methods.values_mut()) {
        operation["responses"]["default"] = refusal.clone();
    }
    document
}

/// Show this document.
#[utoipa::path(get, path = "/api/openapi.json", responses((status = OK, body = Object)))]
pub(super) async fn show_document() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(document);
    Json(&DOCUMENT)
}
