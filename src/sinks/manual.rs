//! What a person asks of a sink by hand. None of it moves a cursor.

use std::io::Write;

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::courier::{self, Courier, Receipt};
use super::delivery::Delivery;
use super::{Failure, Route, Shipped};
use crate::config::{Config, SinkSettings};
use crate::event::Time;
use crate::os::Home;
use crate::store::Store;

/// How a sink stands.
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
    pub set_aside: u64,
}

/// How each sink stands, the team server included. It contacts nobody.
pub fn status(home: &Home, config: &Config, store: &Store) -> Result<Vec<Status>> {
    let status = |Route { name, .. }| {
        let state = store.sink_state(&name)?;
        let (failing_since, error) = state.error.unzip();
        Ok(Status {
            kind: config
                .sinks
                .iter()
                .find(|sink| sink.name == name)
                .map_or("team", |sink| sink.kind.name()),
            lag: store.count_after(state.cursor)?.0,
            last_sent: state.sent_time,
            error,
            failing_since,
            set_aside: store.count_set_aside(&name)?,
            name,
        })
    };
    super::routes(home, config)?
        .into_iter()
        .map(status)
        .collect()
}

/// Sends an empty batch, once. The error's first line says what is wrong and what to do.
pub fn test(home: &Home, config: &Config, settings: &SinkSettings) -> Result<()> {
    (Route::new(home, config, settings)?.open)()?.send(&[]).map_err(|failure| match failure {
        Failure::Retry { reason, .. } => anyhow!("{reason}. Check that it runs, and its `url`"),
        Failure::Paused(reason) => anyhow!(reason),
        Failure::Refused(reason) => {
            anyhow!("{reason} to an empty batch. Check its `url` and `type`, unless it only minds that it was empty")
        }
    })
}

/// Writes the bodies that `backfill` would send now, or with `resend_since` those that [`resend`] would.
pub fn dry_run(
    home: &Home,
    config: &Config,
    settings: &SinkSettings,
    resend_since: Option<Time>,
    out: &mut impl Write,
) -> Result<u64> {
    let route = route(home, config, settings, resend_since)?;
    let (mut sink, mut feed, end) = if resend_since.is_some() {
        let feed = route.feed(home, config)?;
        let end = feed.store.sink_state(&route.name)?.cursor;
        ((route.open)()?, feed, end)
    } else {
        let Delivery { sink, feed, .. } = Delivery::resume(home, config, &route)?;
        let end = feed.store.head()?;
        (sink, feed, end)
    };
    let mut count = 0;
    loop {
        let step = feed.next(end)?;
        for batch in courier::batches(&route, &sink.stage(step.events, step.caught_up)?) {
            out.write_all(&sink.preview(batch)?)?;
            count += batch.len() as u64;
        }
        if step.caught_up {
            return Ok(count);
        }
    }
}

/// Sends again what the sink's cursor has passed, from a time on, with what was set aside since then.
pub fn resend(
    home: &Home,
    config: &Config,
    settings: &SinkSettings,
    since: Time,
) -> Result<Shipped> {
    let route = route(home, config, settings, Some(since))?;
    let (mut sink, mut feed) = ((route.open)()?, route.feed(home, config)?);
    let end = feed.store.sink_state(&route.name)?.cursor;
    let (mut shipped, mut refused, mut refused_in_a_row) = (Shipped::none(&route), Vec::new(), 0);
    let earlier: Vec<_> = feed
        .store
        .set_aside_by(&route.name)?
        .iter()
        .map(|refused| refused.seq)
        .collect();
    let mut retried = Vec::new();
    loop {
        let step = feed.next(end)?;
        retried.extend(
            step.events
                .iter()
                .map(|event| event.seq)
                .filter(|seq| earlier.binary_search(seq).is_ok()),
        );
        let records = sink.stage(step.events, step.caught_up)?;
        let receipt = Receipt {
            refused_in_a_row,
            ..Receipt::default()
        };
        let courier = Courier {
            route: &route,
            sink: &mut *sink,
            store: &feed.store,
            watching: None,
            receipt,
        };
        let receipt = courier.deliver(&records)?;
        shipped.count(&receipt);
        refused_in_a_row = receipt.refused_in_a_row;
        refused.extend(receipt.set_aside);
        if step.caught_up {
            feed.store
                .replace_set_aside(&route.name, &retried, &refused)?;
            return Ok(shipped);
        }
    }
}

/// Nothing from before a sink's own `since` is ever sent.
fn route(
    home: &Home,
    config: &Config,
    settings: &SinkSettings,
    since: Option<Time>,
) -> Result<Route> {
    let route = Route::new(home, config, settings)?;
    Ok(Route {
        since: route.since.max(since),
        ..route
    })
}
