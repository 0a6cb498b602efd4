//! `argos blame`.

use std::cmp::Reverse;
use std::io::{self, Write};

use anyhow::Result;
use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::filters::Filters;
use super::output::{Format, Out};
use super::style::{self, ACCENT, DIM, cut_end, paragraph};
use super::table::{Cell, Column, Table};
use super::usage_output::turn_name;
use crate::cli::app::App;
use crate::cli::text::{counted, grouped, note, printable};
use crate::present::format::moment;
use crate::report::blame::{Blame, Origin, Target};
use crate::report::{Filter, Reports};

/// The prompt beside a line takes this part of the terminal's width.
const PROMPT_SHARE: usize = 5;

/// The session, turn and prompt that wrote each line of a file
#[derive(clap::Args)]
#[command(
    after_help = "Lines are matched by their text, so rebases, moves, new indents and renames do not matter.
Nothing stands beside a line that no agent wrote, or whose writer is in doubt.

Examples:
  argos blame src/cart.rs
  argos blame src/cart.rs:42             one line
  argos blame src/cart.rs:40-60 --json"
)]
pub struct Arguments {
    /// A file in a git checkout, and perhaps a line or a range of lines
    #[arg(value_name = "FILE[:FROM[-TO]]")]
    file: String,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
}

/// A turn, and how many of the lines it wrote.
struct Writer<'a> {
    origin: &'a Origin,
    name: String,
    lines: usize,
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let file = app.home.expand(&arguments.file);
    let target = Target::parse(&file.to_string_lossy(), &std::env::current_dir()?)?;
    let (reports, filter) = arguments.filters.open(app)?;
    let blame = reports.blame(&filter, &target)?;
    arguments.format.print(&blame, &blame.rows, |out| {
        let writers = writers(&blame, &reports);
        write_lines(out, &blame, &writers)?;
        write_writers(out, &blame, writers, &reports)
    })?;
    let has_origins = |blame: &Blame| blame.rows.iter().any(|row| row.origin.is_some());
    if blame.rows.is_empty() {
        note(format_args!("{} is empty.", blame.path));
    } else if !has_origins(&blame) {
        let things = if blame.edits == 0 {
            let project = filter.project.as_ref().unwrap_or(&blame.project);
            format!("edits of {} in the project {project}", blame.path)
        } else {
            format!("lines by an agent in {}", arguments.file)
        };
        let has_rows = |filter: &Filter| Ok(has_origins(&reports.blame(filter, &target)?));
        let filters = &arguments.filters;
        filters.explain_empty(app, &reports, &filter, &things, has_rows)?;
    }
    Ok(())
}

/// By `Line::turn_key`.
type Writers<'a> = HashMap<(&'a str, Option<usize>), Writer<'a>>;

fn writers<'a>(blame: &'a Blame, reports: &Reports) -> Writers<'a> {
    let mut writers = Writers::default();
    for row in &blame.rows {
        if let Some((key, origin)) = row.turn_key().zip(row.origin.as_ref()) {
            let writer = writers.entry(key).or_insert_with(|| Writer {
                origin,
                name: style::line(&turn_name(&origin.turn, reports)),
                lines: 0,
            });
            writer.lines += 1;
        }
    }
    writers
}

/// No `Table`, which would cut the code and fold its indents.
fn write_lines(out: &mut Out, blame: &Blame, writers: &Writers) -> io::Result<()> {
    let names = writers.values().map(|writer| writer.name.width());
    let name_width = names.max().unwrap_or(0);
    let prompt_width = style::width() / PROMPT_SHARE;
    let last_line = blame.rows.last().map_or(0, |row| row.line);
    let number_width = last_line.to_string().len();
    for run in blame.runs() {
        let margin = match run[0].turn_key().map(|key| &writers[&key]) {
            Some(Writer { origin, name, .. }) => {
                let prompt = style::line(&origin.turn.text());
                let prompt = cut_end(&prompt, prompt_width);
                let padding = " ".repeat(prompt_width.saturating_sub(prompt.width()));
                format!("{ACCENT}{name:name_width$}{ACCENT:#}  {DIM}{prompt}{DIM:#}{padding}  ")
            }
            None if writers.is_empty() => String::new(),
            None => " ".repeat(name_width + prompt_width + 4),
        };
        for row in run {
            let text = printable(&row.text).replace('\t', "    ");
            let number = row.line;
            let line = format!("{margin}{DIM}{number:number_width$}{DIM:#}  {text}");
            writeln!(out, "{}", line.trim_end())?;
        }
    }
    Ok(())
}

fn write_writers(
    out: &mut Out,
    blame: &Blame,
    writers: Writers,
    reports: &Reports,
) -> io::Result<()> {
    let mut writers: Vec<_> = writers.into_values().collect();
    writers.sort_by_key(|writer| {
        (
            Reverse(writer.lines),
            writer.origin.time,
            writer.name.clone(),
        )
    });
    let Some(first) = writers.first() else {
        return Ok(());
    };
    let mut table = Table::new([
        Column::whole("Turn"),
        Column::whole("When").spare(1),
        Column::number("Lines"),
        Column::text("Prompt", 20),
    ]);
    for writer in &writers {
        table.row([
            Cell::styled(&writer.name, ACCENT),
            moment(writer.origin.time, &reports.now).into(),
            grouped(writer.lines).into(),
            writer.origin.turn.text_with_title().into(),
        ]);
    }
    writeln!(out)?;
    table.write(out)?;
    let traced: usize = writers.iter().map(|writer| writer.lines).sum();
    let summary = format!(
        "\n{} of {} traced to a turn. `argos show {}` shows one.",
        grouped(traced),
        counted(blame.rows.len(), "line"),
        first.name
    );
    paragraph(out, &summary, "", DIM)
}
