//! Encodes events and compresses their text: the part of storing that needs no lock.

use std::sync::Arc;

use anyhow::Result;
use zstd::bulk::Compressor;
use zstd::zstd_safe::{CParameter, ParamSwitch};

use crate::event::{
    Batch, Context, Correction, DedupScope, Id, Kind, LateCount, NewEvent, Opening, TextRange, Time,
};
use crate::model::{Fact, Record};
use crate::privacy::Rules;
use crate::store::checkpoint::Checkpoint;

/// It lets a reader notice text that a disk has damaged.
const CHECKSUM: CParameter = CParameter::ChecksumFlag(true);
/// About what a row holds on the heap: its fact, and its share of a context.
const ROW_HEAP_BYTES: usize = 200;
/// From this much text on, compression is a third of the work of a backfill.
const LARGE_TEXT: usize = 256 << 10;

/// A batch that is ready to be committed.
pub struct Packed {
    pub(in crate::store) rows: Rows,
    pub(in crate::store) text: PackedText,
    pub(in crate::store) late_counts: Vec<LateCount>,
    pub(in crate::store) openings: Vec<Opening>,
    pub(in crate::store) corrections: Vec<Correction>,
    pub(in crate::store) checkpoints: Vec<Checkpoint>,
    pub(in crate::store) masked_by: u64,
}

impl Packed {
    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        let checkpoints: usize = self.checkpoints.iter().map(Checkpoint::size).sum();
        let row_size = size_of::<Row>() + ROW_HEAP_BYTES;
        let rows = 2 * self.rows.bodies.len() + self.rows.rows.len() * row_size;
        self.text.bytes.len() + rows + checkpoints
    }
}

/// Compressed text, and its size before.
#[derive(Default)]
pub struct PackedText {
    pub bytes: Vec<u8>,
    pub size: usize,
}

/// Events with encoded bodies, and beside each what the writer needs to know of it.
#[derive(Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    pub bodies: Vec<u8>,
}

pub struct Row {
    /// 0 until it is committed.
    pub seq: u64,
    pub id: Id,
    pub time: Time,
    pub context: Arc<Context>,
    pub kind: Kind,
    pub scope: DedupScope,
    /// Its place in [`Rows::bodies`].
    pub body: TextRange,
    pub text: TextRange,
    pub has_text: bool,
    pub fact: Fact,
}

impl Row {
    pub fn encode(mut event: NewEvent, bodies: &mut Vec<u8>) -> Row {
        let start = bodies.len();
        minicbor::encode(&event.body, &mut *bodies).expect("writing to memory cannot fail");
        Row {
            seq: 0,
            id: event.id,
            time: event.time,
            context: event.context,
            kind: event.body.kind(),
            scope: event.scope,
            body: TextRange::since(start, bodies),
            text: event.text,
            has_text: event.text != TextRange::default() || event.body.brief_mut().is_some(),
            fact: event.body.into(),
        }
    }

    pub fn record(&self) -> Record<'_> {
        Record {
            seq: self.seq,
            time: self.time,
            context: &self.context,
            fact: &self.fact,
        }
    }
}

impl Rows {
    pub fn push(&mut self, event: NewEvent) -> &mut Row {
        self.rows.push_mut(Row::encode(event, &mut self.bodies))
    }
}

pub struct Packer {
    rows: Rows,
    masked_by: u64,
    /// For large text. It is made when it is first needed.
    quick: Option<Compressor<'static>>,
}

impl Packer {
    /// For events that were masked by these rules.
    pub fn new(rules: &Rules) -> Packer {
        Packer {
            rows: Rows::default(),
            masked_by: rules.mask_revision,
            quick: None,
        }
    }

    /// Takes all but the latest `left` events. That is quickest while they are still in the
    /// processor's cache.
    pub fn encode(&mut self, batch: &mut Batch, left: usize) {
        let count = batch.events.len().saturating_sub(left);
        for event in batch.events.drain(..count) {
            self.rows.push(event);
        }
    }

    /// How many events it has taken since the last `pack`.
    pub fn count(&self) -> usize {
        self.rows.rows.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.rows.rows.truncate(count);
    }

    /// Empties `batch`, and leaves it its buffers to use again.
    pub fn pack(&mut self, batch: &mut Batch, checkpoints: Vec<Checkpoint>) -> Result<Packed> {
        self.encode(batch, 0);
        let next = Rows {
            rows: Vec::with_capacity(self.rows.rows.len()),
            bodies: Vec::with_capacity(self.rows.bodies.len()),
        };
        let mut text = if batch.text.len() < LARGE_TEXT {
            compress(&batch.text)?
        } else {
            PackedText {
                bytes: self.quick()?.compress(&batch.text)?,
                size: batch.text.len(),
            }
        };
        text.bytes.shrink_to_fit();
        batch.text.clear();
        Ok(Packed {
            rows: std::mem::replace(&mut self.rows, next),
            text,
            late_counts: std::mem::take(&mut batch.late_counts),
            openings: std::mem::take(&mut batch.openings),
            corrections: std::mem::take(&mut batch.corrections),
            checkpoints,
            masked_by: self.masked_by,
        })
    }

    /// It looks for few repeats, but far back, and leaves the rest to the much faster entropy coder.
    fn quick(&mut self) -> Result<&mut Compressor<'static>> {
        if let Some(compressor) = self.quick.take() {
            return Ok(self.quick.insert(compressor));
        }
        let compressor = self.quick.insert(Compressor::new(-48)?);
        for parameter in [
            CParameter::LiteralCompressionMode(ParamSwitch::Enable),
            CHECKSUM,
            CParameter::WindowLog(22),
            CParameter::HashLog(15),
            CParameter::MinMatch(7),
        ] {
            compressor.set_parameter(parameter)?;
        }
        Ok(compressor)
    }
}

pub fn compress(text: &[u8]) -> Result<PackedText> {
    if text.is_empty() {
        return Ok(PackedText::default());
    }
    let mut compressor = Compressor::new(1)?;
    compressor.set_parameter(CHECKSUM)?;
    Ok(PackedText {
        bytes: compressor.compress(text)?,
        size: text.len(),
    })
}
