//! Budgets and limits in words.

use jiff::ZonedDateTime;

use super::format::{dollars, time_left};
use super::wording::limit_name;
use crate::event::{Time, Window};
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
    pub fn sentence(&self, limit_id: &str, now: &ZonedDateTime) -> String {
        let reset = self.resets_at.map(|time| reset_sentence(time, now));
        format!(
            "The {} limit is at {}.{}",
            limit_name(limit_id, self.window_minutes),
            whole_percent(self.used_percent),
            reset.unwrap_or_default()
        )
    }
}

/// Rounded down, so that nothing looks used up before it is.
fn whole_percent(percent: f64) -> String {
    format!("{:.0}%", percent.floor())
}

fn reset_sentence(reset: Time, now: &ZonedDateTime) -> String {
    let left = reset.since(now.timestamp().into());
    format!(" It resets in {}.", time_left(left))
}
