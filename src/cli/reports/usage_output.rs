//! Prints a usage report, whether its rows are this machine's or come from elsewhere.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use jiff::ZonedDateTime;

use super::output::{Format, Out};
use super::style::{DIM, WARNING, line, paragraph};
use super::table::{Cell, Column, Table};
use crate::cli::text::grouped;
use crate::event::Time;
use crate::present::format::{compact, counted, dollars, formatted, moment, percent};
use crate::report::blocks::{self, CurrentBlock};
use crate::report::usage::{Row, Subject, Usage, Why};
use crate::report::{Part, SessionIds, Totals, Unpriced};

pub struct Setting<'a> {
    pub now: &'a ZonedDateTime,
    /// For short ids, where the sessions are this machine's.
    pub ids: Option<&'a SessionIds>,
    pub config_file: PathBuf,
    pub limit: usize,
    /// Whether the limit keeps the last rows, as it should where they are in order of time.
    pub keeps_last: bool,
}

pub fn print(mut usage: Usage, format: &Format, setting: &Setting) -> Result<()> {
    let excess = usage.rows.len().saturating_sub(setting.limit);
    let first = if setting.keeps_last {
        0
    } else {
        usage.rows.len() - excess
    };
    usage.rows.drain(first..first + excess);
    usage.rows_left_out += excess;
    format.print(&usage, &usage.rows, |out| {
        table(&usage, setting).write(out)?;
        writeln!(out)?;
        usage.current_blocks.iter().try_for_each(|block| {
            paragraph(out, &burn_rate(block, setting.now), "", Default::default())
        })?;
        if let Some(why) = usage.why.filter(|_| usage.totals.cost_usd > 0.0) {
            paragraph(out, &explanation(&why, usage.totals.cost_usd), "", DIM)?;
        }
        let more = if usage.rows_left_out > 0 {
            " `--limit 0` prints every row."
        } else {
            ""
        };
        paragraph(
            out,
            &format!("Costs are estimates at API prices.{more}"),
            "",
            DIM,
        )?;
        unpriced(out, &usage.unpriced, &setting.config_file)
    })
}

fn table(usage: &Usage, setting: &Setting) -> Table {
    let (keys, is_split) = (&usage.rows[0].keys, usage.rows[0].why.is_some());
    let key_columns = keys.iter().map(|(name, _)| {
        let title = name[..1].to_uppercase() + &name[1..];
        let is_whole = ["hour", "day", "week", "month", "block", "session", "turn"].contains(name);
        if is_whole {
            Column::whole(&title)
        } else {
            Column::text(&title, 25)
        }
    });
    let figure_columns = match is_split {
        true => [
            ("Output", 2),
            ("New\ninput", 3),
            ("Cache\nreads", 4),
            ("Cache\nrebuilds", 1),
            ("Sub-\nagents", 1),
        ],
        false => [
            ("Requests", 2),
            ("Input", 3),
            ("Cache\nread", 4),
            ("Cache\nwrite", 5),
            ("Output", 1),
        ],
    };
    let figure_columns = figure_columns.map(|(title, rank)| Column::number(title).spare(rank));
    let mut table = Table::new(
        key_columns
            .chain(figure_columns)
            .chain([Column::number("Cost")]),
    );
    let figures = |totals: &Totals, why: Option<Why>| {
        let Totals {
            requests,
            input,
            cache_read,
            cache_write,
            output,
            ..
        } = *totals;
        let texts = match is_split {
            true => Part::ALL.map(|part| {
                why.map(|why| why.split.of(part))
                    .filter(|&cost| cost > 1e-9)
                    .map(dollars)
                    .unwrap_or_default()
            }),
            false => [
                grouped(requests),
                compact(input),
                compact(cache_read),
                compact(cache_write),
                compact(output),
            ],
        };
        texts.map(Cell::from).into_iter().chain([cost(totals)])
    };
    let labelled = |label: String| {
        std::iter::once(label.into()).chain(keys[1..].iter().map(|_| Cell::from("")))
    };
    let add_rest = |table: &mut Table, word: &str| {
        if usage.rows_left_out > 0 {
            let label = format!("{} {word}", grouped(usage.rows_left_out as u64));
            table.row(labelled(label).chain(figures(&usage.rest(), None)));
        }
    };
    if setting.keeps_last {
        add_rest(&mut table, "before");
    }
    for (index, row) in usage.rows.iter().enumerate() {
        let above = index
            .checked_sub(1)
            .map_or(&[][..], |above| &usage.rows[above].keys);
        let repeated = row
            .keys
            .iter()
            .zip(above)
            .take_while(|(own, above)| own == above)
            .count()
            .min(keys.len() - 1);
        let labels = (0..keys.len()).map(|at| {
            if at < repeated {
                "".into()
            } else {
                label(row, at, setting).into()
            }
        });
        let added = table
            .row(labels.chain(figures(&row.totals, row.why)))
            .bar(row.totals.cost_usd);
        if let Some(subject) = &row.subject {
            added.note(Cell::styled(
                format!(
                    "{} · {}",
                    moment(subject.started, setting.now),
                    subject.text()
                ),
                DIM,
            ));
        }
        if let Some((why, cause)) = row.why.and_then(|why| Some((why, why.costly_rebuilds()?))) {
            added.note(Cell::styled(
                format!(
                    "↻ {} tokens paid for again: {}",
                    compact(why.rebuilds.tokens),
                    cause.label()
                ),
                WARNING,
            ));
        }
    }
    if !setting.keeps_last {
        add_rest(&mut table, "more");
    }
    table.total(labelled("Total".into()).chain(figures(&usage.totals, usage.why)));
    table
}

