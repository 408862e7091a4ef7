//! Sends one request.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, StatusCode, Url};
use rustls::crypto::CryptoProvider;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::sync::OnceCell;

use crate::model::HttpRequest;
use crate::registry::cause_chain;
use crate::targets::Output;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MOST_REDIRECTS: usize = 10;

/// Sends `request`, with the reply's body going to `output`. Only a 2xx status is a success.
///
/// Connecting has a time limit and the reply has none. Errors name the server but not the path, which may be a secret.
pub(crate) async fn send(request: &HttpRequest, output: &mut Output) -> Result<(), String> {
    let url = Url::parse(&request.url).map_err(|error| format!("the URL is not valid: {error}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err("the URL must begin with http:// or https://".into());
    }
    let method = Method::try_from(request.method.to_ascii_uppercase().as_str())
        .map_err(|_| format!("`{}` is not an HTTP method", request.method))?;
    let server = url.origin().ascii_serialization();
    let failed =
        |error: reqwest::Error| format!("the request to {server} failed: {}", cause_chain(&error.without_url()));

    let client = client(&url, &method).await?.build().map_err(failed)?;
    let mut builder = client.request(method, url).headers(headers(request)?);
    if let Some(body) = &request.body {
        builder = builder.body(body.clone());
    }
    let mut reply = builder.send().await.map_err(failed)?;
    while let Some(chunk) = reply.chunk().await.map_err(failed)? {
        output.push(&chunk);
    }

    let status = reply.status();
    let location = reply.headers().get(LOCATION).and_then(|location| location.to_str().ok());
    match location.and_then(|location| location.split('?').next()) {
        _ if status.is_success() => Ok(()),
        Some(location) if status.is_redirection() => Err(format!(
            "{server} answered {status}; the redirect to {location} is not followed, because it leads to another \
             server, changes the method or goes round in circles"
        )),
        _ => Err(output.explain(format!("{server} answered {status}"))),
    }
}

fn headers(request: &HttpRequest) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    for (name, value) in &request.headers {
        let header = HeaderName::try_from(name).map_err(|_| format!("`{name}` cannot be the name of a header"))?;
        let value = HeaderValue::try_from(value.trim())
            .map_err(|_| format!("the header `{name}` has a line break or another control character in its value"))?;
        headers.try_append(header, value).map_err(|_| "there are too many headers")?;
    }
    let is_json = |body: &str| {
        body.trim_start().starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(body).is_ok()
    };
    if request.body.as_deref().is_some_and(is_json) {
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
    }
    Ok(headers)
}

/// A client for one request. A pooled connection that went stale between two runs would fail the second.
async fn client(url: &Url, method: &Method) -> Result<reqwest::ClientBuilder, String> {
    let tls = tls(url.scheme() == "https").await.map_err(|error| format!("cannot set up TLS: {error}"))?;
    let builder = Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("scheduler/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(redirects(url, method));
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    Ok(if is_local { builder.no_proxy() } else { builder })
}

/// Any header or body may hold a credential, so none goes to another server. And a POST that a 301 or 302 turned into
/// a GET would succeed without having done its work.
fn redirects(url: &Url, method: &Method) -> Policy {
    let (origin, only_reads) = (url.origin(), method.is_safe());
    Policy::custom(move |attempt| {
        let drops_method = !only_reads && matches!(attempt.status(), StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND);
        if attempt.url().origin() != origin || drops_method || attempt.previous().len() > MOST_REDIRECTS {
            attempt.stop()
        } else {
            attempt.follow()
        }
    })
}

/// The system's certificates are read once, and only for https: plain http works in an image that has none.
async fn tls(is_needed: bool) -> Result<ClientConfig, rustls::Error> {
    static TRUSTING: OnceCell<ClientConfig> = OnceCell::const_new();
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds much faster than aws-lc")]
    let ring = || Arc::new(rustls::crypto::ring::default_provider());
    let provider = CryptoProvider::get_default().cloned().unwrap_or_else(ring);
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    if !is_needed {
        return Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth());
    }
    let load = async || Ok(builder.with_platform_verifier()?.with_no_client_auth());
    TRUSTING.get_or_try_init(load).await.cloned()
}
