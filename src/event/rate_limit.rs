//! How readings of a rate limit relate to each other.

use super::kinds::{RateLimit, Window};
use super::time::Time;

/// A reset time that was worked out from "in so many seconds" wavers by less than this.
pub const SAME_RESET: u64 = 2 * Time::MINUTE as u64;

impl RateLimit {
    pub fn windows(&self) -> impl Iterator<Item = &Window> {
        self.primary.iter().chain(&self.secondary)
    }
}

impl Window {
    /// Whether it tells of an earlier state than `other` does. Use only grows until the reset.
    pub fn is_behind(&self, other: &Window) -> bool {
        if self.window_minutes != other.window_minutes {
            return false;
        }
        match self.resets_at.zip(other.resets_at) {
            Some((own, others)) if own.0.abs_diff(others.0) >= SAME_RESET => own < others,
            Some(_) => self.used_percent < other.used_percent,
            None => false,
        }
    }
}
