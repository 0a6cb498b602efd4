//! The rate-limit windows that agents record, now and over time.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::filter::Filter;
use super::reports::Reports;
use crate::event::{AgentName, Body, Kind, Time};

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

impl Reports {
    /// A limit belongs to the account, so the filter chooses its readings but not what it is now.
    pub fn limits(&self, filter: &Filter) -> Result<Vec<Limit>> {
        let selector = self.selector(filter)?;
        let recent = Filter {
            since: filter.since,
            ..Filter::default()
        };
        let mut limits = BTreeMap::new();
        self.each_event(&recent, &[Kind::RateLimit], |event| {
            let Body::RateLimit(recorded) = event.body else {
                return;
            };
            let agent = event.context.site.agent;
            let limit_id = recorded.limit_id.unwrap_or_else(|| agent.to_string());
            for window in [recorded.primary, recorded.secondary].into_iter().flatten() {
                let window_minutes = window
                    .window_minutes
                    .map(|minutes| minutes.div_ceil(5).saturating_mul(5));
                let limit = limits
                    .entry((limit_id.clone(), window_minutes))
                    .or_insert_with(|| Limit {
                        limit_id: limit_id.clone(),
                        window_minutes,
                        plan: None,
                        used_percent: 0.0,
                        resets_at: None,
                        recorded_at: Time::MIN,
                        agent,
                        readings: Vec::new(),
                    });
                if selector.admits(&event.context, event.time) {
                    limit.readings.push(Reading {
                        time: event.time,
                        used_percent: window.used_percent,
                        resets_at: window.resets_at,
                    });
                }
                if event.time >= limit.recorded_at {
                    limit.recorded_at = event.time;
                    limit.used_percent = window.used_percent;
                    limit.resets_at = window.resets_at;
                    limit.plan.clone_from(&recorded.plan);
                }
            }
        })?;
        let mut limits: Vec<_> = limits
            .into_values()
            .filter(|limit| !limit.readings.is_empty())
            .collect();
        for limit in &mut limits {
            limit.readings.sort_by_key(|reading| reading.time);
            if limit.has_reset(self.time()) {
                limit.used_percent = 0.0;
                limit.resets_at = None;
            }
        }
        Ok(limits)
    }
}
