//! Logs a lasting fault once, so that a night offline costs a few lines.

use std::time::{Duration, Instant};

use tracing::{info, warn};

/// After one outage was logged, the next within this time is logged only if it lasts.
const QUIET_TIME: Duration = Duration::from_secs(4 * 3600);
const LASTING: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct OutageLog {
    subject: String,
    failing_since: Option<Instant>,
    is_logged: bool,
    last_logged: Option<Instant>,
}

impl OutageLog {
    /// `subject` starts each line, as in "sink fleet".
    pub fn new(subject: impl Into<String>) -> OutageLog {
        OutageLog {
            subject: subject.into(),
            ..OutageLog::default()
        }
    }

    /// Notes a failure, and returns whether it logged it.
    pub fn failed(&mut self, reason: &str, now: Instant) -> bool {
        let lasts = now - *self.failing_since.get_or_insert(now) > LASTING;
        let was_quiet = self.last_logged.is_none_or(|last| now - last > QUIET_TIME);
        let is_news = !self.is_logged && (lasts || was_quiet);
        if is_news {
            self.is_logged = true;
            self.last_logged = Some(now);
            let reason = reason.lines().next().unwrap_or_default();
            warn!(
                "{}: {reason}. Nothing is dropped, and argos tries again by itself",
                self.subject
            );
        }
        is_news
    }

    pub fn worked(&mut self) {
        self.failing_since = None;
        if std::mem::take(&mut self.is_logged) {
            info!("{} works again", self.subject);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many failures are logged in twelve hours with an attempt every 30 seconds.
    fn warnings(fails: impl Fn(u32) -> bool) -> usize {
        let mut log = OutageLog::new("sink a");
        let start = Instant::now();
        let mut count = 0;
        for attempt in 0..1440 {
            let now = start + attempt * Duration::from_secs(30);
            if !fails(attempt) {
                log.worked();
            } else if log.failed(&format!("reason {attempt}"), now) {
                count += 1;
            }
        }
        count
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
