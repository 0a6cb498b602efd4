//! The stored form of a run of events: a lane for each kind, their contexts, and their text.
//!
//! A report reads only the lanes that it needs, and text only if it shows some.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use foldhash::HashMap;
use minicbor::{Decoder, Encoder};
use rusqlite::{Connection, params};

use super::Selection;
use super::pack::{PackedText, Rows};
use crate::event::{Body, Context, Event, Id, Kind, TextRange, Time};
use crate::json;

const LANES: u64 = 32;
const CONTEXT_LANE: u64 = 30;
const TEXT_LANE: u64 = 31;
/// Text of this size and more goes to a file of its own.
pub(super) const FILE_TEXT_SIZE: usize = 1 << 20;

pub(super) struct Header {
    pub last_seq: u64,
    pub text_size: usize,
    pub text_file: Option<String>,
}

enum Compressed {
    None,
    Inline(Vec<u8>),
    File(PathBuf),
}

/// A block, read but not decoded. It can be sent to another thread for that.
pub struct Block {
    last_seq: u64,
    pub(super) selection: Arc<Selection>,
    /// Blocks that a reader has seen may since have been merged into this one.
    pub(super) after_seq: u64,
    pub(super) contexts: Vec<u8>,
    lanes: Vec<(u64, Vec<u8>)>,
    text: Compressed,
    text_size: usize,
}

impl Block {
    pub(super) fn load(
        db: &Connection,
        text_folder: &Path,
        header: Header,
        selection: Arc<Selection>,
        after_seq: u64,
    ) -> Result<Block> {
        let Header {
            last_seq,
            text_size,
            text_file,
        } = header;
        let kinds = if selection.kinds.is_empty() {
            Kind::all()
        } else {
            &selection.kinds
        };
        let wanted = kinds.iter().fold(
            1 << CONTEXT_LANE | u64::from(selection.text) << TEXT_LANE,
            |bits, &kind| bits | 1 << kind as u64,
        );
        let text = text_file
            .filter(|_| selection.text)
            .map_or(Compressed::None, |name| {
                Compressed::File(text_folder.join(name))
            });
        let mut block = Block {
            last_seq,
            selection,
            after_seq,
            contexts: Vec::new(),
            lanes: Vec::new(),
            text,
            text_size,
        };
        let mut select = db.prepare_cached(
            "SELECT id - ?1, data FROM lanes WHERE id BETWEEN ?1 AND ?1 + 31 AND ?2 >> (id - ?1) & 1",
        )?;
        let mut rows = select.query([last_seq * LANES, wanted])?;
        while let Some(row) = rows.next()? {
            match (row.get(0)?, row.get(1)?) {
                (CONTEXT_LANE, data) => block.contexts = data,
                (TEXT_LANE, data) => block.text = Compressed::Inline(data),
                lane => block.lanes.push(lane),
            }
        }
        Ok(block)
    }

    pub fn last_seq(&self) -> u64 {
        self.last_seq
    }

    pub(super) fn lane(&self, kind: Kind) -> &[u8] {
        self.lanes
            .iter()
            .find(|(lane, _)| *lane == kind as u64)
            .map_or(&[], |(_, data)| data)
    }

    /// Calls `each` with the selected events and the place of their text, kind by kind.
    pub fn for_each(&self, mut each: impl FnMut(Event, TextRange)) -> Result<()> {
        let selection = &self.selection;
        let contexts: Vec<Context> = minicbor::decode(&self.contexts)?;
        let wanted = |context: &Context| {
            selection
                .sessions
                .as_ref()
                .is_none_or(|names| names.contains(&context.session_id))
        };
        let contexts: Vec<_> = contexts
            .into_iter()
            .map(|context| wanted(&context).then(|| Arc::new(context)))
            .collect();
        for (_, lane) in &self.lanes {
            let mut decoder = Decoder::new(lane);
            while decoder.position() < lane.len() {
                let seq = self.last_seq.saturating_sub(decoder.u64()?);
                let context = contexts
                    .get(decoder.u32()? as usize)
                    .context("an event has no context")?;
                let (time, id, span, body): (Time, Id, TextRange, Body) = (
                    decoder.decode()?,
                    decoder.decode()?,
                    decoder.decode()?,
                    decoder.decode()?,
                );
                if let Some(context) = context
                    .as_ref()
                    .filter(|_| seq > self.after_seq && selection.covers(time))
                {
                    each(
                        Event {
                            id,
                            seq,
                            time,
                            context: context.clone(),
                            body,
                        },
                        span,
                    );
                }
            }
        }
        Ok(())
    }

