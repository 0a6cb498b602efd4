//! `argos files`.

use anyhow::Result;

use super::filters::Filters;
use super::output::{Format, Limit, Rows, write_rest};
use super::style::{ACCENT, BAD, DIM, GOOD, paragraph};
use super::table::{Cell, Column, Table};
use super::usage_output::turn_name;
use crate::cli::app::App;
use crate::present::format::{grouped, moment};
use crate::project::{self, Project};
use crate::report::Filter;
use crate::report::files::WantedFiles;

/// The most edited files, or the turns that changed one
#[derive(clap::Args)]
#[command(
    after_help = "A path is within its repository, so the worktrees of one count together.

Examples:
  argos files --project . --since 30d
  argos files src/cart.rs                which session, turn and prompt changed it
  argos files migrations                 the same for everything in a folder"
)]
pub struct Arguments {
    /// A file or a folder: its name, its path in the repository, or its path from here
    path: Option<String>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    limit: Limit,
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    if let Some(path) = &arguments.path {
        return list_edits(app, path, &arguments);
    }
    let Arguments {
        filters,
        format,
        limit,
        ..
    } = arguments;
    let (reports, filter) = filters.open(app)?;
    let files = reports.files(&filter)?;
    if files.is_empty() {
        filters.explain_empty(app, &reports, &filter, "edits", |filter| {
            Ok(!reports.files(filter)?.is_empty())
        })?;
    }
    let rows = &files[..limit.rows(&format, 20).min(files.len())];
    format.print(&Rows { rows }, rows, |out| {
        let mut table = Table::new([
            Column::path("File", 30),
            Column::text("Project", 10),
            Column::whole("Last edited").spare(2),
            Column::number("Sessions").spare(3),
            Column::number("Added").spare(1),
            Column::number("Removed").spare(1),
            Column::number("Edits"),
        ]);
        for file in rows {
            let [added, removed] = lines(file.lines_added, file.lines_removed);
            let cells = [
                file.path.as_str().into(),
                file.project.as_deref().unwrap_or_default().into(),
                moment(file.last_edited, &reports.now).into(),
                grouped(file.sessions).into(),
                added,
                removed,
                grouped(file.edits).into(),
            ];
            table.row(cells).bar(file.edits as f64);
        }
        table.write(out)?;
        write_rest(out, rows.len(), files.len())?;
        paragraph(
            out,
            "\n`argos files PATH` lists the turns that changed one.",
            "",
            DIM,
        )
    })
}

fn lines(added: u64, removed: u64) -> [Cell; 2] {
    [("+", added, GOOD), ("-", removed, BAD)].map(|(sign, count, colour)| {
        Cell::styled(
            format!("{sign}{}", grouped(count)),
            if count > 0 { colour } else { DIM },
        )
    })
}

fn list_edits(app: &App, path: &str, arguments: &Arguments) -> Result<()> {
    let Arguments {
        filters,
        format,
        limit,
        ..
    } = arguments;
    let (reports, filter) = filters.open(app)?;
    let absolute = project::normalize(&std::path::absolute(app.home.expand(path))?);
    let checkout = Project::at(&absolute);
    let within = absolute
        .strip_prefix(&checkout.checkout)
        .unwrap_or(&absolute)
        .to_string_lossy();
    let mut wanted = WantedFiles::Around(path);
    let mut own_project = None;
    // A file in a repository on this disk is that file, in any of its worktrees, and no namesake.
    if checkout.repository.is_some() && absolute.exists() && filter.project.is_none() {
        wanted = WantedFiles::Under(&within);
        own_project = Some(checkout.name.clone());
    }
    let edits_with = |filter: &Filter, limit| {
        let project = own_project.clone().or(filter.project.clone());
        reports.edits(
            &Filter {
                project,
                ..filter.clone()
            },
            &wanted,
            limit,
        )
    };
    let edits = edits_with(&filter, limit.rows(format, 20))?;
    if edits.rows.is_empty() {
        let has_rows = |filter: &Filter| Ok(edits_with(filter, 0)?.edits > 0);
        filters.explain_empty(
            app,
            &reports,
            &filter,
            &format!("edits of {path}"),
            has_rows,
        )?;
    }
    format.print(&edits, &edits.rows, |out| {
        let mut table = Table::new([
            Column::whole("When"),
            Column::whole("Turn"),
            Column::text("Project", 10).spare(1),
            Column::path("File", 18),
            Column::whole("Change").spare(2),
            Column::number("Added"),
            Column::number("Removed"),
        ]);
        for edit in &edits.rows {
            let [added, removed] = lines(edit.lines_added, edit.lines_removed);
            let cells = [
                moment(edit.time, &reports.now).into(),
                Cell::styled(turn_name(&edit.turn, &reports), ACCENT),
                edit.project.as_deref().unwrap_or_default().into(),
                edit.path.as_str().into(),
                edit.op.name().into(),
                added,
                removed,
            ];
            table.row(cells).note(Cell::styled(&*edit.turn.text(), DIM));
        }
        table.write(out)?;
        write_rest(out, edits.rows.len(), edits.edits)
    })
}
