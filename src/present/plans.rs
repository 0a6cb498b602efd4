//! What a subscription gave for its price.

use super::format::{dollars, percent};
use crate::report::usage::PlanMonth;

impl PlanMonth {
    /// `2026-12: the claude plan paid off an estimated 4.5 times over ($900.00 for $200.00).`
    pub fn text(&self) -> String {
        let bound = if self.is_lower_bound { "+" } else { "" };
        let worth = if self.times_paid_off >= 1.0 {
            format!(
                "paid off an estimated {:.1} times over",
                self.times_paid_off
            )
        } else {
            let share = percent(self.cost_usd, self.plan_usd);
            format!("earned an estimated {share} of its price")
        };
        format!(
            "{}: the {} plan {worth} ({}{bound} for {}).",
            self.month,
            self.agent.as_str(),
            dollars(self.cost_usd),
            dollars(self.plan_usd),
        )
    }
}
