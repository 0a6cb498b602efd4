//! `/sessions`: sortable, with search.

use anyhow::Result;
use askama::Template;

use crate::report::search::{Hits, Search};
use crate::report::sessions::{Order, SessionRow};
use crate::report::{Cost, CostKind};
use crate::ui::chart::SplitBar;
use crate::ui::filters::{Amount, Count};
use crate::ui::http_error::HttpError;
use crate::ui::page_context::{PageContext, Pager, choice};

const ON_A_PAGE: usize = 50;
const HITS: usize = 30;

#[derive(Template)]
#[template(path = "sessions.html")]
struct Sessions<'a> {
    page: &'a PageContext,
    sort: &'a str,
    rows: &'a [SessionRow],
    cost: Cost,
    highest: f64,
    pager: Pager,
    hits: Option<Hits>,
}

pub fn sessions(page: &PageContext) -> Result<String> {
    let words = page
        .here
        .get("q")
        .map(str::trim)
        .filter(|words| !words.is_empty());
    let mut sessions = page
        .reports
        .sessions(&page.filter, Order::Recent, usize::MAX)?
        .rows;
    sessions.retain(|session| words.is_none_or(|words| session.matches(words)));
    choice::<Order>(&page.here, "sort")?
        .unwrap_or_default()
        .sort(&mut sessions);
    let pager = page.pager(sessions.len(), ON_A_PAGE);
    let rows = &sessions[pager.shown.clone()];
    let hits = words.map(|words| {
        page.reports
            .search(&page.filter, &Search::words(words), HITS)
    });
    let listing = Sessions {
        page,
        sort: page.here.get("sort").unwrap_or("recent"),
        rows,
        cost: sessions.iter().map(|session| &session.cost).sum(),
        highest: rows
            .iter()
            .map(|session| session.cost.totals.cost_usd)
            .fold(0.0, f64::max),
        pager,
        hits: hits.transpose().map_err(HttpError::bad_request)?,
    };
    Ok(listing.render()?)
}
