//! Encodes events and compresses their text: the part of storing that needs no lock.

use std::sync::Arc;

use anyhow::Result;
use zstd::bulk::Compressor;
use zstd::zstd_safe::{CParameter, ParamSwitch};

use super::Checkpoint;
use crate::event::{
    Batch, Body, Context, DedupScope, Id, Kind, LateCount, NewEvent, TextRange, Time,
};

/// It lets `argos doctor` find text that a disk has damaged.
const CHECKSUM: CParameter = CParameter::ChecksumFlag(true);

/// A batch that is ready to be committed.
pub struct Packed {
    pub(super) rows: Rows,
    pub(super) late_counts: Vec<LateCount>,
    pub(super) text: PackedText,
    pub(super) checkpoints: Vec<Checkpoint>,
}

impl Packed {
    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        let states = self
            .checkpoints
            .iter()
            .flat_map(|checkpoint| &checkpoint.state)
            .map(String::len)
            .sum::<usize>();
        self.text.bytes.len()
            + self.rows.bodies.len()
            + size_of_val(&*self.rows.rows)
            + size_of_val(&*self.checkpoints)
            + states
    }
}

/// Compressed text, and its size before.
#[derive(Default)]
pub(super) struct PackedText {
    pub bytes: Vec<u8>,
    pub size: usize,
}

/// Events with encoded bodies, and beside each what the writer needs to know of it.
#[derive(Default)]
pub(super) struct Rows {
    pub rows: Vec<Row>,
    pub bodies: Vec<u8>,
}

pub(super) struct Row {
    pub seq: u64,
    pub id: Id,
    pub time: Time,
    pub context: Arc<Context>,
    pub kind: Kind,
    pub seen: DedupScope,
    pub body: TextRange,
    pub text: TextRange,
    /// A request's output, reasoning and searches, which can still grow.
    pub counts: [u64; 3],
    /// False for a call inside a script and for a request's later difference.
    pub stands_alone: bool,
    pub has_text: bool,
}

impl Row {
    pub fn encode(draft: NewEvent, bodies: &mut Vec<u8>) -> Row {
        let NewEvent {
            id,
            time,
            context,
            body,
            text,
            seen,
        } = draft;
        let start = bodies.len();
        minicbor::encode(&body, &mut *bodies).expect("writing to memory cannot fail");
        let (counts, stands_alone) = match &body {
            Body::Usage(usage) => (
                [usage.output, usage.reasoning, usage.web_searches],
                usage.earlier.is_none(),
            ),
            Body::ToolCall(call) => ([0; 3], !call.nested),
            _ => ([0; 3], true),
        };
        let (kind, has_text) = (body.kind(), has_text(&body, text));
        Row {
            seq: 0,
            id,
            time,
            context,
            kind,
            seen,
            body: TextRange::since(start, bodies),
            text,
            counts,
            stands_alone,
            has_text,
        }
    }
}

pub(super) fn has_text(body: &Body, text: TextRange) -> bool {
    text.length > 0 || matches!(body, Body::Session(session) if session.title.is_some())
}

impl Rows {
    pub fn push(&mut self, draft: NewEvent) -> &mut Row {
        self.rows.push_mut(Row::encode(draft, &mut self.bodies))
    }
}

#[derive(Default)]
pub struct Packer {
    rows: Rows,
    /// For large batches, where compression is a third of the work of a backfill.
    quick: Option<Compressor<'static>>,
}

impl Packer {
    /// Takes all but the latest drafts. That is quickest while they are still in the processor's cache.
    pub fn encode(&mut self, batch: &mut Batch, left: usize) {
        let count = batch.events.len().saturating_sub(left);
        batch
            .events
            .drain(..count)
            .for_each(|draft| _ = self.rows.push(draft));
    }

    /// How many drafts it has taken since the last `pack`.
    pub fn count(&self) -> usize {
        self.rows.rows.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.rows.rows.truncate(count);
    }

    /// Empties `batch`, and leaves it its buffers to use again.
    pub fn pack(&mut self, batch: &mut Batch, checkpoints: Vec<Checkpoint>) -> Result<Packed> {
        self.encode(batch, 0);
        let Rows { rows, bodies } = &self.rows;
        let next = Rows {
            rows: Vec::with_capacity(rows.len()),
            bodies: Vec::with_capacity(bodies.len()),
        };
        let rows = std::mem::replace(&mut self.rows, next);
        let mut text = match batch.text.len() < 256 << 10 {
            true => compress(&batch.text)?,
            false => PackedText {
                bytes: self.quick()?.compress(&batch.text)?,
                size: batch.text.len(),
            },
        };
        text.bytes.shrink_to_fit();
        batch.text.clear();
        Ok(Packed {
            rows,
            late_counts: std::mem::take(&mut batch.late_counts),
            text,
            checkpoints,
        })
    }

    /// It looks for few repeats, but far back, and leaves the rest to the much faster entropy coder.
    fn quick(&mut self) -> Result<&mut Compressor<'static>> {
        if let Some(compressor) = self.quick.take() {
            return Ok(self.quick.insert(compressor));
        }
        let compressor = self.quick.insert(Compressor::new(-48)?);
        let literals = CParameter::LiteralCompressionMode(ParamSwitch::Enable);
        for parameter in [
            literals,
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

pub(super) fn compress(text: &[u8]) -> Result<PackedText> {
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
