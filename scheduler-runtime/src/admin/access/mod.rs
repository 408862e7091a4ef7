//! Who may ask: the token, the sign-in cookie, and the checks that keep other sites out.

mod token;

use std::io::Write;
use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header::{self, AsHeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use self::token::{SESSION, Token};
use super::problem::Problem;
use super::{Admin, BODY_LIMIT, server};

const SAFETY_HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// How callers come to a router.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entrance {
    /// With the token that is set. While there is none, nobody gets in.
    Token,
    /// By a loopback address, with the token that is set or else one that is made.
    Loopback,
    /// Through the application's own sign-in.
    Application,
}

pub(super) fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| str::from_utf8(value.as_bytes()).unwrap_or_default())
}

impl Admin {
    /// The token in force. It is looked up for each request, so that it follows reloads.
    pub(super) fn token(&self) -> Option<Token> {
        let wiring = self.scheduler.engine().wiring();
        let set = wiring.settings.admin.as_ref().and_then(|admin| admin.token.as_deref());
        let secret = set.or_else(|| (self.entrance == Entrance::Loopback).then(|| self.made_token()).flatten())?;
        (!secret.trim().is_empty()).then(|| Token::new(secret))
    }

    fn made_token(&self) -> Option<&str> {
        let make = || {
            let secret = Token::draw()?;
            self.scheduler.engine().secrets.add(&secret);
            // Not through the log, which may be off, or shipped elsewhere.
            let link = server::sign_in_link(self.scheduler.admin_address()?, &secret);
            writeln!(std::io::stderr(), "Sign in to the dashboard: {link}").ok();
            Some(secret)
        };
        self.scheduler.admin().made_token.get_or_init(make).as_deref()
    }

    pub(super) fn admits(&self, headers: &HeaderMap) -> bool {
        if self.entrance == Entrance::Application {
            return true;
        }
        let Some(token) = self.token() else { return false };
        let credentials = text(headers, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        if let Some((_, presented)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            return token.is(presented);
        }
        let (name, now) = (token.cookie_name(), self.scheduler.engine().clock.now());
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| str::from_utf8(line.as_bytes()).ok());
        let mut cookies = lines.flat_map(|line| line.split(';')).filter_map(|cookie| cookie.trim().split_once('='));
        cookies.any(|(found, session)| found == name && token.honours(session, now))
    }

    /// The `Set-Cookie` for somebody who presents the right token. With no `Path`, it holds under the router's prefix.
    pub(super) fn sign_in(&self, presented: &str, headers: &HeaderMap) -> Option<String> {
        let token = self.token().filter(|token| token.is(presented))?;
        let over_tls = text(headers, "x-forwarded-proto") == Some("https")
            || text(headers, header::ORIGIN).is_some_and(|origin| origin.starts_with("https:"));
        Some(format!(
            "{}={}; Max-Age={}; HttpOnly; SameSite=Lax{}",
            token.cookie_name(),
            token.session(self.scheduler.engine().clock.now()),
            SESSION.as_secs(),
            if over_tls { "; Secure" } else { "" }
        ))
    }

    pub(super) fn sign_out(&self) -> Option<String> {
        Some(format!("{}=; Max-Age=0; HttpOnly; SameSite=Lax", self.token()?.cookie_name()))
    }
}

pub(super) async fn require_sign_in(State(admin): State<Admin>, request: Request, next: Next) -> Response {
    if admin.admits(request.headers()) {
        return next.run(request).await;
    }
    let problem = Problem::new(StatusCode::UNAUTHORIZED, "the token is missing or wrong")
        .with_help("send `Authorization: Bearer` with the value of `scheduler.admin.token`");
    ([(header::WWW_AUTHENTICATE, "Bearer")], problem).into_response()
}

/// What every request passes through, signed in or not.
pub(super) async fn guard(State(admin): State<Admin>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let length = text(headers, header::CONTENT_LENGTH).and_then(|length| length.parse::<usize>().ok());
    let response = if admin.entrance == Entrance::Loopback && !names_loopback(headers) {
        Problem::new(StatusCode::FORBIDDEN, "the Host header does not name this machine")
            .with_help("use localhost or the loopback address, also in a proxy's request")
            .into_response()
    } else if !request.method().is_safe() && is_cross_site(headers) {
        Problem::new(StatusCode::FORBIDDEN, "a page of another site may not change anything here").into_response()
    } else if length.is_some_and(|length| length > BODY_LIMIT) {
        Problem::too_large().into_response()
    } else {
        next.run(request).await
    };
    let mut response = Problem::write_out(response, &admin);
    for (name, value) in SAFETY_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Any other name may be one that a foreign site has pointed at 127.0.0.1.
fn names_loopback(headers: &HeaderMap) -> bool {
    text(headers, header::HOST).and_then(|host| host.parse::<Authority>().ok()).is_some_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    })
}

/// Browsers say where a request comes from, and pages cannot lie about it. Other clients carry nobody's cookie.
fn is_cross_site(headers: &HeaderMap) -> bool {
    match (text(headers, "sec-fetch-site"), text(headers, header::ORIGIN)) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            origin.split_once("://").is_none_or(|(_, host)| Some(host) != text(headers, header::HOST))
        }
        (None, None) => false,
    }
}
