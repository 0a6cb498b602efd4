//! Writes and deletes segments.

use std::sync::Arc;

use anyhow::Result;
use minicbor::Encoder;
use rusqlite::{Connection, params};

use super::header::Header;
use super::lanes::{self, ContextLane, EventHead};
use super::pack::{PackedText, Rows};
use super::text_files::TextFiles;
use crate::event::{Kind, Time};
use crate::store::checksum::sealed;

/// Where a segment's compressed text is to stand.
pub enum StoredText {
    Inline(PackedText),
    File { name: String, size: usize },
}

impl StoredText {
    /// Text of this size and more goes to a file of its own.
    pub const FILE_SIZE: usize = 1 << 20;

    pub fn new(text: PackedText, last_seq: u64, files: &mut TextFiles) -> Result<StoredText> {
        if text.size < StoredText::FILE_SIZE {
            return Ok(StoredText::Inline(text));
        }
        Ok(StoredText::File {
            name: files.write(last_seq, &text.bytes)?,
            size: text.size,
        })
    }
}

/// Writes a segment. Of `header` it takes the `seq`s, `masked_by` and `has_losses`.
pub fn insert(db: &Connection, header: &Header, rows: &Rows, text: StoredText) -> Result<()> {
    let mut encoders = vec![Encoder::new(Vec::new()); Kind::all().len()];
    let mut contexts = ContextLane::default();
    let mut kinds = 0u64;
    for run in rows
        .rows
        .chunk_by(|a, b| Arc::ptr_eq(&a.context, &b.context))
    {
        let context = contexts.index_of(&run[0].context);
        for row in run {
            let encoder = &mut encoders[row.kind as usize];
            encoder.encode(EventHead {
                seq_distance: header.last_seq - row.seq,
                context,
                time: row.time,
                id: row.id,
                text: row.text,
                scope: row.scope,
            })?;
            encoder
                .writer_mut()
                .extend_from_slice(row.body.of(&rows.bodies));
            kinds |= 1 << row.kind as u64;
        }
    }

    let mut insert_lane =
        db.prepare_cached("INSERT INTO segment_lanes (segment, lane, data) VALUES (?, ?, ?)")?;
    let mut add_lane = |lane: i64, bytes: Vec<u8>| {
        let data = sealed(bytes, [header.last_seq as i64, lane]);
        insert_lane.execute(params![header.last_seq, lane, data])
    };
    add_lane(lanes::CONTEXTS, minicbor::to_vec(&contexts)?)?;
    for (lane, encoder) in (0..).zip(encoders) {
        if !encoder.writer().is_empty() {
            add_lane(lane, encoder.into_writer())?;
        }
    }
    let (text_size, text_file) = match text {
        StoredText::File { name, size } => (size, Some(name)),
        StoredText::Inline(PackedText { size: 0, .. }) => (0, None),
        StoredText::Inline(PackedText { bytes, size }) => {
            add_lane(lanes::TEXT, bytes)?;
            (size, None)
        }
    };

    let times = rows.rows.iter().map(|row| row.time);
    let text_times = rows
        .rows
        .iter()
        .filter(|row| row.has_text)
        .map(|row| row.time.0);
    let mut insert_segment = db.prepare_cached(
        "INSERT INTO segments (last_seq, first_seq, min_time, max_time, text_time, events, kinds,
                               text_size, text_file, masked_by, has_losses)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    insert_segment.execute(params![
        header.last_seq,
        header.first_seq,
        times.clone().min().unwrap_or(Time::MAX).0,
        times.max().unwrap_or(Time::MIN).0,
        text_times.min(),
        rows.rows.len(),
        kinds,
        text_size,
        text_file,
        header.masked_by as i64,
        header.has_losses,
    ])?;
    Ok(())
}

/// Deletes a segment's rows. Its text file is deleted once that is committed.
pub fn delete(db: &Connection, header: &Header) -> Result<()> {
    db.prepare_cached("DELETE FROM segment_lanes WHERE segment = ?")?
        .execute([header.last_seq])?;
    db.prepare_cached("DELETE FROM segments WHERE last_seq = ?")?
        .execute([header.last_seq])?;
    if let Some(name) = &header.text_file {
        db.execute("INSERT INTO retired_files (name) VALUES (?)", [name])?;
    }
    Ok(())
}
