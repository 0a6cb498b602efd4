//! `argos sessions`.

use std::io;

use anyhow::Result;
use serde::Serialize;

use super::filters::Filters;
use super::output::{Format, Limit, Out, write_rest};
use super::style::{ACCENT, DIM, GOOD, paragraph};
use super::table::{Cell, Column, Table};
use super::usage_table::{cost, unpriced};
use crate::cli::App;
use crate::present::format::{counted, grouped, moment};
use crate::report::sessions::{Order, Session};
use crate::report::{Depth, Filter, Reports, Totals};

/// List sessions, with what they cost and whether they are running
#[derive(clap::Args)]
#[command(
    after_help = "Sub-agents count toward their session. With a filter, turns and cost are those that it selects.

Examples:
  argos sessions
  argos sessions --running
  argos sessions --project . --since 30d --sort cost"
)]
pub struct Arguments {
    /// The order of the rows
    #[arg(long, default_value = "recent", value_name = "BY")]
    sort: Order,
    /// Only those that are running now
    #[arg(long)]
    running: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    limit: Limit,
}

#[derive(Serialize)]
struct Listing<'a> {
    rows: &'a [Session],
    totals: Totals,
}

pub fn run(
    app: &App,
    Arguments {
        sort,
        running,
        filters,
        format,
        limit,
    }: Arguments,
) -> Result<()> {
    let (reports, filter) = filters.open(app)?;
    let is_wanted = |session: &Session| session.running || !running;
    let ledger = reports.ledger(&filter, Depth::Turns)?;
    let mut sessions = reports.sessions_in(&ledger);
    sessions.retain(is_wanted);
    sort.sort(&mut sessions);
    if sessions.is_empty() {
        let has_rows = |filter: &Filter| Ok(reports.sessions(filter)?.iter().any(is_wanted));
        filters.explain_empty(
            app,
            (&reports, &filter),
            if running {
                "running sessions"
            } else {
                "sessions"
            },
            has_rows,
        )?;
    }
    let rows = &sessions[..limit.rows(&format, 20).min(sessions.len())];
    let totals = sessions
        .iter()
        .map(|session| session.spend)
        .sum::<crate::report::Spend>()
        .totals;
    format.print(&Listing { rows, totals }, rows, |out| {
        write_table(out, &reports, rows)?;
        write_rest(out, rows.len(), sessions.len())?;
        let all = format!(
            "{}, {} at API prices",
            counted(sessions.len() as u64, "session"),
            totals.cost_text()
        );
        paragraph(
            out,
            &format!("\n{all}. `argos show ID` prints one."),
            "",
            DIM,
        )?;
        unpriced(out, &ledger.unpriced(), &app.home.config_file())
    })
}

/// In a narrow terminal, each title has a line of its own.
pub fn write_table(out: &mut Out, reports: &Reports, sessions: &[Session]) -> io::Result<()> {
    let is_wide = super::style::width() >= 120;
    let mut table = Table::new([
        Column::whole("Session"),
        Column::whole("Last active"),
        Column::whole("Agent").spare(2),
        Column::text("Project", 14),
        Column::text("Branch", 12).spare(3),
        Column::number("Turns").spare(1),
        Column::number("Cost"),
        Column::text("Title", 36),
    ]);
    for session in sessions {
        let row = table.row([
            Cell::styled(reports.ids.short(&session.session_id), ACCENT),
            if session.running {
                Cell::styled("● running", GOOD)
            } else {
                moment(session.last_active, &reports.now).into()
            },
            session.agent.as_str().into(),
            session.project.as_deref().unwrap_or_default().into(),
            session.branch.as_deref().unwrap_or_default().into(),
            grouped(session.turns as u64).into(),
            cost(&session.spend.totals),
            if is_wide { session.name() } else { "" }.into(),
        ]);
        if !is_wide {
            row.note(Cell::styled(session.name(), DIM));
        }
    }
    table.write(out)
}
