//! `argos limits`.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::filters::Filters;
use super::output::{self, Format, write_rest};
use super::style::{BAD, WARNING};
use super::table::{Cell, Column, Table};
use crate::cli::app::App;
use crate::cli::text::note;
use crate::event::Time;
use crate::present::format::{moment, time_left};
use crate::present::limits::used_share;
use crate::report::limits::{Limit, Period};

/// Rate limits as they were last recorded, and over time
#[derive(clap::Args)]
#[command(
    after_help = "Only some agents record their limits. Claude Code tells them to its status line:
run `argos statusline install`. For the others, see `argos usage --by block`.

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
        if !filter.is_set() && reports.latest()?.is_some() {
            note(
                "To record those that only a status line is told, run `argos statusline install`.",
            );
        }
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
                Column::whole("Plan").spare(3),
                Column::whole("Resets"),
                Column::whole("Read").spare(1),
                Column::whole("At this pace").spare(2),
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
                    age(limit).into(),
                    outlook(limit, reports.time()),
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

fn age(limit: &Limit) -> String {
    match limit.age_seconds / 60 {
        0 => "just now".into(),
        minutes => format!("{} ago", time_left(minutes * Time::MINUTE as u64)),
    }
}

fn outlook(limit: &Limit, now: Time) -> Cell {
    if limit.used_percent >= 100.0 {
        return Cell::styled("reached", BAD);
    }
    match (limit.reached_at, limit.percent_per_hour) {
        (Some(time), _) => {
            Cell::styled(format!("full in ~{}", time_left(time.since(now))), WARNING)
        }
        (None, Some(0.0)) => "idle".into(),
        (None, Some(_)) => "lasts".into(),
        (None, None) => "".into(),
    }
}

fn used(percent: f64) -> Cell {
    let colour = match percent {
        90.0.. => BAD,
        70.0.. => WARNING,
        _ => Default::default(),
    };
    Cell::styled(used_share(percent), colour)
}
