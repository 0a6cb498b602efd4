//! Gets one step's records to a sink: batches, retries and splitting.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::journal::Journal;
use super::{Failure, Record, Route, Sink};
use crate::store::{SetAside, Store};

pub const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);
pub const PAUSE: Duration = Duration::from_secs(15);
/// How long a single run waits for a sink that makes no progress.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// A single run waits longer where the sink itself said for how long.
pub const PATIENCE_WHEN_ASKED: Duration = Duration::from_secs(60);
/// After more refusals than this in a row, the fault may be the sink's and not the events'.
const MAX_REFUSED_IN_A_ROW: u64 = 8;
/// How many other records are then tried, to tell which.
const SAMPLES: usize = 16;

#[derive(Debug)]
pub struct Stopped;

impl std::fmt::Display for Stopped {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("shipping was stopped")
    }
}

/// What a watcher's thread has, and a single run has not: it never gives up, and it logs.
pub struct Watching {
    /// Disconnects when shipping is stopped.
    pub woken: Receiver<()>,
    pub journal: Journal,
}

impl Watching {
    /// Waits out the whole time whatever wakes us, and fails once shipping is stopped.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let deadline = Instant::now() + duration;
        loop {
            match self
                .woken
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Err(RecvTimeoutError::Disconnected) => return Err(anyhow!(Stopped)),
                Err(RecvTimeoutError::Timeout) => return Ok(()),
                Ok(()) => {}
            }
        }
    }
}

/// What became of a step's records.
#[derive(Default)]
pub struct Receipt {
    pub sent: u64,
    pub set_aside: Vec<SetAside>,
    /// How many were refused since the sink last accepted one, in earlier steps too.
    pub refused_in_a_row: u64,
}

pub struct Courier<'a> {
    pub route: &'a Route,
    pub sink: &'a mut dyn Sink,
    pub store: &'a Store,
    pub watching: Option<&'a mut Watching>,
    pub receipt: Receipt,
}

pub fn batches<'a>(route: &Route, mut records: &'a [Record]) -> impl Iterator<Item = &'a [Record]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fits = |record: &&Record| {
            bytes += record.bytes.len();
            bytes <= route.batch_bytes
        };
        let count = records
            .iter()
            .take(route.batch_events)
            .take_while(fits)
            .count()
            .max(1);
        records.split_off(..count)
    })
}

impl Courier<'_> {
    /// Halves a refused batch until the record that is at fault stands alone.
    pub fn deliver(mut self, records: &[Record]) -> Result<Receipt> {
        let mut stack: Vec<_> = batches(self.route, records).collect();
        stack.reverse();
        let mut is_proven = false;
        while let Some(batch) = stack.pop() {
            match (self.send_patiently(batch)?, batch) {
                (None, _) => {
                    (self.receipt.sent, self.receipt.refused_in_a_row) =
                        (self.receipt.sent + batch.len() as u64, 0)
                }
                (Some(reason), [record]) => {
                    self.receipt.refused_in_a_row += 1;
                    if self.receipt.refused_in_a_row > MAX_REFUSED_IN_A_ROW
                        && !std::mem::replace(&mut is_proven, true)
                    {
                        self.demand_proof(records, &reason)?;
                    }
                    self.receipt.set_aside.push(SetAside {
                        seq: record.seq,
                        count: 1,
                        reason,
                    });
                }
                (Some(_), _) => stack.extend(batch.chunks(batch.len().div_ceil(2)).rev()),
            }
        }
        Ok(self.receipt)
    }

    /// A sink that refuses whatever it gets is broken, and must not have the whole history set aside.
    fn demand_proof(&mut self, records: &[Record], reason: &str) -> Result<()> {
        for samples in records.rchunks(records.len().div_ceil(SAMPLES)) {
            if self
                .send_patiently(&samples[samples.len() - 1..])?
                .is_none()
            {
                return Ok(());
            }
        }
        bail!("it refuses every event ({reason}). Check its `url` and `type`")
    }

    /// Sends until the batch is accepted, or refused for the reason that is returned.
    fn send_patiently(&mut self, batch: &[Record]) -> Result<Option<String>> {
        let (started, mut backoff) = (Instant::now(), FIRST_BACKOFF);
        // New settings hold from the next batch on, also in the middle of a long history.
        self.watching
            .iter()
            .try_for_each(|watching| watching.sleep(Duration::ZERO))?;
        loop {
            let (reason, wait, patience) = match self.sink.send(batch) {
                Ok(()) => {
                    self.note_accepted(batch);
                    return Ok(None);
                }
                Err(Failure::Refused(reason)) => return Ok(Some(reason)),
                Err(Failure::Paused(reason)) => (reason, PAUSE, Duration::ZERO),
                Err(Failure::Retry {
                    reason,
                    after: Some(after),
                }) => (
                    reason,
                    after.clamp(backoff, MAX_RETRY_AFTER),
                    PATIENCE_WHEN_ASKED,
                ),
                Err(Failure::Retry {
                    reason,
                    after: None,
                }) => (
                    reason,
                    backoff.mul_f64(0.5 + fastrand::f64() / 2.0),
                    PATIENCE,
                ),
            };
            match &mut self.watching {
                Some(watching) => {
                    self.store.note_sink_error(&self.route.name, &reason)?;
                    watching.journal.failed(&reason, Instant::now());
                    watching.sleep(wait)?;
                }
                None if started.elapsed() + wait > patience => bail!(reason),
                None => std::thread::sleep(wait),
            }
            backoff = (backoff * 2).min(MAX_BACKOFF);
        }
    }

    fn note_accepted(&mut self, batch: &[Record]) {
        self.watching
            .iter_mut()
            .for_each(|watching| watching.journal.worked());
        if let count @ 1.. = self.sink.take_rejected() {
            let reason = format!(
                "it took a batch of {} from here on, but rejected {count} of them",
                batch.len()
            );
            self.receipt.set_aside.push(SetAside {
                seq: batch[0].seq,
                count,
                reason,
            });
        }
    }
}