    /// The text of all its events, each as a JSON value; empty unless the selection asked for text.
    pub fn text(&self) -> Result<Vec<u8>> {
        match &self.text {
            Compressed::None => Ok(Vec::new()),
            Compressed::Inline(bytes) => Ok(zstd::bulk::decompress(bytes, self.text_size)?),
            Compressed::File(path) => fs::read(path)
                .and_then(|bytes| zstd::bulk::decompress(&bytes, self.text_size))
                .with_context(|| {
                    format!(
                        "cannot read stored text in {}. Restore the file from a backup",
                        path.display()
                    )
                }),
        }
    }

    /// The selected events in `seq` order, each with the place of its text.
    pub fn entries(&self) -> Result<Vec<(Event, TextRange)>> {
        let mut entries = Vec::new();
        self.for_each(|event, span| entries.push((event, span)))?;
        entries.sort_by_cached_key(|(event, _)| event.seq);
        Ok(entries)
    }

    /// The selected events in `seq` order, with their text if the selection asked for it.
    pub fn events(&self) -> Result<Vec<Event>> {
        let entries = self.entries()?;
        let text = if entries.iter().any(|(_, span)| span.length > 0) {
            self.text()?
        } else {
            Vec::new()
        };
        let with_text = |(mut event, span): (Event, TextRange)| {
            if let Some(value) = json::parse(span.of(&text)) {
                event.body.set_text(value);
            }
            event
        };
        Ok(entries.into_iter().map(with_text).collect())
    }
}

/// Writes a block. Returns the file that holds its text, if any, which must be synced before the commit.
pub(super) fn insert(
    db: &Connection,
    text_folder: &Path,
    last_seq: u64,
    rows: &Rows,
    text: &PackedText,
) -> Result<Option<fs::File>> {
    let mut lanes = vec![Encoder::new(Vec::new()); Kind::all().len()];
    let mut contexts: Vec<&Context> = Vec::new();
    let mut places: HashMap<&Context, u32> = HashMap::default();
    let mut latest = (std::ptr::null(), 0);
    let (mut min_time, mut max_time, mut text_time) = (i64::MAX, i64::MIN, None::<i64>);
    for row in &rows.rows {
        if latest.0 != Arc::as_ptr(&row.context) {
            let place = places.entry(&row.context).or_insert_with(|| {
                contexts.push(&row.context);
                contexts.len() as u32 - 1
            });
            latest = (Arc::as_ptr(&row.context), *place);
        }
        let lane = &mut lanes[row.kind as usize];
        lane.u64(last_seq - row.seq)?
            .u32(latest.1)?
            .encode(row.time)?
            .encode(row.id)?
            .encode(row.text)?;
        lane.writer_mut()
            .extend_from_slice(row.body.of(&rows.bodies));
        (min_time, max_time) = (min_time.min(row.time.0), max_time.max(row.time.0));
        if row.has_text {
            text_time = Some(text_time.map_or(row.time.0, |time| time.min(row.time.0)));
        }
    }
    let mut insert_lane = db.prepare_cached("INSERT INTO lanes VALUES (?, ?)")?;
    for (lane, encoder) in lanes
        .iter()
        .enumerate()
        .filter(|(_, encoder)| !encoder.writer().is_empty())
    {
        insert_lane.execute(params![last_seq * LANES + lane as u64, encoder.writer()])?;
    }
    insert_lane.execute(params![
        last_seq * LANES + CONTEXT_LANE,
        minicbor::to_vec(&contexts)?
    ])?;
    let (mut text_file, mut file) = (None, None);
    if text.size >= FILE_TEXT_SIZE {
        // A rewritten block must not overwrite its old file before the commit.
        let name = text_file.insert(format!("{last_seq}-{:08x}.zst", fastrand::u32(..)));
        file = Some(write_file(text_folder, name, &text.bytes)?);
    } else if text.size > 0 {
        insert_lane.execute(params![last_seq * LANES + TEXT_LANE, text.bytes])?;
    }
    let mut insert_block = db.prepare_cached("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?)")?;
    insert_block.execute(params![
        last_seq,
        min_time,
        max_time,
        text_time,
        rows.rows.len(),
        text.size,
        text_file
    ])?;
    Ok(file)
}

fn write_file(folder: &Path, name: &str, bytes: &[u8]) -> std::io::Result<fs::File> {
    crate::os::private_dir(folder)?;
    let path = folder.join(name);
    let mut file = crate::os::private_file().create_new(true).open(&path)?;
    std::io::Write::write_all(&mut file, bytes).inspect_err(|_| drop(fs::remove_file(&path)))?;
    Ok(file)
}

pub(super) fn delete(db: &Connection, last_seq: u64) -> Result<()> {
    db.prepare_cached("DELETE FROM lanes WHERE id BETWEEN ?1 AND ?1 + 31")?
        .execute([last_seq * LANES])?;
    db.prepare_cached("DELETE FROM blocks WHERE last_seq = ?")?
        .execute([last_seq])?;
    Ok(())
}
