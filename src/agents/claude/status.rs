//! What Claude Code hands to a status line.

use super::files::NAME;
use super::record::{Status, StatusLimits, StatusWindow};
use crate::agents::agent::StatusInput;
use crate::event::{RateLimit, Time, Window};
use crate::json;

const FIVE_HOURS: u64 = 5 * 60;
const SEVEN_DAYS: u64 = 7 * 24 * 60;
/// No window is longer than a month, so a reset after this year is no count of seconds.
const YEAR_5000_SECONDS: f64 = 95_617_584_000.0;

pub fn input(bytes: &[u8]) -> Option<StatusInput> {
    let status: Status = json::parse(json::without_bom(bytes))?;
    Some(StatusInput {
        agent: NAME,
        session_id: status.session_id.owned(),
        model: status.model.name.owned(),
        context_percent: status.context.used_percent,
        cwd: status.cwd.owned().or(status.workspace.cwd.owned()),
        start: status.workspace.start.owned(),
        limits: status.limits.limits(),
    })
}

impl StatusLimits {
    /// A subscription has the two windows. A gateway sets the limit on spending.
    fn limits(&self) -> Vec<RateLimit> {
        let mut limits = vec![
            RateLimit {
                limit_id: Some(NAME.to_string()),
                plan: None,
                primary: self.five_hour.window(Some(FIVE_HOURS)),
                secondary: self.seven_day.window(Some(SEVEN_DAYS)),
            },
            RateLimit {
                limit_id: Some(format!("{NAME}_spend")),
                plan: None,
                primary: self.spend.window(None),
                secondary: None,
            },
        ];
        limits.retain(|limit| limit.windows().next().is_some());
        limits
    }
}

impl StatusWindow {
    fn window(&self, window_minutes: Option<u64>) -> Option<Window> {
        let used = self.used_percent.filter(|used| (0.0..1e9).contains(used))?;
        let reset = self
            .resets_at
            .filter(|seconds| (1.0..YEAR_5000_SECONDS).contains(seconds));
        Some(Window {
            // It is a fraction times 100, as in 56.99999999999999.
            used_percent: (used * 100.0).round() / 100.0,
            window_minutes,
            resets_at: reset.map(|seconds| Time(seconds as i64 * 1000)),
        })
    }
}
