//! Where and how to send traces: the sink's settings, with the standard variables as their defaults.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use reqwest::blocking::Client;
use reqwest::{Certificate, Identity, Url};

use crate::config::SinkSettings;
use crate::http::client;
use crate::os::variable;

const DEFAULT_BASE: &str = "http://localhost:4318";

pub struct Endpoint {
    pub client: Client,
    pub url: Url,
    pub gzip: bool,
}

impl Endpoint {
    pub fn new(settings: &SinkSettings) -> Result<Endpoint> {
        let named = match variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
            Some(whole) => Some(client::check_url(&whole)),
            None => variable("OTEL_EXPORTER_OTLP_ENDPOINT").map(|base| below(&base)),
        };
        let (url, is_ours) = match (&settings.url, named) {
            (Some(base), named) => {
                let url = below(base)?;
                // Variables that describe another backend hold its keys, which must not come here.
                let is_ours = named
                    .is_none_or(|named| named.is_ok_and(|named| named.origin() == url.origin()));
                (url, is_ours)
            }
            (None, named) => {
                ensure!(
                    standard("PROTOCOL").is_none_or(|protocol| protocol.trim() != "grpc"),
                    "OTEL_EXPORTER_OTLP_PROTOCOL asks for gRPC, and argos speaks OTLP over HTTP. \
                     Give the sink a `url`, usually with port 4318"
                );
                (
                    named
                        .unwrap_or_else(|| below(DEFAULT_BASE))
                        .context("correct OTEL_EXPORTER_OTLP_ENDPOINT")?,
                    true,
                )
            }
        };
        let option = |name| standard(name).filter(|_| is_ours);
        let file = |name| {
            let read = |path: String| {
                std::fs::read(&path).with_context(|| {
                    format!("cannot read {path}, which OTEL_EXPORTER_OTLP_{name} names")
                })
            };
            option(name).map(read).transpose()
        };

        let mut headers =
            option("HEADERS").map_or_else(|| Ok(BTreeMap::new()), |list| headers(&list))?;
        headers.extend(
            settings
                .headers
                .iter()
                .map(|(name, value)| (name.to_lowercase(), value.clone())),
        );
        let mut builder = client::builder(&url, &headers)?;
        if let Some(limit @ 1..) = option("TIMEOUT").and_then(|text| text.trim().parse().ok()) {
            builder = builder.timeout(Duration::from_millis(limit));
        }
        if let Some(pem) = file("CERTIFICATE")? {
            builder = builder.tls_certs_only(Certificate::from_pem_bundle(&pem)?);
        }
        if let Some((certificate, key)) = file("CLIENT_CERTIFICATE")?.zip(file("CLIENT_KEY")?) {
            builder = builder.identity(Identity::from_pem(&[certificate, key].join(&b'\n'))?);
        }
        let gzip = settings
            .gzip
            .unwrap_or_else(|| option("COMPRESSION").is_none_or(|kind| kind.trim() != "none"));
        Ok(Endpoint {
            client: builder.build()?,
            url,
            gzip,
        })
    }
}

fn standard(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

/// Backends' manuals mostly give the whole address, so one that ends like that is left as it is.
fn below(base: &str) -> Result<Url> {
    let mut url = client::check_url(base)?;
    let path = url.path().trim_end_matches('/');
    url.set_path(&format!(
        "{}/v1/traces",
        path.strip_suffix("/v1/traces").unwrap_or(path)
    ));
    Ok(url)
}

fn headers(list: &str) -> Result<BTreeMap<String, String>> {
    let header = |pair: &str| match pair.split_once('=') {
        Some((name, value)) => Ok((
            name.trim().to_lowercase(),
            percent_decode_str(value.trim()).decode_utf8_lossy().into(),
        )),
        None => bail!("OTEL_EXPORTER_OTLP_HEADERS must look like name=value,name=value"),
    };
    list.split(',')
        .filter(|pair| !pair.trim().is_empty())
        .map(header)
        .collect()
}
