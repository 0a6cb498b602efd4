//! `argos secrets`.

use std::io::{self, Write};

use anyhow::Result;

use super::filters::Filters;
use super::output::{Format, Limit, Out, write_rest};
use super::style::{ACCENT, DIM, paragraph};
use super::table::{Cell, Column, Table};
use super::usage_output::turn_name;
use crate::cli::app::App;
use crate::cli::text::note;
use crate::config::Content;
use crate::present::format::{grouped, moment};
use crate::report::Reports;
use crate::report::secrets::Secrets;

/// Which kinds of secret appeared in the transcripts, and where, without their values
#[derive(clap::Args)]
#[command(
    after_help = "argos masks them, but the agents' own transcripts still hold them.

Examples:
  argos secrets
  argos secrets aws-key --since 30d"
)]
pub struct Arguments {
    /// Only this kind
    kind: Option<String>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    limit: Limit,
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let Arguments {
        kind,
        filters,
        format,
        limit,
    } = arguments;
    let (reports, filter) = filters.open(app)?;
    let mut secrets = reports.secrets(&filter, kind.as_deref())?;
    let settings = app.config()?.store;
    if settings.content == Content::None {
        note("Only stored text is searched, and content = \"none\" stores none.");
    } else if let Some(days) = settings.keep_text_days {
        note(format_args!(
            "Only stored text is searched, which is that of the last {days} days."
        ));
    }
    if secrets.rows.is_empty() {
        let has_rows = |filter: &_| Ok(!reports.secrets(filter, kind.as_deref())?.rows.is_empty());
        filters.explain_empty(app, &reports, &filter, "secrets", has_rows)?;
    }
    let count = secrets.rows.len();
    secrets.rows.truncate(limit.rows(&format, 20));
    format.print(&secrets, &secrets.rows, |out| {
        write_kinds(out, &reports, &secrets)?;
        writeln!(out)?;
        write_turns(out, &reports, &secrets)?;
        write_rest(out, secrets.rows.len(), count)?;
        let advice = "\nThe agents' transcripts still hold these, so rotate the real ones. \
                      `argos show ID#TURN --full` shows where each stood.";
        paragraph(out, advice, "", DIM)
    })
}

fn write_kinds(out: &mut Out, reports: &Reports, secrets: &Secrets) -> io::Result<()> {
    let mut table = Table::new([
        Column::text("Kind", 20),
        Column::whole("Last seen"),
        Column::number("Turns"),
        Column::number("Times"),
    ]);
    for kind in &secrets.kinds {
        let cells = [
            kind.kind.clone(),
            moment(kind.last_seen, &reports.now),
            grouped(kind.turns),
            grouped(kind.count),
        ];
        table.row(cells.map(Cell::from)).bar(kind.count as f64);
    }
    table.write(out)
}

fn write_turns(out: &mut Out, reports: &Reports, secrets: &Secrets) -> io::Result<()> {
    let mut table = Table::new([
        Column::whole("When"),
        Column::whole("Turn"),
        Column::text("Project", 10).spare(1),
        Column::text("Kind", 20),
        Column::number("Times"),
        Column::text("Prompt", 16).spare(2),
    ]);
    for sighting in &secrets.rows {
        table.row([
            moment(sighting.time, &reports.now).into(),
            Cell::styled(turn_name(&sighting.turn, reports), ACCENT),
            sighting.project.as_deref().unwrap_or_default().into(),
            sighting.kind.as_str().into(),
            grouped(sighting.count).into(),
            sighting.turn.text().into_owned().into(),
        ]);
    }
    table.write(out)
}