pub fn cost(totals: &Totals) -> Cell {
    Cell::styled(
        totals.cost_text(),
        if totals.unpriced_requests > 0 {
            WARNING
        } else {
            Default::default()
        },
    )
}

/// `1a2b3c4d#3`, which `argos show` takes.
pub fn turn_name(subject: &Subject, ids: Option<&SessionIds>) -> String {
    let session = ids.map_or(&*subject.session_id, |ids| ids.short(&subject.session_id));
    subject
        .turn_number
        .map_or(session.to_owned(), |number| format!("{session}#{number}"))
}

fn label(row: &Row, at: usize, setting: &Setting) -> String {
    let (name, value) = &row.keys[at];
    match (
        *name,
        &row.subject,
        setting.ids,
        Time::parse(value.as_bytes()),
    ) {
        ("turn", Some(subject), ..) => turn_name(subject, setting.ids),
        ("session", _, Some(ids), _) => ids.short(value).to_owned(),
        ("block", _, _, Some(start)) => {
            let end = formatted(Time(start.0 + blocks::LENGTH), setting.now, "%H:%M");
            format!("{}–{end}", formatted(start, setting.now, "%Y-%m-%d %H:%M"))
        }
        _ => value.clone(),
    }
}

pub fn burn_rate(block: &CurrentBlock, now: &ZonedDateTime) -> String {
    let (rate, projected) = (dollars(block.usd_per_hour), dollars(block.projected_usd));
    let course = match block.totals.cost() {
        Some(_) => format!(
            "{} at {rate}/h, on course for {projected} by",
            block.totals.cost_text()
        ),
        None => format!(
            "{} tokens a minute, until",
            compact(block.tokens_per_minute)
        ),
    };
    format!(
        "Current {} block: {course} {}.",
        block.agent.as_str(),
        formatted(block.end, now, "%H:%M")
    )
}

/// Where the money went, and why the cache was rebuilt.
pub fn explanation(why: &Why, cost: f64) -> String {
    let parts: Vec<_> = why
        .split
        .parts()
        .map(|(part, spent)| format!("{} {}", part.label(), percent(spent, cost)))
        .collect();
    let causes: Vec<_> = why
        .rebuilds
        .causes()
        .iter()
        .map(|(cause, spent)| format!("{} {}", cause.label(), dollars(*spent)))
        .collect();
    let rebuilds = format!(
        "\n{}: {}.",
        counted(why.rebuilds.count, "rebuild"),
        causes.join(", ")
    );
    format!(
        "Spent on {}.{}",
        parts.join(", "),
        if causes.is_empty() { "" } else { &rebuilds }
    )
}

pub fn unpriced(
    out: &mut Out,
    models: &[Unpriced],
    config_file: &std::path::Path,
) -> io::Result<()> {
    if models.is_empty() {
        return Ok(());
    }
    let requests = counted(models.iter().map(|model| model.requests).sum(), "request");
    let advice = format!(
        "\nThe cost leaves out {requests} with no known price. Add these lines to {}, in US dollars for a million tokens:",
        config_file.display()
    );
    paragraph(out, &advice, "", WARNING)?;
    Unpriced::lines_to_add(models)
        .lines()
        .try_for_each(|text| writeln!(out, "  {}", line(text)))
}
