//! Where and how to send traces: the sink's settings, with the standard variables as their defaults.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use reqwest::blocking::Client;
use reqwest::{Certificate, Identity, Url};

use crate::config::SinkSettings;
use crate::http::client::{self, Encoding};
use crate::os::variable;

const DEFAULT_BASE: &str = "http://localhost:4318";

pub struct Endpoint {
    pub client: Client,
    pub url: Url,
    pub encoding: Encoding,
    pub time_limit: Duration,
}

/// The standard variables, unless they describe another backend, whose keys must not come here.
struct Variables {
    are_ours: bool,
}

impl Variables {
    fn get(&self, name: &str) -> Option<String> {
        if self.are_ours { standard(name) } else { None }
    }

    /// The content of the file that a variable names.
    fn file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(path) = self.get(name) else {
            return Ok(None);
        };
        let content = std::fs::read(&path).with_context(|| {
            format!("cannot read {path}, which OTEL_EXPORTER_OTLP_{name} names")
        })?;
        Ok(Some(content))
    }
}

impl Endpoint {
    pub fn new(settings: &SinkSettings, base: Option<&str>) -> Result<Endpoint> {
        let (url, variables) = choose_url(base)?;
        let mut headers = headers(&variables.get("HEADERS").unwrap_or_default())?;
        for (name, value) in &settings.headers {
            headers.insert(name.to_lowercase(), value.clone());
        }
        let mut builder = client::builder(&url, &headers)?;
        if let Some(pem) = variables.file("CERTIFICATE")? {
            builder = builder.tls_certs_only(Certificate::from_pem_bundle(&pem)?);
        }
        if let Some(certificate) = variables.file("CLIENT_CERTIFICATE")?
            && let Some(key) = variables.file("CLIENT_KEY")?
        {
            builder = builder.identity(Identity::from_pem(&[certificate, key].join(&b'\n'))?);
        }
        let time_limit = match variables
            .get("TIMEOUT")
            .and_then(|text| text.trim().parse().ok())
        {
            Some(milliseconds @ 1..) => Duration::from_millis(milliseconds),
            _ => client::TIME_LIMIT,
        };
        let encoding = match variables.get("COMPRESSION") {
            Some(kind) if kind.trim() == "none" => Encoding::Plain,
            _ => Encoding::Gzip,
        };
        Ok(Endpoint {
            client: builder.build()?,
            url,
            encoding: encoding.unless_set(settings.gzip),
            time_limit,
        })
    }
}

fn choose_url(base: Option<&str>) -> Result<(Url, Variables)> {
    let named = match variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        Some(whole) => Some(client::check_url(&whole)),
        None => variable("OTEL_EXPORTER_OTLP_ENDPOINT").map(|base| below(&base)),
    };
    if let Some(base) = base {
        let url = below(base)?;
        let are_ours =
            named.is_none_or(|named| named.is_ok_and(|named| named.origin() == url.origin()));
        return Ok((url, Variables { are_ours }));
    }
    ensure!(
        standard("PROTOCOL").is_none_or(|protocol| protocol.trim() != "grpc"),
        "OTEL_EXPORTER_OTLP_PROTOCOL asks for gRPC, and argos speaks OTLP over HTTP. \
         Give the sink a `url`, usually with port 4318"
    );
    let url = named
        .unwrap_or_else(|| below(DEFAULT_BASE))
        .context("correct OTEL_EXPORTER_OTLP_ENDPOINT")?;
    Ok((url, Variables { are_ours: true }))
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
