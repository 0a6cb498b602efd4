//! `argos recap`.

use std::io::{self, Write};

use anyhow::Result;
use jiff::civil::Weekday;

use super::filters::Filters;
use super::output::{Format, Out};
use super::show::escaped;
use super::style::{cut_end, line};
use crate::cli::app::App;
use crate::present::format::{counted, formatted};
use crate::report::commits::{CommitRow, PullRequestRow};
use crate::report::recap::{OpenEnd, ProjectRecap, Recap, Unfinished};
use crate::report::sessions::SessionRow;
use crate::report::{NONE, Reports};

const TITLE_WIDTH: usize = 100;
const NAMED_FILES: usize = 3;

/// Write the stand-up in Markdown: work, commits, pull requests, loose ends and cost
#[derive(clap::Args)]
#[command(
    after_help = "With no date, session or pull request, it begins with the last working day. No model is called.

Examples:
  argos recap
  argos recap --since monday --project .
  argos recap --since 'last week' --until 'last week' > week.md"
)]
pub struct Arguments {
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let Arguments {
        mut filters,
        format,
    } = arguments;
    let has_dates = filters.since.is_some() || filters.until.is_some();
    if !has_dates && filters.session.is_none() && filters.pr.is_none() {
        let last_working_day = match filters.query().now()?.weekday() {
            Weekday::Sunday | Weekday::Monday => "friday",
            _ => "yesterday",
        };
        filters.since = Some(last_working_day.into());
    }
    let (reports, filter) = filters.open(app)?;
    let recap = reports.recap(&filter)?;
    if recap.rows.is_empty() {
        let has_rows = |filter: &_| Ok(!reports.usage(filter, &[], 1)?.rows.is_empty());
        filters.explain_empty(app, &reports, &filter, "work", has_rows)?;
    }
    format.print(&recap, &recap.rows, |out| {
        writeln!(out, "# Recap{}", period(&recap, &reports))?;
        for project in &recap.rows {
            write_project(out, project, &reports)?;
        }
        let total = recap.totals.cost_with_extra();
        writeln!(out, "\n**Total: {total}**, estimated at API prices.")
    })
}

fn period(recap: &Recap, reports: &Reports) -> String {
    let day = |time| formatted(time, &reports.now, "%a %Y-%m-%d");
    let first = recap.since.map(day);
    let last = recap.until.map(|until| day(until.plus(-1)));
    match (first, last) {
        (Some(first), Some(last)) if first == last => format!(" of {first}"),
        (Some(first), Some(last)) => format!(" from {first} to {last}"),
        (Some(first), None) => format!(" since {first}"),
        (None, Some(last)) => format!(" up to {last}"),
        (None, None) => String::new(),
    }
}

fn write_project(out: &mut Out, project: &ProjectRecap, reports: &Reports) -> io::Result<()> {
    writeln!(
        out,
        "\n## {}\n\n{}, {}, {}: {}",
        escaped(project.project.as_deref().unwrap_or(NONE)),
        counted(project.sessions.len(), "session"),
        counted(project.commits.len(), "commit"),
        counted(project.pull_requests.len(), "pull request"),
        project.totals.cost_text()
    )?;
    write_list(out, "Worked on", &project.sessions, |row| {
        session(row, reports)
    })?;
    write_list(out, "Pull requests", &project.pull_requests, pull_request)?;
    write_list(out, "Commits", &project.commits, commit)?;
    write_list(out, "Unfinished", &project.unfinished, |row| {
        unfinished(row, reports)
    })
}

fn write_list<T>(
    out: &mut Out,
    heading: &str,
    items: &[T],
    text: impl Fn(&T) -> String,
) -> io::Result<()> {
    if !items.is_empty() {
        writeln!(out, "\n### {heading}\n")?;
    }
    for item in items {
        writeln!(out, "- {}", text(item))?;
    }
    Ok(())
}

fn title(text: &str) -> String {
    escaped(&cut_end(&line(text), TITLE_WIDTH))
}

fn code(text: &str) -> String {
    format!("`{}`", line(text).replace('`', "'"))
}

fn session(row: &SessionRow, reports: &Reports) -> String {
    format!(
        "{} ({}, {}, {})",
        title(row.name()),
        code(reports.short_id(&row.session_id)),
        counted(row.turns, "turn"),
        row.cost.totals.cost_text()
    )
}

fn pull_request(row: &PullRequestRow) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ":/.-_".contains(c);
    let mut text = format!("#{}", row.pr);
    if row.url.starts_with("https://") && row.url.chars().all(is_plain) {
        text = format!("[{text}]({})", row.url);
    }
    if let Some(branch) = &row.origin.branch {
        text += &format!(" {}", code(branch));
    }
    let commits = counted(row.commits, "commit");
    format!("{text} ({commits}, {} in all)", row.totals.cost_text())
}

fn commit(row: &CommitRow) -> String {
    let mut text = code(&row.hash);
    if let Some(subject) = &row.subject {
        text += &format!(" {}", title(subject));
    }
    if let Some(number) = row.pr {
        text += &format!(" (#{number})");
    }
    text
}

fn unfinished(row: &Unfinished, reports: &Reports) -> String {
    let mut reasons = Vec::new();
    if let Some(end) = row.last_turn {
        reasons.push(String::from(match end {
            OpenEnd::Running => "still running",
            OpenEnd::Interrupted => "its last turn was interrupted",
            OpenEnd::Failed => "its last turn failed",
            OpenEnd::Abandoned => "its last turn stops with no answer",
        }));
    }
    let files = &row.uncommitted_files;
    if !files.is_empty() {
        let named = files.iter().take(NAMED_FILES).map(|path| code(path));
        let mut list = named.collect::<Vec<_>>().join(", ");
        if files.len() > NAMED_FILES {
            list += &format!(" and {} more", files.len() - NAMED_FILES);
        }
        reasons.push(format!("no agent has committed {list}"));
    }
    format!(
        "{} ({}): {}",
        title(row.title.as_deref().unwrap_or("A session")),
        code(reports.short_id(&row.session_id)),
        reasons.join("; ")
    )
}
