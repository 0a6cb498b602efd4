//! `argos limits`.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::filters::Filters;
use super::output::{self, Format, write_rest};
use super::style::{BAD, WARNING};
use super::table::{Cell, Column, Table};
use crate::cli::app::App;
use crate::present::format::{moment, time_left};
use crate::report::limits::{Limit, Period};

/// Rate limits as they were last recorded, and over time
#[derive(clap::Args)]
#[command(
    after_help = "Only some agents record their limits. For the others, see `argos usage --by block`.

Examples:
  argos limits
  argos limits --since 30d --csv"
)]
pub struct Arguments {
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    limit: output::Limit,
}

#[derive(Serialize)]
struct Listing<'a> {
    now: &'a [Limit],
    rows: &'a [Period],
}

pub fn run(
    app: &App,
    Arguments {
        filters,
        format,
        limit,
    }: Arguments,
) -> Result<()> {
    let (reports, filter) = filters.open(app)?;
    let limits = reports.limits(&filter)?;
    if limits.is_empty() {
        let things = "recorded rate limits";
        filters.explain_empty(app, &reports, &filter, things, |filter| {
            Ok(!reports.limits(filter)?.is_empty())
        })?;
    }
    let mut rows = Vec::new();
    let mut all = 0;
    for one in &limits {
        let periods = one.periods();
        all += periods.len();
        rows.extend(periods.into_iter().rev().take(limit.rows(&format, 10)));
    }
    let when = |time| moment(time, &reports.now);
    format.print(
        &Listing {
            now: &limits,
            rows: &rows,
        },
        &rows,
        |out| {
            let mut now = Table::new([
                Column::text("Limit now", 14),
                Column::whole("Plan").spare(2),
                Column::whole("Resets"),
                Column::whole("Recorded").spare(1),
                Column::number("Used"),
            ]);
            for limit in &limits {
                let resets = limit.resets_at.map(|time| {
                    format!(
                        "{}, in {}",
                        when(time),
                        time_left(time.since(reports.time()))
                    )
                });
                let resets = resets.unwrap_or(
                    if limit.used_percent > 0.0 {
                        "not recorded"
                    } else {
                        "has reset"
                    }
                    .into(),
                );
                let plan = limit.plan.as_deref().unwrap_or_default();
                let cells = [
                    limit.name().into(),
                    plan.into(),
                    resets.into(),
                    when(limit.recorded_at).into(),
                    used(limit.used_percent),
                ];
                now.row(cells).bar(limit.used_percent);
            }
            let mut past = Table::new([
                Column::text("Window", 14),
                Column::whole("First used").spare(1),
                Column::whole("Reset"),
                Column::number("Peak"),
            ]);
            for period in &rows {
                let cells = [
                    period.name().into(),
                    when(period.first_recorded_at).into(),
                    period.resets_at.map(when).unwrap_or_default().into(),
                    used(period.peak_percent),
                ];
                past.row(cells).bar(period.peak_percent);
            }
            now.full_bar = Some(100.0);
            past.full_bar = Some(100.0);
            now.write(out)?;
            writeln!(out)?;
            past.write(out)?;
            write_rest(out, rows.len(), all)
        },
    )
}

fn used(percent: f64) -> Cell {
    let colour = match percent {
        90.0.. => BAD,
        70.0.. => WARNING,
        _ => Default::default(),
    };
    Cell::styled(format!("{percent:.0}%"), colour)
}
