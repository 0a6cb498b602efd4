//! `/sessions`: sortable, with search.

use anyhow::Result;
use askama::Template;

use crate::report::search::{Hits, Source};
use crate::report::sessions::{Order, Session};
use crate::report::{Part, Spend};
use crate::ui::chart::SplitBar;
use crate::ui::figures::{Amount, Count};
use crate::ui::frame::{Frame, Pager, choice};
use crate::ui::refusal::Refusal;

const ON_A_PAGE: usize = 50;
const HITS: usize = 30;

#[derive(Template)]
#[template(path = "sessions.html")]
struct Sessions<'a> {
    frame: &'a Frame,
    sort: &'a str,
    rows: &'a [Session],
    spend: Spend,
    highest: f64,
    pager: Pager,
    hits: Option<Hits>,
}

pub fn sessions(frame: &Frame) -> Result<String> {
    let words = frame
        .here
        .get("q")
        .map(str::trim)
        .filter(|words| !words.is_empty());
    let mut sessions = frame.reports.sessions(&frame.filter)?;
    sessions.retain(|session| words.is_none_or(|words| session.matches(words)));
    choice::<Order>(&frame.here, "sort")?
        .unwrap_or_default()
        .sort(&mut sessions);
    let pager = frame.pager(sessions.len(), ON_A_PAGE);
    let rows = &sessions[pager.shown.clone()];
    let hits = words.map(|words| {
        frame
            .reports
            .search(&frame.filter, words, &Source::ALL, HITS)
    });
    let page = Sessions {
        frame,
        sort: frame.here.get("sort").unwrap_or("recent"),
        rows,
        spend: sessions.iter().map(|session| session.spend).sum(),
        highest: rows
            .iter()
            .map(|session| session.spend.totals.cost_usd)
            .fold(0.0, f64::max),
        pager,
        hits: hits.transpose().map_err(Refusal::bad_request)?,
    };
    Ok(page.render()?)
}
