//! The lock that `argos watch` holds. Its label is the store format that the holder writes.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use crate::os::lock::Lock;
use crate::os::{Diagnostic, Home};
use crate::store::FORMAT;

const NAME: &str = "watch";
/// A watcher that was just killed, or a command that looks whether one runs, holds the lock for a
/// moment, so it is tried this often.
const ATTEMPTS: u32 = 20;
const ATTEMPT_INTERVAL: Duration = Duration::from_millis(30);

/// Held until it is dropped.
pub struct WatchLock {
    _lock: Lock,
}

impl WatchLock {
    /// `None` if another watcher runs.
    pub fn take(home: &Home) -> Result<Option<WatchLock>> {
        for _ in 0..ATTEMPTS {
            if let Some(lock) = Lock::try_take(home, NAME)? {
                lock.set_label(&FORMAT.to_string()).map_err(|error| {
                    let what = format!("cannot write to {}: {error}", home.argos.display());
                    Diagnostic::problem(what, "Free some disk space; nothing is lost")
                })?;
                return Ok(Some(WatchLock { _lock: lock }));
            }
            thread::sleep(ATTEMPT_INTERVAL);
        }
        Ok(None)
    }
}

/// Whether a watcher runs that can write to the store.
pub fn is_running(home: &Home) -> bool {
    Lock::is_held(home, NAME) && !has_older_label(home)
}

/// The finding, if a watcher from before an upgrade holds the lock.
pub fn outdated_watcher(home: &Home) -> Option<Diagnostic> {
    if !Lock::is_held(home, NAME) || !has_older_label(home) {
        return None;
    }
    Some(Diagnostic::problem(
        "an older `argos watch` still runs, and can no longer write to the store",
        "Run `argos service install` to replace it, or end it and start `argos watch` again",
    ))
}

/// The watchers of the first formats left no label.
fn has_older_label(home: &Home) -> bool {
    Lock::label(home, NAME).is_some_and(|label| label.parse().unwrap_or(0) < FORMAT)
}
