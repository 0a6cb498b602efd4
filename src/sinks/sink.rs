//! What a type of sink provides: an encoding, and a way to send it.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::outlet::Outlet;
use super::reader::{EventReader, Step};
use crate::http::Failure;

/// One unit that a sink can accept or reject, in the sink's own encoding.
pub struct Record {
    /// The event to name if this is rejected.
    pub seq: u64,
    pub bytes: Vec<u8>,
}

impl Record {
    pub fn json_line(seq: u64, value: &impl Serialize) -> Result<Record> {
        let mut bytes = Vec::with_capacity(640);
        serde_json::to_writer(&mut bytes, value)?;
        bytes.push(b'\n');
        Ok(Record { seq, bytes })
    }

    pub fn join(records: &[Record]) -> Vec<u8> {
        let parts: Vec<&[u8]> = records.iter().map(|record| &*record.bytes).collect();
        parts.concat()
    }
}

/// The answer to a batch that was taken.
#[derive(Default)]
pub struct Accepted {
    /// How many of its records were rejected all the same. The sink does not say which.
    pub rejected: u64,
}

/// The methods about state and time are as those of a [`Consumer`](super::Consumer).
pub trait Sink {
    /// Turns the next events into records. It may hold some back.
    fn encode(&mut self, step: Step, outlet: &mut Outlet) -> Result<Vec<Record>>;

    /// Sends one batch, once.
    fn send(&self, records: &[Record]) -> Result<Accepted, Failure>;

    /// The body that `send` would send, as lines of JSON.
    fn preview(&self, records: &[Record]) -> Result<Vec<u8>> {
        Ok(Record::join(records))
    }

    fn save_state(&self) -> Option<Vec<u8>> {
        None
    }

    fn restore_state(&mut self, _state: &[u8], _reader: &mut EventReader) -> Result<()> {
        Ok(())
    }

    fn wake_in(&self) -> Option<Duration> {
        None
    }
}
