//! From a sink's settings to the sink. Each type has its lines here.

use anyhow::{Context, Result, ensure};

use super::clickhouse::Clickhouse;
use super::consumer::ConsumerSpec;
use super::http::Http;
use super::labels::HostLabels;
use super::otlp::Otlp;
use super::send::{BatchSender, BatchSize};
use super::sink::Sink;
use crate::config::{Config, SinkSettings, SinkTarget};
use crate::event::{Time, period};
use crate::http::client;
use crate::os::Home;
use crate::store::Text;

/// What differs between the types before one is opened.
struct Traits<'a> {
    url: Option<&'a str>,
    unit: &'static str,
    batch: BatchSize,
}

fn traits(target: &SinkTarget) -> Traits<'_> {
    let batch = BatchSize {
        records: 2000,
        bytes: 1 << 20,
    };
    match target {
        SinkTarget::Http { url } => Traits {
            url: Some(url),
            unit: "event",
            batch,
        },
        SinkTarget::Otlp { url } => Traits {
            url: url.as_deref(),
            unit: "span",
            batch,
        },
        SinkTarget::Clickhouse(own) => Traits {
            url: Some(&own.url),
            unit: "event",
            // The server makes a part on its disk of each batch.
            batch: BatchSize {
                records: 10_000,
                bytes: 8 << 20,
            },
        },
    }
}

pub fn open(home: &Home, config: &Config, settings: &SinkSettings) -> Result<BatchSender> {
    let labels = HostLabels::new(home, &config.labels)?;
    let sink: Box<dyn Sink> = match &settings.target {
        SinkTarget::Http { url } => Box::new(Http::new(settings, url, labels)?),
        SinkTarget::Otlp { url } => Box::new(Otlp::new(settings, url.as_deref(), labels)?),
        SinkTarget::Clickhouse(own) => Box::new(Clickhouse::new(settings, own, labels)?),
    };
    let usual = traits(&settings.target).batch;
    Ok(BatchSender {
        sink,
        size: BatchSize {
            records: settings.batch_events.unwrap_or(usual.records),
            bytes: settings.batch_bytes.unwrap_or(usual.bytes),
        },
        since: settings.since.as_ref().map(fixed_time).transpose()?,
        text: if settings.content {
            Text::With
        } else {
            Text::Without
        },
    })
}

/// One for each `[[sink]]`. It checks their settings, and contacts nobody.
pub fn specs(home: &Home, config: &Config) -> Result<Vec<ConsumerSpec>> {
    config
        .sinks
        .iter()
        .map(|settings| spec(home, settings))
        .collect()
}

pub fn spec(home: &Home, settings: &SinkSettings) -> Result<ConsumerSpec> {
    let name = settings.name.clone();
    check(settings).with_context(|| {
        format!(
            "cannot use the sink {name:?} in {}",
            home.config_file().display()
        )
    })?;
    let kind = (&settings.target).into();
    let unit = traits(&settings.target).unit;
    Ok(ConsumerSpec::new(
        &settings.name,
        kind,
        unit,
        move |home, config| {
            let Ok(current) = config.sink(&name) else {
                return Ok(None);
            };
            Ok(Some(Box::new(open(home, config, current)?)))
        },
    ))
}

fn check(settings: &SinkSettings) -> Result<()> {
    if let Some(since) = &settings.since {
        fixed_time(since)?;
    }
    if let Some(url) = traits(&settings.target).url {
        client::check_url(url)?;
    }
    Ok(())
}

/// The time of a `since`. One that moved with the clock would skip what happened while argos was
/// not running.
fn fixed_time(since: &toml::Value) -> Result<Time> {
    let text = since
        .as_str()
        .map_or_else(|| since.to_string(), str::to_owned);
    let now = jiff::ZonedDateTime::now();
    let time = period::start(&text, &now)?;
    let last_year = now.checked_sub(jiff::Span::new().years(1))?;
    ensure!(
        period::start(&text, &last_year)? == time,
        "its `since` must be a fixed date, such as {}",
        now.date()
    );
    Ok(time)
}
