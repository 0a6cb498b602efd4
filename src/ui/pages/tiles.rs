//! The overview's headline figures, each against the previous period.

use anyhow::Result;

use crate::event::Time;
use crate::present::format;
use crate::report::sessions::SessionRow;
use crate::report::{Cost, CostKind, Detail, Filter};
use crate::ui::chart::Unit;
use crate::ui::filters::{Amount, Count};
use crate::ui::page_context::PageContext;
use crate::ui::page_url::PageUrl;

pub struct Tile {
    pub label: &'static str,
    pub value: String,
    pub detail: String,
    pub change: Option<String>,
    pub link: PageUrl,
}

/// As long a time before the period, up to the same time of day, so that a morning is not held against a whole day.
pub fn previous_cost(page: &PageContext) -> Result<Option<Cost>> {
    let Some(since) = page.filter.since else {
        return Ok(None);
    };
    let until = page
        .filter
        .until
        .unwrap_or(page.reports.time())
        .min(page.reports.time());
    let shift = until.since(since).next_multiple_of(Time::DAY as u64) as i64;
    let before = Filter {
        since: Some(since.plus(-shift)),
        until: Some(until.plus(-shift)),
        ..page.filter.clone()
    };
    Ok(Some(
        page.reports.usage_table(&before, Detail::Sums)?.cost(),
    ))
}

pub fn tiles(
    page: &PageContext,
    cost: &Cost,
    previous: Option<Cost>,
    sessions: &[SessionRow],
) -> Vec<Tile> {
    let tile = |label, sort, value, detail, (measure, unit): (fn(&Cost) -> f64, Unit)| {
        let change = previous
            .as_ref()
            .map(measure)
            .map(|before| match measure(cost) - before {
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
            link: page.here.to("/sessions").with("sort", sort),
        }
    };
    let totals = &cost.totals;
    let rebuilt = cost.breakdown.split.of(CostKind::CacheRebuilds);
    let cached = format::percent(totals.cache_read as f64, totals.context_tokens() as f64);
    let bound = if totals.unfinished_requests > 0 {
        "+"
    } else {
        ""
    };
    let turns: usize = sessions.iter().map(|session| session.turns).sum();
    vec![
        tile(
            "Cost",
            "cost",
            totals.cost_text(),
            match totals.extra_text() {
                Some(extra) => format!("At API prices · {extra} more in unfinished counts"),
                None => "Estimated at API prices".into(),
            },
            (|cost| cost.totals.cost_usd, Unit::Dollars),
        ),
        tile(
            "Tokens",
            "tokens",
            totals.tokens().compact(),
            format!(
                "{}{bound} output · {cached} of input cached",
                totals.output.compact()
            ),
            (|cost| cost.totals.tokens() as f64, Unit::Tokens),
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
            (|cost| cost.totals.requests as f64, Unit::Tokens),
        ),
        tile(
            "Lost to cache rebuilds",
            "rebuilds",
            rebuilt.dollars(),
            format!("{} of the cost", rebuilt.percent_of(&totals.cost_usd)),
            (
                |cost| cost.breakdown.split.of(CostKind::CacheRebuilds),
                Unit::Dollars,
            ),
        ),
    ]
}
