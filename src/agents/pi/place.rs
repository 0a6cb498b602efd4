//! Tells the entries of a session apart.

use serde::{Deserialize, Serialize};

use crate::event::{Id, Time};

/// An entry's own id changes when pi upgrades its file, and a count of lines would shift at each
/// one that is damaged. Its time does neither.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Place {
    latest_ms: i64,
    /// How many entries have come since the first with that time.
    since: u64,
}

impl Place {
    pub fn advance(&mut self, time: Time) {
        if time.0 > self.latest_ms {
            self.latest_ms = time.0;
            self.since = 0;
        } else {
            self.since += 1;
        }
    }

    pub fn latest(self) -> Time {
        Time(self.latest_ms)
    }

    pub fn id_in(self, session_id: &str) -> Id {
        Id::of("pi")
            .with(session_id)
            .with_number(self.latest_ms as u64)
            .with_number(self.since)
    }
}
