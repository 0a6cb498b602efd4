//! Budgets and limits in words.

use jiff::ZonedDateTime;

use super::format::{dollars, duration, time_left};
use crate::event::{AgentName, Time, Window};
use crate::report::budget::BudgetStatus;

impl BudgetStatus {
    /// Such as `month budget` or `shop claude day budget`.
    pub fn name(&self) -> String {
        let mut words = Vec::new();
        words.extend(self.project.clone());
        words.extend(self.agent.map(|agent| agent.to_string()));
        words.push(format!("{} budget", self.per));
        words.join(" ")
    }

    pub fn used_text(&self) -> String {
        whole_percent(self.used_percent)
    }

    /// For a status line.
    pub fn brief(&self) -> String {
        format!("{} {}", self.name(), self.used_text())
    }

    pub fn sentence(&self, now: &ZonedDateTime) -> String {
        format!(
            "The {} is at {}: {} of {}.{}",
            self.name(),
            self.used_text(),
            self.totals.cost_text(),
            dollars(self.usd),
            reset_sentence(self.resets_at, now)
        )
    }
}

impl Window {
    /// Such as `The claude 5-hour limit is at 96%. It resets in 25m.`
    pub fn sentence(&self, agent: AgentName, limit_id: &str, now: &ZonedDateTime) -> String {
        let mut words = Vec::new();
        if !limit_id.starts_with(agent.as_str()) {
            words.push(agent.to_string());
        }
        words.push(limit_id.trim_end_matches("_limit").to_owned());
        words.extend(self.window_minutes.map(window_length));
        let reset = self.resets_at.map(|time| reset_sentence(time, now));
        format!(
            "The {} limit is at {}.{}",
            words.join(" "),
            whole_percent(self.used_percent),
            reset.unwrap_or_default()
        )
    }
}

/// Rounded down, so that nothing looks used up before it is.
fn whole_percent(percent: f64) -> String {
    format!("{:.0}%", percent.floor())
}

fn window_length(minutes: u64) -> String {
    // Some agents record a minute less.
    match minutes.div_ceil(5).saturating_mul(5) {
        minutes if minutes % (24 * 60) == 0 => format!("{}-day", minutes / (24 * 60)),
        minutes if minutes % 60 == 0 => format!("{}-hour", minutes / 60),
        minutes => duration(minutes.saturating_mul(Time::MINUTE as u64)),
    }
}

fn reset_sentence(reset: Time, now: &ZonedDateTime) -> String {
    let left = reset.since(now.timestamp().into());
    format!(" It resets in {}.", time_left(left))
}
