//! What a watcher logs about a sink. A night offline, or of a sink that comes and goes, costs a few lines.

use std::time::{Duration, Instant};

use tracing::{info, warn};

use crate::store::SetAside;

/// After one outage was logged, the next within this time is logged only if it lasts.
const QUIET_TIME: Duration = Duration::from_secs(4 * 3600);
const LASTING: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Journal {
    sink: String,
    failing_since: Option<Instant>,
    is_logged: bool,
    last_logged: Option<Instant>,
    set_aside: u64,
}

impl Journal {
    pub fn new(sink: &str) -> Journal {
        Journal {
            sink: sink.into(),
            ..Journal::default()
        }
    }

    /// Returns whether it logged this.
    pub fn failed(&mut self, reason: &str, now: Instant) -> bool {
        let lasts = now - *self.failing_since.get_or_insert(now) > LASTING;
        let is_news = !self.is_logged
            && (lasts || self.last_logged.is_none_or(|last| now - last > QUIET_TIME));
        if is_news {
            (self.is_logged, self.last_logged) = (true, Some(now));
            let reason = reason.lines().next().unwrap_or_default();
            warn!(
                "sink {}: {reason}. Nothing is dropped, and argos tries again by itself",
                self.sink
            );
        }
        is_news
    }

    pub fn worked(&mut self) {
        self.failing_since = None;
        if std::mem::take(&mut self.is_logged) {
            info!("sink {} works again", self.sink);
        }
    }

    pub fn set_aside(&mut self, SetAside { seq, reason, .. }: &SetAside) {
        self.set_aside += 1;
        if 10_u64.pow(self.set_aside.ilog10()) == self.set_aside {
            let (sink, count) = (&self.sink, self.set_aside);
            warn!(
                "sink {sink}: set event {seq} aside, {count} so far ({reason}); `argos sinks` lists them"
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many failures are logged in twelve hours with an attempt every 30 seconds.
    fn warnings(fails: impl Fn(u32) -> bool) -> usize {
        let (mut journal, start) = (Journal::new("team"), Instant::now());
        let is_logged = |attempt: &u32| {
            if !fails(*attempt) {
                journal.worked();
                return false;
            }
            journal.failed(
                &format!("reason {attempt}"),
                start + *attempt * Duration::from_secs(30),
            )
        };
        (0..1440).filter(is_logged).count()
    }

    #[test]
    fn a_bad_night_costs_a_few_lines() {
        assert_eq!(warnings(|_| true), 1);
        assert_eq!(warnings(|attempt| attempt % 2 == 0), 3);
    }

    #[test]
    fn a_lasting_outage_is_logged_also_soon_after_a_short_one() {
        assert_eq!(warnings(|attempt| attempt != 1), 2);
    }
}
