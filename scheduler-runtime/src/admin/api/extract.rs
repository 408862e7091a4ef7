//! The parts of a request, each refused with a problem that names what is wrong.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::SocketAddr;

use axum::body::Bytes;
use axum::extract::{ConnectInfo, FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde_json::Value;
use utoipa::IntoParams;

use crate::admin::problem::Problem;
use crate::admin::{Admin, Operator, access};
use crate::model::Key;
use crate::secrets::MASK;

fn read<'de, T: Deserialize<'de>>(from: impl serde::Deserializer<'de>) -> Result<T, Problem> {
    serde_path_to_error::deserialize(from).map_err(|error| Problem::invalid(error.path(), error.inner()))
}

fn read_pairs<T: DeserializeOwned>(pairs: &str) -> Result<T, Problem> {
    read(serde_urlencoded::Deserializer::new(form_urlencoded::parse(pairs.as_bytes())))
}

/// The query string.
pub(in crate::admin) struct Params<T>(pub(in crate::admin) T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        read_pairs(parts.uri.query().unwrap_or_default()).map(Self)
    }
}

/// The variable parts of the address.
pub(in crate::admin) struct Segments<T>(pub(in crate::admin) T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Segments<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let all = RawPathParams::from_request_parts(parts, state).await;
        let all = all.map_err(|refusal| Problem::invalid("", refusal.body_text()))?;
        // An application's prefix may have variables of its own, even with the same names. Ours come last.
        let ours: BTreeMap<_, _> = all.iter().collect();
        read_pairs(&form_urlencoded::Serializer::new(String::new()).extend_pairs(ours).finish()).map(Self)
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct KeyPath {
    /// The key's group: `DEFAULT` for a bare name.
    group: String,
    /// The key's name, with any `/` written as `%2F`.
    name: String,
}

/// The job or trigger that the address names. `/-/-?key=` reaches names that clients or proxies rewrite, such as `..`.
pub(super) struct Addressed(pub(super) Key);

impl<S: Send + Sync> FromRequestParts<S> for Addressed {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Whole {
            key: Option<Key>,
        }
        let Segments(KeyPath { group, name }) = Segments::from_request_parts(parts, state).await?;
        if group.contains('/') {
            return Err(Problem::invalid("group", "a group cannot hold `/`"));
        }
        let Params(Whole { key }) = Params::from_request_parts(parts, state).await?;
        Ok(Self(key.filter(|_| group == "-" && name == "-").unwrap_or_else(|| Key::new(&group, &name))))
    }
}

/// A JSON body. None at all is an empty object.
pub(super) struct Body(pub(super) Value);

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let bytes = Bytes::from_request(request, state).await.map_err(|refusal| match refusal.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Problem::too_large(),
            status => Problem::new(status, refusal.body_text()),
        })?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        let value = serde_json::from_slice(if text.is_empty() { b"{}" } else { text });
        value.map(Self).map_err(|error| Problem::invalid("", format_args!("the body is not JSON: {error}")))
    }
}

impl Body {
    pub(super) fn read<T: DeserializeOwned>(self) -> Result<T, Problem> {
        read(self.0.into_deserializer())
    }

    /// Refuses a definition that was read from here with a secret masked, and would now overwrite that secret.
    pub(super) fn keep_secrets_of(&self, stored: Option<Value>, admin: &Admin) -> Result<(), Problem> {
        let hides = |name: &str| {
            let stored = stored.as_ref().and_then(|stored| stored.get(name));
            stored.is_some_and(|stored| admin.masked(stored.clone()) != *stored)
        };
        let mut fields = self.0.as_object().into_iter().flatten();
        fields.find(|(name, value)| hides(name) && value.to_string().contains(MASK)).map_or(Ok(()), |(name, _)| {
            Err(Problem::invalid(name, format_args!("`{MASK}` would replace the secret that it stands for"))
                .with_help("write the value out again"))
        })
    }
}

/// Whether a `PUT` may replace what is there. With `If-None-Match: *` it may not.
pub(super) struct MayReplace(pub(super) bool);

impl<S: Sync> FromRequestParts<S> for MayReplace {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(access::text(&parts.headers, header::IF_NONE_MATCH) != Some("*")))
    }
}

/// Where a request came from, in words for the history of pauses.
pub(super) struct Caller(pub(super) String);

impl FromRequestParts<Admin> for Caller {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, admin: &Admin) -> Result<Self, Infallible> {
        let door = if parts.headers.contains_key("x-scheduler-dashboard") { "the dashboard" } else { "the admin API" };
        let operator = parts.extensions.get().map(|Operator(name)| name.clone());
        let peer = || parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip().to_string());
        let who = operator.or_else(peer).map(|who| format!(" ({who})")).unwrap_or_default();
        Ok(Self(format!("{door} on {}{who}", admin.scheduler.instance_id())))
    }
}

/// A parameter that lists the names of an enum's variants, separated by commas.
pub(super) fn words<T: DeserializeOwned>(field: &str, list: Option<&str>) -> Result<Vec<T>, Problem> {
    let words = list.unwrap_or_default().split(',').map(str::trim).filter(|word| !word.is_empty());
    words.map(|word| T::deserialize(Value::from(word)).map_err(|error| Problem::invalid(field, error))).collect()
}
