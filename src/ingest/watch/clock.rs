//! Notices the clock being set back. Reading never depends on it, but whoever reads the log or a report does.

use tracing::warn;

use crate::event::Time;

pub struct Clock(Time);

impl Clock {
    pub fn now() -> Clock {
        Clock(Time::now())
    }

    /// A jump forwards is what every sleeping laptop sees, so it is not worth a line.
    pub fn check(&mut self) {
        let before = std::mem::replace(&mut self.0, Time::now());
        if before.since(self.0) > Time::MINUTE as u64 {
            warn!(
                "the clock jumped back from {before}. Nothing is lost; events keep the times that the agents wrote"
            );
        }
    }
}
