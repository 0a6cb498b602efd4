//! Dates as people type them.

use anyhow::{Context, Result};
use jiff::civil::{Date, DateTime};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};

use super::time::Time;

/// When the named period begins. `7d` is today and the six days before it.
pub fn start(text: &str, now: &ZonedDateTime) -> Result<Time> {
    Ok(period(text, now)?.0.timestamp().into())
}

/// The first instant after the named period, so that a date includes its whole day.
pub fn end(text: &str, now: &ZonedDateTime) -> Result<Time> {
    let (start, length) = period(text, now)?;
    Ok(start.checked_add(length)?.timestamp().into())
}

fn period(text: &str, now: &ZonedDateTime) -> Result<(ZonedDateTime, Span)> {
    read(&text.trim().to_lowercase(), now).with_context(|| {
        format!("{text:?} is not a date. Write 2026-12-01, 20261201, 2026-12, 2026-12-01T09:00, today, yesterday, 7d, 2w or 12h")
    })
}

fn read(text: &str, now: &ZonedDateTime) -> Option<(ZonedDateTime, Span)> {
    let zone = now.time_zone().clone();
    let from =
        |date: Date, length: Span| Some((date.to_zoned_datetime(zone.clone()).ok()?, length));
    let days_back = |days: i64| {
        now.date()
            .checked_sub(Span::new().try_days(days).ok()?)
            .ok()
    };
    let count = |unit: &str| text.strip_suffix(unit)?.parse::<u32>().ok().map(i64::from);
    if let Some(days) = count("d").or(count("w").map(|weeks| 7 * weeks)) {
        return from(days_back((days - 1).max(0))?, Span::new());
    }
    if let Some(minutes) = count("min").or(count("h").map(|hours| 60 * hours)) {
        return Some((
            now.checked_sub(Span::new().try_minutes(minutes).ok()?)
                .ok()?,
            Span::new(),
        ));
    }
    match text {
        "now" => Some((now.clone(), Span::new())),
        "today" => from(now.date(), 1.day()),
        "yesterday" => from(days_back(1)?, 1.day()),
        _ if text.len() == 7 => from(format!("{text}-01").parse().ok()?, 1.month()),
        _ if text.len() <= 10 => from(text.replace(['/', '.'], "-").parse().ok()?, 1.day()),
        _ => {
            let instant = text
                .parse::<Timestamp>()
                .map(|instant| instant.to_zoned_datetime(zone.clone()));
            Some((
                instant
                    .or_else(|_| text.parse::<DateTime>()?.to_zoned_datetime(zone))
                    .ok()?,
                Span::new(),
            ))
        }
    }
}
