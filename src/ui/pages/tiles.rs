//! The overview's headline figures, each against the previous period.

use anyhow::Result;

use crate::event::Time;
use crate::present::format;
use crate::report::sessions::Session;
use crate::report::{Depth, Filter, Part, Spend};
use crate::ui::chart::Unit;
use crate::ui::figures::{Amount, Count};
use crate::ui::frame::Frame;
use crate::ui::link::Link;

pub struct Tile {
    pub label: &'static str,
    pub value: String,
    pub detail: String,
    pub change: Option<String>,
    pub link: Link,
}

/// As long a time before the period, up to the same time of day, so that a morning is not held against a whole day.
pub fn previous_spend(frame: &Frame) -> Result<Option<Spend>> {
    let Some(since) = frame.filter.since else {
        return Ok(None);
    };
    let until = frame
        .filter
        .until
        .unwrap_or(frame.reports.time())
        .min(frame.reports.time());
    let shift = until.since(since).next_multiple_of(Time::DAY as u64) as i64;
    let before = Filter {
        since: Some(Time(since.0 - shift)),
        until: Some(Time(until.0 - shift)),
        ..frame.filter.clone()
    };
    Ok(Some(
        frame.reports.ledger(&before, Depth::Requests)?.spend(),
    ))
}

pub fn tiles(
    frame: &Frame,
    spend: &Spend,
    previous: Option<Spend>,
    sessions: &[Session],
) -> Vec<Tile> {
    let tile = |label, sort, value, detail, (measure, unit): (fn(&Spend) -> f64, Unit)| {
        let change = previous
            .as_ref()
            .map(measure)
            .map(|before| match measure(spend) - before {
                _ if before <= 0.0 => "None in the previous period".into(),
                rise => format!(
                    "{} {} vs previous {}",
                    if rise < 0.0 { "▼" } else { "▲" },
                    rise.abs().percent_of(&before),
                    unit.text(before)
                ),
            });
        Tile {
            label,
            value,
            detail,
            change,
            link: frame.here.to("/sessions").with("sort", sort),
        }
    };
    let (totals, rebuilt) = (&spend.totals, spend.split.of(Part::CacheRebuilds));
    let cached = format::percent(totals.cache_read as f64, totals.context_tokens() as f64);
    let turns: usize = sessions.iter().map(|session| session.turns).sum();
    vec![
        tile(
            "Cost",
            "cost",
            totals.cost_text(),
            "Estimated at API prices".into(),
            (|spend| spend.totals.cost_usd, Unit::Dollars),
        ),
        tile(
            "Tokens",
            "tokens",
            totals.tokens().compact(),
            format!(
                "{} output · {cached} of input cached",
                totals.output.compact()
            ),
            (|spend| spend.totals.tokens() as f64, Unit::Tokens),
        ),
        tile(
            "Requests",
            "turns",
            totals.requests.grouped(),
            format!(
                "{} in {}",
                turns.counted("turn"),
                sessions.len().counted("session")
            ),
            (|spend| spend.totals.requests as f64, Unit::Tokens),
        ),
        tile(
            "Lost to cache rebuilds",
            "rebuilds",
            rebuilt.dollars(),
            format!("{} of the cost", rebuilt.percent_of(&totals.cost_usd)),
            (|spend| spend.split.of(Part::CacheRebuilds), Unit::Dollars),
        ),
    ]
}
