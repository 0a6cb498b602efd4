//! The one way out of a consumer. It checks before each attempt that what was read may still leave.

use std::io::Write;
use std::sync::Weak;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use foldhash::HashSet;
use tracing::warn;

use super::reader::EventReader;
use super::wakers::Wakers;
use crate::http::{Failure, OutageLog, retry_delays};
use crate::store::Rejected;

pub const FIRST_DELAY: Duration = Duration::from_millis(200);
const LONGEST_DELAY: Duration = Duration::from_secs(30);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);
/// How often a watcher tries what needs a person's help.
pub const PAUSE: Duration = Duration::from_secs(15);
/// How long a single run waits for a sink that makes no progress.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// A single run waits longer where the sink itself said for how long.
pub const PATIENCE_WHEN_ASKED: Duration = Duration::from_secs(60);

/// What the delivery loop is run for.
pub enum Mode<'a> {
    /// Goes on until it is stopped, never gives up, and logs.
    Watch(&'a mut Watcher),
    /// Delivers what is stored now.
    Once,
    /// Writes what would be sent, and moves no cursor.
    DryRun(&'a mut dyn Write),
    /// Delivers again what the cursor has passed.
    Resend,
}

/// The error that ends a watcher's thread.
#[derive(Debug, thiserror::Error)]
#[error("shipping was stopped")]
pub struct Stopped;

/// What a watcher's thread keeps while its consumer comes and goes.
pub struct Watcher {
    /// Disconnects when shipping is stopped.
    woken: Receiver<()>,
    others: Weak<Wakers>,
    pub outages: OutageLog,
    rejections: u64,
}

impl Watcher {
    pub fn new(name: &str, woken: Receiver<()>, others: Weak<Wakers>) -> Watcher {
        Watcher {
            woken,
            others,
            outages: OutageLog::new(format!("sink {name}")),
            rejections: 0,
        }
    }

    /// Waits for new events, at most so long.
    pub fn idle(&self, duration: Duration) -> Result<(), Stopped> {
        match self.woken.recv_timeout(duration) {
            Err(RecvTimeoutError::Disconnected) => Err(Stopped),
            Ok(()) | Err(RecvTimeoutError::Timeout) => Ok(()),
        }
    }

    /// Waits out the whole time, whatever events come.
    pub fn sleep(&self, duration: Duration) -> Result<(), Stopped> {
        let deadline = Instant::now() + duration;
        loop {
            match self
                .woken
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Err(RecvTimeoutError::Disconnected) => return Err(Stopped),
                Err(RecvTimeoutError::Timeout) => return Ok(()),
                Ok(()) => {}
            }
        }
    }

    /// Logs the first rejection, the tenth, the hundredth and so on.
    pub fn log_rejected(&mut self, name: &str, Rejected { seq, reason, .. }: &Rejected) {
        self.rejections += 1;
        let count = self.rejections;
        if 10_u64.pow(count.ilog10()) == count {
            warn!(
                "sink {name}: set event {seq} aside, {count} so far ({reason}); `argos sinks` lists them"
            );
        }
    }
}

/// What has become of a step so far. It outlives a consumer that turns stale in mid-step.
#[derive(Default)]
pub struct SendResult {
    /// Whether the other side has answered.
    pub was_answered: bool,
    pub sent: u64,
    /// The hashes of the records that were accepted, so that reading them again repeats none.
    pub accepted: HashSet<u64>,
    pub rejected: Vec<Rejected>,
    /// How many records were rejected since one was last accepted, in earlier steps too.
    pub rejected_in_a_row: u64,
}

pub struct Outlet<'a, 'm> {
    pub(super) name: &'a str,
    pub(super) reader: &'a mut EventReader,
    pub(super) mode: &'a mut Mode<'m>,
    pub(super) result: &'a mut SendResult,
}

impl Outlet<'_, '_> {
    pub fn reader(&self) -> &EventReader {
        self.reader
    }

    /// Whether the consumer will be called again. A single run may be the machine's last.
    pub fn is_watching(&self) -> bool {
        matches!(self.mode, Mode::Watch(_))
    }

    /// Tells the watcher's other consumers that this one has stored events.
    pub fn announce_events(&self) {
        if let Mode::Watch(watcher) = &self.mode
            && let Some(others) = watcher.others.upgrade()
        {
            others.wake();
        }
    }

    /// Counts what was sent, in the consumer's unit.
    pub fn count_sent(&mut self, count: usize) {
        self.result.sent += count as u64;
    }

    /// Repeats `attempt` for as long as its error is a [`Failure`] that may pass. Before each
    /// attempt it fails instead if what was read is stale.
    pub fn send<T>(&mut self, mut attempt: impl FnMut(&EventReader) -> Result<T>) -> Result<T> {
        let started = Instant::now();
        for delay in retry_delays(FIRST_DELAY, LONGEST_DELAY) {
            self.wait(Duration::ZERO)?;
            self.reader.ensure_current()?;
            let error = match attempt(self.reader) {
                Ok(value) => {
                    self.note_success();
                    return Ok(value);
                }
                Err(error) => error,
            };
            let Some(retry) = error
                .downcast_ref()
                .and_then(|failure| Retry::of(failure, delay))
            else {
                return Err(error);
            };
            if let Mode::Watch(watcher) = self.mode {
                let reason = error.to_string();
                self.reader.store().note_cursor_error(self.name, &reason)?;
                watcher.outages.failed(&reason, Instant::now());
            } else if started.elapsed() + retry.wait > retry.patience {
                return Err(error);
            }
            self.wait(retry.wait)?;
        }
        bail!("it kept failing")
    }

    fn note_success(&mut self) {
        self.result.was_answered = true;
        if let Mode::Watch(watcher) = self.mode {
            watcher.outages.worked();
        }
    }

    fn wait(&self, duration: Duration) -> Result<(), Stopped> {
        if let Mode::Watch(watcher) = &self.mode {
            return watcher.sleep(duration);
        }
        std::thread::sleep(duration);
        Ok(())
    }
}

/// When to try again, and for how long a single run does so.
struct Retry {
    wait: Duration,
    patience: Duration,
}

impl Retry {
    /// `delay` is the schedule's.
    fn of(failure: &Failure, delay: Duration) -> Option<Retry> {
        match failure {
            Failure::Rejected(_) => None,
            Failure::Paused(_) => Some(Retry {
                wait: PAUSE,
                patience: Duration::ZERO,
            }),
            Failure::Retry { after: None, .. } => Some(Retry {
                wait: delay,
                patience: PATIENCE,
            }),
            Failure::Retry {
                after: Some(after), ..
            } => Some(Retry {
                wait: (*after).clamp(delay, MAX_RETRY_AFTER),
                patience: PATIENCE_WHEN_ASKED,
            }),
        }
    }
}
