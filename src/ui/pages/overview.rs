//! `/`: the period at a glance.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;

use super::tiles::{Tile, previous_cost, tiles};
use crate::report::limits::Limit;
use crate::report::sessions::SessionRow;
use crate::report::usage::{Key, UsageRow};
use crate::report::{Cost, CostKind, Detail, Unpriced, UsageTable};
use crate::ui::chart::{Chart, Slice, SplitBar, Unit};
use crate::ui::filters::{Amount, Count};
use crate::ui::page_context::{Choice, PageContext, choice};
use crate::ui::page_url::PageUrl;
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
    page: &'a PageContext,
    cost: Cost,
    tiles: Vec<Tile>,
    unpriced: Vec<Unpriced>,
    step: &'static str,
    stackings: Vec<Choice>,
    chart: Chart,
    series: Vec<Series>,
    sessions: Vec<SessionRow>,
    turns: Vec<UsageRow>,
    limits: Vec<(Limit, Chart)>,
}

/// One colour of the chart.
struct Series {
    class: &'static str,
    name: String,
    totals: crate::report::Totals,
    link: PageUrl,
}

pub fn overview(page: &PageContext) -> Result<String> {
    let reports = &page.reports;
    let other = page.again()?;
    let aside = std::thread::spawn(move || {
        anyhow::Ok((previous_cost(&other)?, other.reports.limits(&other.filter)?))
    });
    let table = reports.usage_table(&page.filter, Detail::Turns)?;
    let cost = table.cost();
    let mut sessions = table.sessions(reports.time());
    let timeline = Timeline::new(
        page,
        table
            .first_request()
            .unwrap_or(reports.time())
            .min(reports.time()),
    )?;
    let by = choice(&page.here, "by")?
        .filter(|by| STACKINGS.iter().any(|(key, _)| key == by))
        .unwrap_or(Key::Model);
    let series = series(page, &table, by);
    let chart = cost_chart(page, &table, &timeline, by, &series);
    let turns = table
        .rows(&[Key::Turn], reports.now.time_zone())
        .take(LIST_ROWS)
        .collect();
    let (previous, limits) = aside.join().expect("a report does not panic")?;
    let tiles = tiles(page, &cost, previous, &sessions);
    sessions.sort_by_key(|session| !session.running);
    sessions.truncate(
        sessions
            .iter()
            .filter(|session| session.running)
            .count()
            .max(LIST_ROWS),
    );
    let overview = Overview {
        page,
        cost,
        tiles,
        unpriced: table.unpriced(),
        step: timeline.key.name(),
        stackings: STACKINGS
            .map(|(key, label)| Choice {
                label: label.into(),
                link: page.here.with("by", key.name()),
                is_current: key == by,
            })
            .into(),
        chart,
        series,
        sessions,
        turns,
        limits: limits
            .into_iter()
            .map(|limit| with_chart(page, &timeline, limit))
            .collect(),
    };
    Ok(overview.render()?)
}

fn series(page: &PageContext, table: &UsageTable, by: Key) -> Vec<Series> {
    let mut series: Vec<Series> = Vec::new();
    let sessions = page.here.to("/sessions").with("sort", "cost");
    for (index, row) in table.rows(&[by], page.reports.now.time_zone()).enumerate() {
        let name = &row.keys[0].value;
        match COLOURS.get(index) {
            Some(class) => series.push(Series {
                class,
                name: name.clone(),
                totals: row.totals,
                link: sessions.with(by.name(), name),
            }),
            None => {
                let rest = &mut series[COLOURS.len() - 1];
                rest.name = format!("{} others", index + 2 - COLOURS.len());
                rest.link = sessions.clone();
                rest.totals += row.totals;
            }
        }
    }
    series
}

fn cost_chart(
    page: &PageContext,
    table: &UsageTable,
    timeline: &Timeline,
    by: Key,
    series: &[Series],
) -> Chart {
    let mut costs: HashMap<String, [f64; COLOURS.len()]> = HashMap::new();
    for row in table.rows(&[timeline.key, by], page.reports.now.time_zone()) {
        let colour = series
            .iter()
            .position(|series| series.name == row.keys[1].value)
            .unwrap_or(COLOURS.len() - 1);
        costs.entry(row.keys[0].value.clone()).or_default()[colour] += row.totals.cost_usd;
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
            page,
            &page.here.to("/sessions").with("sort", "cost"),
            slices,
        ),
    )
}

fn with_chart(page: &PageContext, timeline: &Timeline, limit: Limit) -> (Limit, Chart) {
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
        page,
        &page.here.to("/sessions").with("agent", limit.agent),
        slices,
    );
    let chart = Chart::new(&limit.name(), Unit::Percent, columns);
    (limit, chart)
}
