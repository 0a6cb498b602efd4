//! The hours, days, weeks or months that a chart of the period has a column for.

use anyhow::Result;
use jiff::ToSpan;
use jiff::civil::DateTime;

use super::chart::{Column, Slice};
use super::page_context::PageContext;
use super::page_url::PageUrl;
use crate::event::Time;
use crate::report::usage::Key;

/// A time in a damaged transcript can be centuries off.
const MAX_COLUMNS: usize = 240;

pub struct Timeline {
    pub key: Key,
    /// Each column's start, and after them the end of the last.
    edges: Vec<(DateTime, Time)>,
}

impl Timeline {
    pub fn new(page: &PageContext, first: Time) -> Result<Timeline> {
        let zone = page.reports.now.time_zone();
        let end_of_today = crate::event::period::end("today", &page.reports.now)?;
        let since = page.filter.since.unwrap_or(first);
        let until = page.filter.until.unwrap_or(end_of_today);
        let (key, step) = match until.since(since) as i64 / Time::DAY {
            ..=2 => (Key::Hour, 1.hour()),
            3..=120 => (Key::Day, 1.day()),
            121..=730 => (Key::Week, 1.week()),
            _ => (Key::Month, 1.month()),
        };
        let last_start = key.start_of(zone.to_datetime(Time(until.0 - 1).timestamp()));
        let mut edges = Vec::new();
        for start in last_start
            .saturating_add(step)
            .series(-step)
            .take(MAX_COLUMNS + 1)
        {
            let time = Time::from(zone.to_timestamp(start)?);
            edges.push((start, time));
            if time <= since {
                break;
            }
        }
        edges.reverse();
        Ok(Timeline { key, edges })
    }

    pub fn index(&self, time: Time) -> Option<usize> {
        self.edges
            .partition_point(|(_, edge)| *edge <= time)
            .checked_sub(1)
            .filter(|index| index + 1 < self.edges.len())
    }

    /// A column for each step, which leads to `target` for that step alone. `slices` gets its index and its key's value.
    pub fn columns(
        &self,
        page: &PageContext,
        target: &PageUrl,
        slices: impl Fn(usize, &str) -> Vec<Slice>,
    ) -> Vec<Column> {
        let (label, title) = match self.key {
            Key::Hour => ("%H:%M", "%a %b %-d, %H:%M"),
            Key::Day => ("%b %-d", "%a %b %-d, %Y"),
            Key::Week => ("%b %-d", "Week of %b %-d, %Y"),
            _ => ("%b %Y", "%B %Y"),
        };
        let columns =
            self.edges
                .array_windows()
                .enumerate()
                .map(|(index, [(start, from), (end, to)])| {
                    let value = self.key.text_of(*start);
                    let until = match self.key {
                        Key::Hour => self.key.text_of(*end),
                        Key::Week => end.saturating_sub(1.day()).date().to_string(),
                        _ => value.clone(),
                    };
                    // A column at an end of the period may hold only part of its week.
                    let mut link = target.clone();
                    if page.filter.since.is_none_or(|since| since <= *from) {
                        link = link.with("since", &value);
                    }
                    if page.filter.until.is_none_or(|until| until >= *to) {
                        link = link.with("until", until);
                    }
                    Column {
                        label: start.strftime(label).to_string(),
                        title: start.strftime(title).to_string(),
                        link,
                        slices: slices(index, &value),
                        mark: None,
                    }
                });
        columns.collect()
    }
}
