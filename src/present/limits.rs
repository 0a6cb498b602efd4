//! A rate limit in a few words.

use super::format::time_left;
use crate::event::Time;
use crate::report::limits::Limit;

impl Limit {
    /// `codex weekly 41%`.
    pub fn share(&self) -> String {
        format!("{} {}", self.name(), used_share(self.used_percent))
    }

    /// `codex 5-hour 96% (full in ~11m, resets in 25m)`.
    pub fn brief(&self, now: Time) -> String {
        let mut notes = Vec::new();
        if let Some(time) = self.reached_at {
            notes.push(format!("full in ~{}", time_left(time.since(now))));
        }
        if let Some(time) = self.resets_at {
            notes.push(format!("resets in {}", time_left(time.since(now))));
        }
        if notes.is_empty() {
            return self.share();
        }
        format!("{} ({})", self.share(), notes.join(", "))
    }
}

/// In whole percent. A limit that is not reached never looks so.
pub fn used_share(percent: f64) -> String {
    match percent {
        99.0..100.0 => "99%".into(),
        _ => format!("{percent:.0}%"),
    }
}
