//! The HTTP that all sinks share.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder};
use reqwest::header::{CONTENT_ENCODING, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{StatusCode, Url, redirect};

use super::Failure;

const MAX_REPLY: u64 = 64 << 20;

pub fn check_url(url: &str) -> Result<Url> {
    let url = Url::parse(url).context("its `url` is not a URL")?;
    ensure!(
        matches!(url.scheme(), "http" | "https"),
        "its `url` must start with http:// or https://"
    );
    Ok(url)
}

pub fn client(url: &Url, headers: &BTreeMap<String, String>) -> Result<Client> {
    Ok(builder(url, headers)?.build()?)
}

/// A client for one origin. It follows no redirect, so that no header can reach another.
pub fn builder(url: &Url, headers: &BTreeMap<String, String>) -> Result<ClientBuilder> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let mut value = HeaderValue::try_from(expand(value)?).with_context(|| {
            format!("the header {name} has a line break or another control character")
        })?;
        value.set_sensitive(true);
        map.insert(
            HeaderName::try_from(name)
                .with_context(|| format!("{name:?} cannot be a header's name"))?,
            value,
        );
    }
    let mut builder = Client::builder()
        .user_agent(concat!("argos/", env!("CARGO_PKG_VERSION")))
        .default_headers(map)
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(5))
        .timeout(Duration::from_secs(30));
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        builder = builder.no_proxy();
    }
    // Loading the system's certificates costs megabytes that plain HTTP has no use for.
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    Ok(builder)
}

/// Replaces each `${NAME}` by that environment variable.
pub fn expand(template: &str) -> Result<String> {
    let Some((before, (name, after))) = template
        .split_once("${")
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return Ok(template.into());
    };
    let value = crate::os::variable(name)
        .with_context(|| format!("the variable {name} is not set. Set it where argos runs"))?;
    Ok(format!("{before}{}{}", value.trim(), expand(after)?))
}

pub fn with_body(request: RequestBuilder, body: Vec<u8>, gzip: bool) -> RequestBuilder {
    if !gzip {
        return request.body(body);
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let compressed = encoder
        .write_all(&body)
        .and_then(|()| encoder.finish())
        .expect("writing to memory cannot fail");
    request.header(CONTENT_ENCODING, "gzip").body(compressed)
}

pub struct Reply {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
    pub body: Vec<u8>,
}

/// Sends a request and reads its reply. The URL stays out of errors, since it may hold a key.
pub fn exchange(request: RequestBuilder) -> Result<Reply, Failure> {
    let lost = |error: anyhow::Error| Failure::Retry {
        reason: format!("no answer ({})", error.root_cause()),
        after: None,
    };
    let response = request
        .send()
        .map_err(|error| lost(error.without_url().into()))?;
    let retry_after = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|value| value.to_str().ok())
        .and_then(|value| {
            let at_date = || {
                Some(
                    httpdate::parse_http_date(value)
                        .ok()?
                        .duration_since(SystemTime::now())
                        .unwrap_or_default(),
                )
            };
            value
                .trim()
                .parse()
                .ok()
                .map(Duration::from_secs)
                .or_else(at_date)
        });
    let mut reply = Reply {
        status: response.status(),
        retry_after,
        body: Vec::new(),
    };
    response
        .take(MAX_REPLY)
        .read_to_end(&mut reply.body)
        .map_err(|error| lost(error.into()))?;
    Ok(reply)
}

impl Reply {
    /// The usual meaning of the status. The body stays out of it: a server may quote what it was sent.
    pub fn verdict(&self) -> Result<(), Failure> {
        let reason = format!("it answered {}", self.status);
        match self.status.as_u16() {
            200..=299 => Ok(()),
            401..=403 | 407 => Err(Failure::Paused(format!("{reason}. Check its credentials"))),
            300..=399 | 404 | 405 | 410 | 415 => {
                Err(Failure::Paused(format!("{reason}. Check its `url`")))
            }
            408 | 425 | 429 | 500.. => Err(Failure::Retry {
                reason,
                after: self.retry_after,
            }),
            _ => Err(Failure::Refused(reason)),
        }
    }
}
