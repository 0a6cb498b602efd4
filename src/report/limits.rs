//! The rate-limit windows that Codex records, now and over time.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::{Filter, Reports};
use crate::event::{Body, Kind, Time};

/// A reset time that was worked out from "in so many seconds" wavers by less than this.
const SAME_RESET: u64 = 2 * Time::MINUTE as u64;

/// One kind of window, such as the weekly one.
#[derive(Serialize)]
pub struct Limit {
    pub limit_id: String,
    pub window_minutes: Option<u64>,
    pub plan: Option<String>,
    /// 0 once the window of the latest reading has reset.
    pub used_percent: f64,
    /// Absent once that has passed.
    pub resets_at: Option<Time>,
    pub recorded_at: Time,
    #[serde(skip)]
    pub readings: Vec<Reading>,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub time: Time,
    pub used_percent: f64,
    pub resets_at: Option<Time>,
}

/// One window, from its first reading to its reset.
#[derive(Serialize)]
pub struct Period {
    pub limit_id: String,
    pub window_minutes: Option<u64>,
    pub first_recorded_at: Time,
    pub resets_at: Option<Time>,
    pub peak_percent: f64,
}

/// `codex 5-hour`, `codex weekly`.
pub fn name(limit_id: &str, window_minutes: Option<u64>) -> String {
    // Some versions record a minute less.
    match window_minutes.map(|minutes| (minutes, minutes.div_ceil(60))) {
        None => limit_id.into(),
        Some((_, 168)) => format!("{limit_id} weekly"),
        Some((minutes @ ..59, _)) => format!("{limit_id} {minutes}-minute"),
        Some((_, hours)) if hours % 24 == 0 => format!("{limit_id} {}-day", hours / 24),
        Some((_, hours)) => format!("{limit_id} {hours}-hour"),
    }
}

impl Limit {
    pub fn name(&self) -> String {
        name(&self.limit_id, self.window_minutes)
    }

    pub fn periods(&self) -> Vec<Period> {
        let mut readings = self.readings.clone();
        readings.sort_by_key(|reading| reading.resets_at);
        let same_window = |a: &Reading, b: &Reading| match a.resets_at.zip(b.resets_at) {
            Some((a, b)) => b.since(a) < SAME_RESET,
            None => a.resets_at == b.resets_at && b.used_percent >= a.used_percent,
        };
        let periods = readings.chunk_by(same_window).map(|readings| Period {
            limit_id: self.limit_id.clone(),
            window_minutes: self.window_minutes,
            first_recorded_at: readings
                .iter()
                .map(|reading| reading.time)
                .min()
                .unwrap_or_default(),
            resets_at: readings[0].resets_at,
            peak_percent: readings
                .iter()
                .map(|reading| reading.used_percent)
                .fold(0.0, f64::max),
        });
        periods.collect()
    }
}

impl Reports {
    /// A limit belongs to the account, so the filter chooses its readings but not what it is now.
    pub fn limits(&self, filter: &Filter) -> Result<Vec<Limit>> {
        let (selector, mut limits) = (self.selector(filter)?, BTreeMap::new());
        self.each(
            &Filter {
                since: filter.since,
                ..Filter::default()
            },
            Kind::RateLimit,
            |spot, body| {
                let Body::RateLimit(recorded) = body else {
                    return;
                };
                for window in [recorded.primary, recorded.secondary].into_iter().flatten() {
                    let limit_id = recorded
                        .limit_id
                        .as_deref()
                        .unwrap_or(spot.context.site.agent.as_str());
                    let key = (
                        limit_id.to_owned(),
                        window
                            .window_minutes
                            .map(|minutes| minutes.div_ceil(5).saturating_mul(5)),
                    );
                    let reading = Reading {
                        time: spot.time,
                        used_percent: window.used_percent,
                        resets_at: window.resets_at,
                    };
                    let (readings, latest, plan) =
                        limits.entry(key).or_insert((Vec::new(), reading, None));
                    readings.extend(selector.admits(&spot).then_some(reading));
                    if reading.time >= latest.time {
                        (*latest, *plan) = (reading, recorded.plan.clone());
                    }
                }
            },
        )?;
        limits.retain(|_, (readings, ..)| !readings.is_empty());
        let limits = limits.into_iter().map(
            |((limit_id, window_minutes), (mut readings, latest, plan))| {
                readings.sort_by_key(|reading| reading.time);
                let has_outlived =
                    |minutes| self.time().since(latest.time) / Time::MINUTE as u64 >= minutes;
                let has_reset = latest
                    .resets_at
                    .map_or(window_minutes.is_some_and(has_outlived), |reset| {
                        reset <= self.time()
                    });
                let (used_percent, resets_at) = if has_reset {
                    (0.0, None)
                } else {
                    (latest.used_percent, latest.resets_at)
                };
                Limit {
                    limit_id,
                    window_minutes,
                    plan,
                    used_percent,
                    resets_at,
                    recorded_at: latest.time,
                    readings,
                }
            },
        );
        Ok(limits.collect())
    }
}
