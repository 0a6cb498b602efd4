//! Bare `argos`: today in short, and the next useful commands.

use std::io::Write;

use anyhow::Result;

use super::filters::Filters;
use super::output::for_people;
use super::style::{ACCENT, BOLD, DIM, paragraph};
use super::{budget, sessions, usage_output};
use crate::cli::app::App;
use crate::event::period;
use crate::present::format::{compact, counted};
use crate::report::Filter;
use crate::report::sessions::Order;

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
    if reports.latest()?.is_none() {
        return filters.explain_empty(app, &reports, &everything, "sessions", |_| Ok(false));
    }
    let latest = reports.sessions(&everything, Order::Recent, LATEST_SESSIONS)?;
    let today = reports.today(&everything)?;
    let week = reports.totals(&Filter {
        since: Some(period::start("7d", &reports.now)?),
        ..everything
    })?;
    let budgets = app.config()?.budgets;
    for_people(|out| {
        for (name, totals) in [
            ("Today", today.totals),
            ("Last 7 days", week),
            ("All time", latest.totals),
        ] {
            let requests = counted(totals.requests, "request");
            let tokens = compact(totals.tokens());
            let extra = totals.extra_text();
            let extra = extra.map_or(String::new(), |extra| format!("{extra} more; "));
            writeln!(
                out,
                "{name:12}{BOLD}{:>11}{BOLD:#}  {DIM}{extra}{requests}, {tokens} tokens{DIM:#}",
                totals.cost_text()
            )?;
        }
        for block in &today.current_windows {
            paragraph(
                out,
                &usage_output::burn_rate(block, &reports.now),
                "",
                Default::default(),
            )?;
        }
        budget::write_close(out, &reports, &budgets)?;
        usage_output::unfinished(out, &latest.totals)?;
        paragraph(out, "Costs are estimates at API prices.\n", "", DIM)?;
        sessions::write_table(out, &reports, &latest.rows)?;
        usage_output::unpriced(out, &latest.unpriced, &app.home.config_file())?;
        writeln!(out)?;
        Ok(NEXT.iter().try_for_each(|(command, answer)| {
            writeln!(out, "{ACCENT}{command:24}{ACCENT:#}{answer}")
        })?)
    })
}
