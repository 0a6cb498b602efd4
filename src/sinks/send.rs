//! Makes a consumer of a sink: batches, and the search for a record that it rejects.

use std::time::Duration;

use anyhow::{Result, bail};
use xxhash_rust::xxh3::xxh3_64;

use super::consumer::Consumer;
use super::outlet::{Mode, Outlet};
use super::reader::{EventReader, Reading, Step};
use super::sink::{Record, Sink};
use crate::event::Time;
use crate::http::Failure;
use crate::store::{Rejected, Text};

/// After more rejections than this in a row, the fault may be the sink's and not the events'.
const MAX_REJECTED_IN_A_ROW: u64 = 8;
/// How many other records are then tried, to tell which.
const SAMPLES: usize = 16;

/// The most that one request may hold. A larger record is sent alone.
#[derive(Clone, Copy)]
pub struct BatchSize {
    pub records: usize,
    pub bytes: usize,
}

pub struct BatchSender {
    pub sink: Box<dyn Sink>,
    pub size: BatchSize,
    pub since: Option<Time>,
    pub text: Text,
}

enum Verdict {
    Accepted,
    Rejected(String),
}

impl Consumer for BatchSender {
    /// A step that a crash cuts short is sent again whole, so it is about one batch.
    fn reading(&self) -> Reading {
        Reading {
            since: self.since,
            text: self.text,
            step_events: self.size.records.clamp(64, 10_000),
            step_bytes: (self.size.bytes / 2).clamp(64 << 10, 4 << 20),
        }
    }

    fn take(&mut self, step: Step, outlet: &mut Outlet) -> Result<()> {
        let mut records = self.sink.encode(step, outlet)?;
        let accepted = &outlet.result.accepted;
        if !accepted.is_empty() {
            records.retain(|record| !accepted.contains(&xxh3_64(&record.bytes)));
        }
        let Mode::DryRun(out) = outlet.mode else {
            return self.deliver(&records, outlet);
        };
        for batch in self.batches(&records) {
            out.write_all(&self.sink.preview(batch)?)?;
        }
        outlet.count_sent(records.len());
        Ok(())
    }

    fn save_state(&self) -> Option<Vec<u8>> {
        self.sink.save_state()
    }

    fn restore_state(&mut self, state: &[u8], reader: &mut EventReader) -> Result<()> {
        self.sink.restore_state(state, reader)
    }

    fn wake_in(&self) -> Option<Duration> {
        self.sink.wake_in()
    }
}

impl BatchSender {
    fn batches<'a>(&self, records: &'a [Record]) -> Vec<&'a [Record]> {
        let mut batches = Vec::new();
        let mut start = 0;
        let mut bytes = 0;
        for (index, record) in records.iter().enumerate() {
            let is_full =
                index - start == self.size.records || bytes + record.bytes.len() > self.size.bytes;
            if is_full && index > start {
                batches.push(&records[start..index]);
                start = index;
                bytes = 0;
            }
            bytes += record.bytes.len();
        }
        if start < records.len() {
            batches.push(&records[start..]);
        }
        batches
    }

    /// Halves a rejected batch until the record that is at fault stands alone.
    fn deliver(&self, records: &[Record], outlet: &mut Outlet) -> Result<()> {
        let mut stack = self.batches(records);
        stack.reverse();
        let mut is_probed = false;
        while let Some(batch) = stack.pop() {
            let Verdict::Rejected(reason) = self.send_with_retry(batch, outlet)? else {
                outlet.count_sent(batch.len());
                outlet.result.rejected_in_a_row = 0;
                let hashes = batch.iter().map(|record| xxh3_64(&record.bytes));
                outlet.result.accepted.extend(hashes);
                continue;
            };
            let [record] = batch else {
                stack.extend(batch.chunks(batch.len().div_ceil(2)).rev());
                continue;
            };
            outlet.result.rejected_in_a_row += 1;
            if outlet.result.rejected_in_a_row > MAX_REJECTED_IN_A_ROW && !is_probed {
                self.probe_sink(records, &reason, outlet)?;
                is_probed = true;
            }
            outlet.result.rejected.push(Rejected {
                seq: record.seq,
                count: 1,
                reason,
            });
        }
        Ok(())
    }

    /// Fails if the sink rejects whatever it gets, so that the whole history is not set aside.
    fn probe_sink(&self, records: &[Record], reason: &str, outlet: &mut Outlet) -> Result<()> {
        for samples in records.rchunks(records.len().div_ceil(SAMPLES)) {
            let last = &samples[samples.len() - 1..];
            if matches!(self.send_with_retry(last, outlet)?, Verdict::Accepted) {
                return Ok(());
            }
        }
        bail!("it refuses every event ({reason}). Check its `url` and `type`")
    }

    fn send_with_retry(&self, batch: &[Record], outlet: &mut Outlet) -> Result<Verdict> {
        let accepted = match outlet.send(|_| Ok(self.sink.send(batch)?)) {
            Ok(accepted) => accepted,
            Err(error) => {
                let Some(Failure::Rejected(reason)) = error.downcast_ref() else {
                    return Err(error);
                };
                outlet.result.was_answered = true;
                return Ok(Verdict::Rejected(reason.clone()));
            }
        };
        let count = accepted.rejected;
        if count > 0 {
            let size = batch.len();
            outlet.result.rejected.push(Rejected {
                seq: batch[0].seq,
                count,
                reason: format!(
                    "it took a batch of {size} from here on, but rejected {count} of them"
                ),
            });
        }
        Ok(Verdict::Accepted)
    }
}
