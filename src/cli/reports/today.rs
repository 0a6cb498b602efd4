//! Bare `argos`: today in short, and the next useful commands.

use std::io::Write;

use anyhow::Result;

use super::filters::Filters;
use super::output::for_people;
use super::style::{ACCENT, BOLD, DIM, paragraph};
use super::{sessions, usage_table};
use crate::cli::App;
use crate::event::period;
use crate::present::format::{compact, counted};
use crate::report::{Depth, Filter};

const LATEST_SESSIONS: usize = 5;
const NEXT: [(&str, &str); 6] = [
    ("argos ui", "the dashboard"),
    ("argos usage", "tokens and cost by day, model or project"),
    ("argos usage --by turn", "the costliest turns, and why"),
    ("argos show last", "the latest conversation"),
    ("argos search TEXT", "find what was said or run"),
    ("argos --help", "every command"),
];

pub fn today(app: &App) -> Result<()> {
    let filters = Filters::default();
    let (reports, everything) = filters.open(app)?;
    if reports.ids.latest().is_none() {
        return filters.explain_empty(app, (&reports, &everything), "sessions", |_| Ok(false));
    }
    let ledger = reports.ledger(&everything, Depth::Turns)?;
    let mut latest = reports.sessions_in(&ledger);
    latest.truncate(LATEST_SESSIONS);
    let today = reports.today(&everything)?;
    let week = Filter {
        since: Some(period::start("7d", &reports.now)?),
        ..everything
    };
    let week = reports.ledger(&week, Depth::Requests)?.spend().totals;
    for_people(|out| {
        for (name, totals) in [
            ("Today", today.today),
            ("Last 7 days", week),
            ("All time", ledger.spend().totals),
        ] {
            let (requests, tokens) = (
                counted(totals.requests, "request"),
                compact(totals.tokens()),
            );
            writeln!(
                out,
                "{name:12}{BOLD}{:>11}{BOLD:#}  {DIM}{requests}, {tokens} tokens{DIM:#}",
                totals.cost_text()
            )?;
        }
        for block in &today.current_blocks {
            paragraph(
                out,
                &usage_table::burn_rate(block, &reports.now),
                "",
                Default::default(),
            )?;
        }
        paragraph(out, "Costs are estimates at API prices.\n", "", DIM)?;
        sessions::write_table(out, &reports, &latest)?;
        usage_table::unpriced(out, &ledger.unpriced(), &app.home.config_file())?;
        writeln!(out)?;
        Ok(NEXT.iter().try_for_each(|(command, answer)| {
            writeln!(out, "{ACCENT}{command:24}{ACCENT:#}{answer}")
        })?)
    })
}
