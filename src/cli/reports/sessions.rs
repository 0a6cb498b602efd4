//! `argos sessions`.

use std::io;

use anyhow::Result;

use super::filters::Filters;
use super::output::{Format, Limit, Out, write_rest};
use super::style::{ACCENT, DIM, GOOD, paragraph};
use super::table::{Cell, Column, Table};
use super::usage_output::{cost, unfinished, unpriced};
use crate::cli::app::App;
use crate::cli::values;
use crate::present::format::{counted, grouped, moment};
use crate::report::sessions::{Order, SessionRow};
use crate::report::{Filter, Reports};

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
    #[arg(long, default_value = "recent", value_name = "BY", value_parser = values::one_of::<Order>())]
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

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let Arguments {
        sort,
        running,
        filters,
        format,
        limit,
    } = arguments;
    let (reports, filter) = filters.open(app)?;
    let limit = limit.rows(&format, 20);
    let list_with = |filter: &Filter| {
        if running {
            reports.running_sessions(filter, sort, limit)
        } else {
            reports.sessions(filter, sort, limit)
        }
    };
    let list = list_with(&filter)?;
    if list.rows.is_empty() {
        let things = if running {
            "running sessions"
        } else {
            "sessions"
        };
        filters.explain_empty(app, &reports, &filter, things, |filter| {
            Ok(list_with(filter)?.count > 0)
        })?;
    }
    format.print(&list, &list.rows, |out| {
        write_table(out, &reports, &list.rows)?;
        write_rest(out, list.rows.len(), list.count)?;
        let all = format!(
            "{}, {} at API prices",
            counted(list.count, "session"),
            list.totals.cost_text()
        );
        paragraph(
            out,
            &format!("\n{all}. `argos show ID` prints one."),
            "",
            DIM,
        )?;
        unfinished(out, &list.totals)?;
        unpriced(out, &list.unpriced, &app.home.config_file())
    })
}

/// In a narrow terminal, each title has a line of its own.
pub fn write_table(out: &mut Out, reports: &Reports, sessions: &[SessionRow]) -> io::Result<()> {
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
        let name = match &session.forked_from {
            Some(parent) => format!("(fork of {}) {}", reports.short_id(parent), session.name()),
            None => session.name().to_owned(),
        };
        let row = table.row([
            Cell::styled(reports.short_id(&session.session_id), ACCENT),
            if session.running {
                Cell::styled("● running", GOOD)
            } else {
                moment(session.last_active, &reports.now).into()
            },
            session.agent.as_str().into(),
            session.project.as_deref().unwrap_or_default().into(),
            session.branch.as_deref().unwrap_or_default().into(),
            grouped(session.turns).into(),
            cost(&session.cost.totals),
            if is_wide { name.as_str() } else { "" }.into(),
        ]);
        if !is_wide {
            row.note(Cell::styled(name, DIM));
        }
    }
    table.write(out)
}
