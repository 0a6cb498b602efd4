//! The rule for a plan's limit that reaches a threshold.

use anyhow::Result;

use super::news::{Finding, News};
use crate::config::USUAL_THRESHOLDS;
use crate::event::{Alert, AlertReason, Body, Event, Id, Kind, Time, Window};
use crate::store::Selection;

/// A reset time that was worked out from "in so many seconds" wavers by up to so many minutes.
const WAVERING: i64 = 2;
/// The length of a window that names none.
const LONGEST_WINDOW: i64 = 31 * Time::DAY;

/// One window of a `rate_limit` event.
struct Reading<'a> {
    event: &'a Event,
    limit_id: &'a str,
    window: &'a Window,
}

impl Reading<'_> {
    fn all_of(event: &Event) -> Vec<Reading<'_>> {
        let Body::RateLimit(limit) = &event.body else {
            return Vec::new();
        };
        let agent = event.context.site.agent.as_str();
        let windows = [&limit.primary, &limit.secondary].into_iter().flatten();
        windows
            .map(|window| Reading {
                event,
                limit_id: limit.limit_id.as_deref().unwrap_or(agent),
                window,
            })
            .collect()
    }

    /// In milliseconds. Some agents record a minute less.
    fn length(&self) -> i64 {
        let Some(minutes) = self.window.window_minutes else {
            return LONGEST_WINDOW;
        };
        let fives = minutes.div_ceil(5).clamp(1, u32::MAX.into());
        fives as i64 * 5 * Time::MINUTE
    }

    /// Without a recorded reset, windows are taken to follow each other since 1970.
    fn end(&self) -> Time {
        let assumed = self.event.time.floor(self.length()).plus(self.length());
        self.window.resets_at.unwrap_or(assumed)
    }

    /// The id of its alert, if its window ended so many minutes later.
    fn id(&self, threshold: f64, minutes: i64) -> Id {
        let end = self.end().floor(Time::MINUTE).plus(minutes * Time::MINUTE);
        Id::of("limit alert")
            .with(self.event.context.site.agent.as_str())
            .with(self.limit_id)
            .with_number(self.length() as u64)
            .with_number(end.0 as u64)
            .with_number(threshold.to_bits())
    }
}

pub fn check(news: &News) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for reading in news.events.iter().flat_map(Reading::all_of) {
        for threshold in USUAL_THRESHOLDS {
            if reading.window.used_percent < threshold || reading.end() <= news.reports.time() {
                continue;
            }
            let ids: Vec<Id> = (-WAVERING..=WAVERING)
                .map(|minutes| reading.id(threshold, minutes))
                .collect();
            if !findings.iter().any(|found| ids.contains(&found.id))
                && !is_any_raised(news, &ids)?
                && !was_reached_in_history(news, &reading, threshold, &ids)?
            {
                findings.push(finding(news, &reading, threshold));
            }
        }
    }
    Ok(findings)
}

fn is_any_raised(news: &News, ids: &[Id]) -> Result<bool> {
    for &id in ids {
        if news.reports.store.has_alert(id)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `ids` are those that a reading of the same window can have.
fn was_reached_in_history(news: &News, now: &Reading, threshold: f64, ids: &[Id]) -> Result<bool> {
    let history = Selection {
        since: Some(now.end().plus(-now.length())),
        until: Some(news.watched_since),
        ..Selection::of(&[Kind::RateLimit])
    };
    let mut was_reached = false;
    news.reports.store.scan(&history, |event| {
        was_reached |= Reading::all_of(&event).iter().any(|earlier| {
            earlier.window.used_percent >= threshold && ids.contains(&earlier.id(threshold, 0))
        });
    })?;
    Ok(was_reached)
}

fn finding(news: &News, reading: &Reading, threshold: f64) -> Finding {
    let context = reading.event.context.clone();
    let window = reading.window;
    let alert = Alert {
        reason: AlertReason::Limit,
        message: window.sentence(reading.limit_id, &news.reports.now),
        threshold: Some(threshold),
        used_percent: Some(window.used_percent),
        resets_at: window.resets_at,
        limit_id: Some(reading.limit_id.to_owned()),
        window_minutes: window.window_minutes,
        ..Alert::default()
    };
    let id = reading.id(threshold, 0);
    Finding { id, context, alert }
}
