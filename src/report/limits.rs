//! The rate-limit windows that agents record, now and over time.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::filter::Filter;
use super::reports::Reports;
use crate::agents::StatusInput;
use crate::event::{AgentName, Body, Kind, RateLimit, SAME_RESET, Time};

/// From here on a limit is close.
const CLOSE_PERCENT: f64 = 80.0;
/// The present pace is that of the last fifth of a window's length, but of a day at most.
const PACE_PARTS: u64 = 5;
/// Over a shorter time, one step of a percent would make a wild pace.
const MIN_PACE_TIME: u64 = 10 * Time::MINUTE as u64;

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
    pub age_seconds: u64,
    /// The present pace, an estimate. Absent if it cannot be told.
    pub percent_per_hour: Option<f64>,
    /// When that pace reaches the limit, if it does before the reset.
    pub reached_at: Option<Time>,
    pub agent: AgentName,
    /// Those that the filter selects, in order of time.
    #[serde(skip)]
    pub readings: Vec<Reading>,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub time: Time,
    pub used_percent: f64,
    pub resets_at: Option<Time>,
}

impl Reading {
    fn is_in_window(&self, reset: Option<Time>) -> bool {
        match self.resets_at.zip(reset) {
            Some((own, other)) => own.0.abs_diff(other.0) < SAME_RESET,
            None => self.resets_at == reset,
        }
    }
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

impl Limit {
    pub fn is_close(&self) -> bool {
        self.used_percent >= CLOSE_PERCENT
    }

    /// Works out what holds now from all of its readings, which are in order of time.
    fn settle(&mut self, readings: &[Reading], now: Time) {
        self.age_seconds = now.since(self.recorded_at) / 1000;
        if self.has_reset(now) {
            self.used_percent = 0.0;
            self.resets_at = None;
            return;
        }
        if now.since(self.recorded_at) > self.pace_span() {
            self.percent_per_hour = Some(0.0);
            return;
        }
        let Some(pace) = self.pace(readings) else {
            return;
        };
        self.percent_per_hour = Some((pace * 100.0).round() / 100.0);
        if pace > 0.0 && self.used_percent < 100.0 {
            let hours = (100.0 - self.used_percent) / pace;
            let time = self.recorded_at.plus((hours * Time::HOUR as f64) as i64);
            if time <= now {
                // Work at that pace would have left a later reading.
                self.percent_per_hour = Some(0.0);
            } else if self.resets_at.is_none_or(|reset| time < reset) {
                self.reached_at = Some(time);
            }
        }
    }

    fn length(&self) -> Option<u64> {
        Some(self.window_minutes?.saturating_mul(Time::MINUTE as u64))
    }

    fn pace_span(&self) -> u64 {
        (self.length().unwrap_or(u64::MAX) / PACE_PARTS).min(Time::DAY as u64)
    }

    /// Percent an hour up to the latest reading, from an earlier one or else from the window's start.
    fn pace(&self, readings: &[Reading]) -> Option<f64> {
        let age = |reading: &Reading| self.recorded_at.since(reading.time);
        let mut earlier = readings.iter().filter(|reading| {
            reading.is_in_window(self.resets_at)
                && reading.used_percent <= self.used_percent
                && age(reading) >= MIN_PACE_TIME
        });
        let first_in_span = earlier
            .clone()
            .find(|reading| age(reading) <= self.pace_span());
        let (rise, elapsed) = match first_in_span.or_else(|| earlier.next_back()) {
            Some(base) => (self.used_percent - base.used_percent, age(base)),
            None => {
                let left = self.resets_at?.since(self.recorded_at);
                (self.used_percent, self.length()?.saturating_sub(left))
            }
        };
        Some(rise * Time::HOUR as f64 / elapsed.max(MIN_PACE_TIME) as f64)
    }

    fn has_reset(&self, now: Time) -> bool {
        let age_minutes = now.since(self.recorded_at) / Time::MINUTE as u64;
        match self.resets_at {
            Some(reset) => reset <= now,
            None => self
                .window_minutes
                .is_some_and(|minutes| age_minutes >= minutes),
        }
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

/// The limits that readings tell of, by their ids and lengths.
#[derive(Default)]
struct Limits(BTreeMap<(String, Option<u64>), History>);

struct History {
    limit: Limit,
    /// The pace is the account's, so these are not filtered.
    all_readings: Vec<Reading>,
}

/// Whether the filter selects a reading.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Selected,
    LeftOut,
}

impl Limits {
    fn add(&mut self, agent: AgentName, time: Time, recorded: &RateLimit, choice: Choice) {
        let limit_id = recorded.limit_id.as_deref().unwrap_or(agent.as_str());
        for window in recorded.windows() {
            let window_minutes = window
                .window_minutes
                .map(|minutes| minutes.div_ceil(5).saturating_mul(5));
            let entry = self.0.entry((limit_id.into(), window_minutes));
            let history = entry.or_insert_with(|| History {
                limit: Limit {
                    limit_id: limit_id.into(),
                    window_minutes,
                    plan: None,
                    used_percent: 0.0,
                    resets_at: None,
                    recorded_at: Time::MIN,
                    age_seconds: 0,
                    percent_per_hour: None,
                    reached_at: None,
                    agent,
                    readings: Vec::new(),
                },
                all_readings: Vec::new(),
            });
            let reading = Reading {
                time,
                used_percent: window.used_percent,
                resets_at: window.resets_at,
            };
            history.all_readings.push(reading);
            let limit = &mut history.limit;
            if choice == Choice::Selected {
                limit.readings.push(reading);
            }
            if time >= limit.recorded_at {
                limit.recorded_at = time;
                limit.used_percent = window.used_percent;
                limit.resets_at = window.resets_at;
                limit.plan.clone_from(&recorded.plan);
            }
        }
    }

    /// Those with a selected reading.
    fn at(self, now: Time) -> Vec<Limit> {
        let mut limits = Vec::new();
        for mut history in self.0.into_values() {
            if !history.limit.readings.is_empty() {
                history.all_readings.sort_by_key(|reading| reading.time);
                history.limit.readings.sort_by_key(|reading| reading.time);
                history.limit.settle(&history.all_readings, now);
                limits.push(history.limit);
            }
        }
        limits
    }
}

impl Reports {
    /// A limit belongs to the account, so the filter chooses its readings but not what it is now.
    pub fn limits(&self, filter: &Filter) -> Result<Vec<Limit>> {
        self.limits_with(filter, None)
    }

    /// As [`Reports::limits`], with what a status line has just been handed as the latest readings.
    pub(super) fn limits_with(
        &self,
        filter: &Filter,
        input: Option<&StatusInput>,
    ) -> Result<Vec<Limit>> {
        let selector = self.selector(filter)?;
        let recent = Filter {
            since: filter.since,
            ..Filter::default()
        };
        let mut limits = Limits::default();
        self.each_event(&recent, &[Kind::RateLimit], |event| {
            let choice = if selector.admits(&event.context, event.time) {
                Choice::Selected
            } else {
                Choice::LeftOut
            };
            if let Body::RateLimit(recorded) = &event.body {
                limits.add(event.context.site.agent, event.time, recorded, choice);
            }
        })?;
        if let Some(input) = input {
            for limit in &input.limits {
                limits.add(input.agent, self.time(), limit, Choice::Selected);
            }
        }
        Ok(limits.at(self.time()))
    }
}
