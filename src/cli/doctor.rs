//! `argos doctor`.

use std::io::Write;
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use serde::Serialize;

use super::app::App;
use super::exit::exit_code;
use super::progress::with_bar;
use super::repair;
use super::reports::output::{Out, for_people, print_json};
use super::reports::style::{ACCENT, BAD, GOOD, WARNING, paragraph};
use super::text::counted;
use crate::app::doctor::{self, Check};
use crate::os::Severity;

/// Check settings, roots, the store, sinks, hooks, prices and format drift. Exits with 1 on a problem
#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Rebuild a damaged store from all that is readable and from the transcripts. The original is kept
    #[arg(long, conflicts_with = "json")]
    repair: bool,
}

#[derive(Serialize)]
struct Examination {
    problems: usize,
    checks: Vec<Check>,
}

pub fn run(app: &App, arguments: Arguments) -> Result<ExitCode> {
    if arguments.repair {
        return repair::run(app);
    }
    let checks = with_bar(|show| doctor::examine(&app.home, app.freshness(), show));
    let problems = checks
        .iter()
        .flat_map(|check| &check.findings)
        .filter(|finding| finding.severity == Severity::Problem)
        .count();
    let examination = Examination { problems, checks };
    if arguments.json {
        print_json(&examination)
    } else {
        for_people(|out| draw(out, &examination))
    }?;
    Ok(exit_code(problems == 0))
}

fn draw(out: &mut Out, examination: &Examination) -> Result<()> {
    const INDENT: &str = "         ";
    for check in &examination.checks {
        let (style, verdict) = match check.findings.iter().map(|finding| finding.severity).max() {
            None => (GOOD, "ok"),
            Some(Severity::Note) => (WARNING, "note"),
            Some(Severity::Problem) => (BAD, "problem"),
        };
        writeln!(out, "{style}{verdict:9}{style:#}{}", check.name)?;
        for finding in &check.findings {
            paragraph(out, &finding.what, INDENT, Style::new())?;
            paragraph(
                out,
                &format!("Fix: {}.", finding.fix.trim_end_matches('.')),
                INDENT,
                ACCENT,
            )?;
        }
    }
    match examination.problems {
        0 => writeln!(out, "\nNo problems."),
        count => writeln!(out, "\n{}.", counted(count as u64, "problem")),
    }?;
    Ok(())
}
