//! Who may see the pages: a browser on this machine that was given the token.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::page_url::PageUrl;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

pub struct Guard {
    port: u16,
    token: String,
    single_use: Mutex<Option<String>>,
}

fn random_token() -> Result<String> {
    Ok(format!(
        "{:016x}{:016x}",
        getrandom::u64()?,
        getrandom::u64()?
    ))
}

/// Takes as long wherever the two differ.
fn is_same(given: &str, secret: &str) -> bool {
    given.len() == secret.len()
        && given
            .bytes()
            .zip(secret.bytes())
            .fold(0, |differs, (a, b)| differs | a ^ b)
            == 0
}

impl Guard {
    pub fn new(port: u16) -> Result<Guard> {
        Ok(Guard {
            port,
            token: random_token()?,
            single_use: Mutex::default(),
        })
    }

    pub fn url(&self) -> String {
        self.url_with(&self.token)
    }

    pub fn single_use_url(&self) -> Result<String> {
        Ok(self.url_with(
            self.single_use
                .lock()
                .expect("no holder panics")
                .insert(random_token()?),
        ))
    }

    fn url_with(&self, token: &str) -> String {
        format!("http://127.0.0.1:{}/?token={token}", self.port)
    }

    /// Browsers share cookies among a host's ports, so each dashboard names its own.
    fn cookie_start(&self) -> String {
        format!("argos-{}=", self.port)
    }

    fn accepts(&self, given: &str) -> bool {
        let mut single_use = self.single_use.lock().expect("no holder panics");
        is_same(given, &self.token) || single_use.take_if(|token| is_same(given, token)).is_some()
    }

    fn has_cookie(&self, request: &Request) -> bool {
        let lines = request
            .headers()
            .get_all(header::COOKIE)
            .iter()
            .map(|line| String::from_utf8_lossy(line.as_bytes()));
        let is_ours = |cookie: &str| {
            cookie
                .trim()
                .strip_prefix(&self.cookie_start())
                .is_some_and(|given| is_same(given, &self.token))
        };
        // A page from another port of this machine is the same site, and its requests carry the cookie.
        request
            .headers()
            .get("sec-fetch-site")
            .is_none_or(|site| site != "same-site")
            && lines.into_iter().any(|line| line.split(';').any(is_ours))
    }
}

/// Another name that resolves to this machine would make its owner's pages our origin. A tunnel may change the port.
fn is_local(request: &Request) -> bool {
    let host = request
        .headers()
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default();
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost"].contains(&name)
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = if !is_local(&request) {
        (
            StatusCode::FORBIDDEN,
            "argos answers only at 127.0.0.1 and localhost.\n",
        )
            .into_response()
    } else if PageUrl::from(request.uri())
        .get("token")
        .is_some_and(|given| guard.accepts(given))
    {
        let cookie = format!(
            "{}{}; Path=/; HttpOnly; SameSite=Strict",
            guard.cookie_start(),
            guard.token
        );
        ([(header::SET_COOKIE, cookie)], next.run(request).await).into_response()
    } else if guard.has_cookie(&request) {
        next.run(request).await
    } else {
        (
            StatusCode::UNAUTHORIZED,
            "Open the address that `argos ui` printed, with its token.\n",
        )
            .into_response()
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}
