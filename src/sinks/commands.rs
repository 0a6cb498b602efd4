//! What a person asks of a sink by hand. None of it moves a cursor.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::consumer::ConsumerSpec;
use super::delivery::{Delivered, Delivery};
use super::outlet::Mode;
use super::registry;
use crate::config::{Config, SinkSettings};
use crate::event::Time;
use crate::http::Failure;
use crate::os::{Diagnostic, Home};
use crate::store::Store;

/// How a consumer stands.
#[derive(Debug, Serialize)]
pub struct Status {
    pub name: String,
    /// `http`, `otlp`, `clickhouse`, or `team` for the team server.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// How many stored events it has yet to take.
    pub lag: u64,
    pub last_sent: Option<Time>,
    pub error: Option<String>,
    pub failing_since: Option<Time>,
    #[serde(rename = "set_aside")]
    pub rejected: u64,
}

/// How each consumer stands. It contacts nobody.
pub fn status(specs: &[ConsumerSpec], store: &Store) -> Result<Vec<Status>> {
    let status = |spec: &ConsumerSpec| {
        let cursor = store.cursor(spec.name())?;
        let (failing_since, error) = cursor.error.unzip();
        Ok(Status {
            name: spec.name().into(),
            kind: spec.kind(),
            lag: store.count_after(cursor.seq)?.0,
            last_sent: cursor.sent_time,
            error,
            failing_since,
            rejected: store.count_rejected(spec.name())?,
        })
    };
    specs.iter().map(status).collect()
}

/// Sends an empty batch, once. The error is a [`Diagnostic`].
pub fn test(home: &Home, config: &Config, settings: &SinkSettings) -> Result<()> {
    let sender =
        registry::open(home, config, settings).map_err(|error| with_fix(&format!("{error:#}")))?;
    let diagnostic = match sender.sink.send(&[]) {
        Ok(_) => return Ok(()),
        Err(Failure::Retry { reason, .. }) => {
            Diagnostic::problem(reason, "Check that it runs, and its `url`")
        }
        Err(Failure::Paused(reason)) => with_fix(&reason),
        Err(Failure::Rejected(reason)) => Diagnostic::problem(
            format!("{reason} to an empty batch"),
            "Check its `url` and `type`, unless it only minds that it was empty",
        ),
    };
    Err(diagnostic.into())
}

/// Splits a reason in the form that a cursor keeps: the cause, and then perhaps the next step.
fn with_fix(reason: &str) -> Diagnostic {
    match reason.split_once(". ") {
        Some((what, fix)) => Diagnostic::problem(what, fix),
        None => Diagnostic::problem(reason, "Check its settings in config.toml"),
    }
}

/// Writes the bodies that `backfill` would send now or, with `resend_since`, those that [`resend`]
/// would. Returns how many records they hold.
pub fn dry_run(
    home: &Home,
    config: &Config,
    spec: &ConsumerSpec,
    resend_since: Option<Time>,
    out: &mut impl Write,
) -> Result<u64> {
    let mut delivery = Delivery::new(home, spec, Mode::DryRun(out), resend_since)?;
    delivery.run(config)?;
    Ok(delivery.delivered.sent)
}

/// Sends again what the cursor has passed from a time on, with what was rejected since then.
/// Nothing from before the sink's own `since` is ever sent.
pub fn resend(home: &Home, config: &Config, spec: &ConsumerSpec, since: Time) -> Result<Delivered> {
    let mut delivery = Delivery::new(home, spec, Mode::Resend, Some(since))?;
    delivery.run(config)?;
    Ok(delivery.delivered)
}
