//! `/`: the period at a glance.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;

use super::tiles::{Tile, previous_spend, tiles};
use crate::report::limits::Limit;
use crate::report::sessions::Session;
use crate::report::usage::{Key, Row};
use crate::report::{Depth, Ledger, Part, Spend, Unpriced};
use crate::ui::chart::{Chart, Slice, SplitBar, Unit};
use crate::ui::figures::{Amount, Count};
use crate::ui::frame::{Choice, Frame, choice};
use crate::ui::link::Link;
use crate::ui::timeline::Timeline;

/// The last is for all that have no colour of their own.
const COLOURS: [&str; 9] = ["s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "rest"];
const STACKINGS: [(Key, &str); 3] = [
    (Key::Model, "Model"),
    (Key::Project, "Project"),
    (Key::Agent, "Agent"),
];
const LIST_ROWS: usize = 6;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    frame: &'a Frame,
    spend: Spend,
    tiles: Vec<Tile>,
    unpriced: Vec<Unpriced>,
    step: &'static str,
    stackings: Vec<Choice>,
    chart: Chart,
    series: Vec<Series>,
    sessions: Vec<Session>,
    turns: Vec<Row>,
    limits: Vec<(Limit, Chart)>,
}

/// One colour of the chart.
struct Series {
    class: &'static str,
    name: String,
    totals: crate::report::Totals,
    link: Link,
}

pub fn overview(frame: &Frame) -> Result<String> {
    let (reports, filter) = (&frame.reports, &frame.filter);
    let other = frame.again()?;
    let aside = std::thread::spawn(move || {
        anyhow::Ok((
            previous_spend(&other)?,
            other.reports.limits(&other.filter)?,
        ))
    });
    let ledger = reports.ledger(filter, Depth::Turns)?;
    let (spend, mut sessions) = (ledger.spend(), reports.sessions_in(&ledger));
    let timeline = Timeline::new(
        frame,
        ledger
            .first_request()
            .unwrap_or(reports.time())
            .min(reports.time()),
    )?;
    let by = choice(&frame.here, "by")?
        .filter(|by| STACKINGS.iter().any(|(key, _)| key == by))
        .unwrap_or(Key::Model);
    let series = series(frame, &ledger, by);
    let chart = cost_chart(frame, &ledger, &timeline, by, &series);
    let turns = ledger
        .rows(&[Key::Turn], reports.now.time_zone())
        .take(LIST_ROWS)
        .collect();
    let (previous, limits) = aside.join().expect("a report does not panic")?;
    let tiles = tiles(frame, &spend, previous, &sessions);
    sessions.sort_by_key(|session| !session.running);
    sessions.truncate(
        sessions
            .iter()
            .filter(|session| session.running)
            .count()
            .max(LIST_ROWS),
    );
    let page = Overview {
        frame,
        spend,
        tiles,
        unpriced: ledger.unpriced(),
        step: timeline.key.name(),
        stackings: STACKINGS
            .map(|(key, label)| Choice {
                label: label.into(),
                link: frame.here.with("by", key.name()),
                is_current: key == by,
            })
            .into(),
        chart,
        series,
        sessions,
        turns,
        limits: limits
            .into_iter()
            .map(|limit| with_chart(frame, &timeline, limit))
            .collect(),
    };
    Ok(page.render()?)
}

fn series(frame: &Frame, ledger: &Ledger, by: Key) -> Vec<Series> {
    let (mut series, sessions) = (
        Vec::<Series>::new(),
        frame.here.to("/sessions").with("sort", "cost"),
    );
    for (index, row) in ledger
        .rows(&[by], frame.reports.now.time_zone())
        .enumerate()
    {
        let name = &row.keys[0].1;
        match COLOURS.get(index) {
            Some(class) => series.push(Series {
                class,
                name: name.clone(),
                totals: row.totals,
                link: sessions.with(by.name(), name),
            }),
            None => {
                let rest = &mut series[COLOURS.len() - 1];
                (rest.name, rest.link) = (
                    format!("{} others", index + 2 - COLOURS.len()),
                    sessions.clone(),
                );
                rest.totals += row.totals;
            }
        }
    }
    series
}

fn cost_chart(
    frame: &Frame,
    ledger: &Ledger,
    timeline: &Timeline,
    by: Key,
    series: &[Series],
) -> Chart {
    let mut costs: HashMap<String, [f64; COLOURS.len()]> = HashMap::new();
    for row in ledger.rows(&[timeline.key, by], frame.reports.now.time_zone()) {
        let colour = series
            .iter()
            .position(|series| series.name == row.keys[1].1)
            .unwrap_or(COLOURS.len() - 1);
        costs.entry(row.keys[0].1.clone()).or_default()[colour] += row.totals.cost_usd;
    }
    let slices = |_, step: &str| {
        let costs = series
            .iter()
            .zip(costs.get(step).copied().unwrap_or_default())
            .filter(|(_, cost)| *cost > 0.0);
        costs
            .map(|(series, value)| Slice {
                class: series.class,
                name: series.name.clone(),
                value,
            })
            .collect()
    };
    Chart::new(
        "Cost over time",
        Unit::Dollars,
        timeline.columns(
            frame,
            &frame.here.to("/sessions").with("sort", "cost"),
            slices,
        ),
    )
}

fn with_chart(frame: &Frame, timeline: &Timeline, limit: Limit) -> (Limit, Chart) {
    let mut peaks = HashMap::new();
    for reading in &limit.readings {
        let peak = peaks.entry(timeline.index(reading.time)).or_insert(0.0);
        *peak = reading.used_percent.max(*peak);
    }
    let slices = |index, _: &str| {
        let peak = peaks.get(&Some(index)).into_iter();
        peak.map(|&value| Slice {
            class: if value >= 90.0 { "bad" } else { "soft" },
            name: "peak use".into(),
            value,
        })
        .collect()
    };
    let columns = timeline.columns(
        frame,
        &frame.here.to("/sessions").with("agent", "codex"),
        slices,
    );
    let chart = Chart::new(&limit.name(), Unit::Percent, columns);
    (limit, chart)
}
