//! `argos advise`.

use std::io::{self, Write};

use anstyle::Style;
use anyhow::Result;
use serde::Serialize;

use super::filters::Filters;
use super::output::{Format, Limit, Out, write_rest};
use super::style::{ACCENT, BOLD, DIM, GOOD, cut_end, line, paragraph, width};
use super::usage_output::turn_name;
use crate::cli::app::App;
use crate::cli::text::note;
use crate::present::format::{counted, dollars, percent};
use crate::report::advice::{Advice, Finding};
use crate::report::{Filter, Reports};

const INDENT: &str = "   ";

/// What would save money, from your own history, the largest first
#[derive(clap::Args)]
#[command(
    after_help = "Each finding is an estimate at API prices, and at least 1% of the spend. They overlap, so do not add them up.

Examples:
  argos advise
  argos advise --since 30d --project ."
)]
pub struct Arguments {
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    limit: Limit,
}

#[derive(Serialize)]
struct Report<'a> {
    rows: &'a [Row<'a>],
    spend_usd: f64,
    unpriced_requests: i64,
}

#[derive(Serialize)]
struct Row<'a> {
    title: String,
    #[serde(flatten)]
    finding: &'a Finding,
    is_estimate: bool,
    summary: String,
    action: String,
}

pub fn run(app: &App, arguments: Arguments) -> Result<()> {
    let Arguments {
        filters,
        format,
        limit,
    } = arguments;
    let (reports, filter) = filters.open(app)?;
    let advice = reports.advice(&filter)?;
    if advice.findings.is_empty() {
        let has_requests = |filter: &Filter| Ok(!reports.usage(filter, &[], 1)?.rows.is_empty());
        if has_requests(&filter)? {
            note(nothing_found(&advice));
        } else {
            filters.explain_empty(app, &reports, &filter, "requests", has_requests)?;
        }
    }
    let shown = advice.findings.iter().take(limit.rows(&format, 20));
    let rows: Vec<_> = shown
        .map(|finding| Row {
            title: finding.title(),
            finding,
            is_estimate: true,
            summary: finding.summary(advice.spend_usd),
            action: finding.action(),
        })
        .collect();
    let report = Report {
        rows: &rows,
        spend_usd: advice.spend_usd,
        unpriced_requests: advice.unpriced_requests,
    };
    format.print(&report, &rows, |out| {
        for (index, row) in rows.iter().enumerate() {
            write_finding(out, index + 1, row, &reports)?;
        }
        write_rest(out, rows.len(), advice.findings.len())?;
        let footer = format!(
            "These are estimates at API prices, out of {} spent. They overlap, so do not add them \
             up. `argos show TURN` opens a turn.{}",
            dollars(advice.spend_usd),
            left_out(&advice),
        );
        paragraph(out, &footer, "", DIM)
    })
}

fn nothing_found(advice: &Advice) -> String {
    if advice.spend_usd <= 0.0 {
        return format!("No advice: no request has a cost.{}", left_out(advice));
    }
    let spend = dollars(advice.spend_usd);
    format!(
        "Nothing found that would save 1% of the {spend} spent.{}",
        left_out(advice)
    )
}

fn left_out(advice: &Advice) -> String {
    match advice.unpriced_requests {
        0 => String::new(),
        requests => format!(
            " That leaves out {} with no price; see `argos usage`.",
            counted(requests, "request")
        ),
    }
}

fn write_finding(out: &mut Out, number: usize, row: &Row, reports: &Reports) -> io::Result<()> {
    let finding = row.finding;
    let heading = format!(
        "{number}. {}: about {}, {} of the spend",
        line(&row.title),
        dollars(finding.cost_usd),
        percent(finding.share, 1.0),
    );
    paragraph(out, &heading, "", BOLD)?;
    paragraph(out, &line(&row.summary), INDENT, Style::new())?;
    paragraph(out, &format!("Do: {}", line(&row.action)), INDENT, GOOD)?;
    for example in &finding.turns {
        let name = line(&turn_name(&example.turn, reports));
        let rest = format!(
            "{:>8}  {}",
            dollars(example.cost_usd),
            line(&example.turn.text_with_title())
        );
        let name = format!("{name:12}");
        let room = width().saturating_sub(INDENT.len() + name.len());
        let rest = cut_end(&rest, room);
        writeln!(out, "{INDENT}{ACCENT}{name}{ACCENT:#}{DIM}{rest}{DIM:#}")?;
    }
    writeln!(out)
}
