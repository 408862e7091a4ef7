//! Errors as RFC 9457 has them.

use std::fmt::Display;

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use super::Admin;
use crate::config::FieldError;
use crate::{Error, ErrorKind};

pub(super) const MEDIA_TYPE: &str = "application/problem+json";

/// Why a request was refused.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(super) struct Problem {
    /// The name of the status.
    title: &'static str,
    status: u16,
    /// What is wrong.
    detail: String,
    /// The key or the parameter at fault, such as `retry.backoff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// The likely fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<String>,
    /// Each mistake in a definition, with its `field`, `message` and `help`. The members above repeat the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>, required = false)]
    errors: Vec<FieldError>,
}

impl Problem {
    pub(super) fn new(status: StatusCode, detail: impl Display) -> Self {
        Self {
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: detail.to_string(),
            field: None,
            help: None,
            errors: Vec::new(),
        }
    }

    pub(super) fn invalid(field: impl Display, detail: impl Display) -> Self {
        let field = Some(field.to_string()).filter(|field| !matches!(field.as_str(), "" | "."));
        Self { field, ..Self::new(StatusCode::BAD_REQUEST, detail) }
    }

    pub(super) fn too_large() -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than 1 MiB")
    }

    pub(super) fn with_help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// Gives a refusal its body. Every response comes through here, so no handler can forget to mask one.
    pub(super) fn write_out(mut response: Response, admin: &Admin) -> Response {
        let status = response.status();
        let unexplained = || Self::new(status, "this address does not take that method");
        let problem = response.extensions_mut().remove::<Self>();
        let Some(problem) = problem.or_else(|| (status == StatusCode::METHOD_NOT_ALLOWED).then(unexplained)) else {
            return response;
        };
        let body = admin.masked_fields(serde_json::json!(problem));
        response.headers_mut().remove(header::CONTENT_LENGTH);
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
        response.map(|_| Body::from(body.to_string()))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_REQUEST), axum::Extension(self)).into_response()
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            // What is missing is something that the body names, not what the address names.
            ErrorKind::NotFound if error.field().is_some() => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Clash => StatusCode::CONFLICT,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        let cause = error.cause().map(|cause| format!(": {cause}")).unwrap_or_default();
        Self {
            field: error.field().map(Into::into),
            help: error.help().map(Into::into),
            ..Self::new(status, format_args!("{}{cause}", error.message()))
        }
    }
}

impl From<Vec<FieldError>> for Problem {
    fn from(errors: Vec<FieldError>) -> Self {
        let first = errors.first().map_or_else(
            || Self::invalid("", "the definition is not valid"),
            |first| Self { help: first.help.clone(), ..Self::invalid(&first.field, &first.message) },
        );
        Self { errors, ..first }
    }
}
