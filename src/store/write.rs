//! Commits events together with the offsets that they were read up to.

use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::{Transaction, params};

use super::block::{self, PackedText};
use super::forget::Forgotten;
use super::repeats::{self, SeenIds};
use super::{Checkpoint, Store, sources};
use crate::event::{Batch, Body, Draft, Event, LateCount, Seen, Span};

/// Of zstd's levels, the one whose speed keeps up with parsing.
const COMPRESSION_LEVEL: i32 = -1;

/// A batch whose text is compressed, which is the part of storing that needs no lock.
pub struct Packed {
    drafts: Vec<Draft>,
    late_counts: Vec<LateCount>,
    text: PackedText,
    checkpoints: Vec<Checkpoint>,
}

#[derive(Default)]
pub struct Packer {
    compressor: Option<zstd::bulk::Compressor<'static>>,
}

impl Packer {
    /// Empties `batch`, and leaves it its text buffer to use again.
    pub fn pack(&mut self, batch: &mut Batch, checkpoints: Vec<Checkpoint>) -> Result<Packed> {
        let text = self.compress(&batch.text)?;
        batch.text.clear();
        let fresh = Vec::with_capacity(batch.drafts.len());
        Ok(Packed {
            drafts: std::mem::replace(&mut batch.drafts, fresh),
            late_counts: std::mem::take(&mut batch.late_counts),
            text,
            checkpoints,
        })
    }

    pub(super) fn compress(&mut self, text: &[u8]) -> Result<PackedText> {
        if text.is_empty() {
            return Ok(PackedText::default());
        }
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            None => self.compressor.insert(zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?),
        };
        Ok(PackedText { bytes: compressor.compress(text)?, size: text.len() })
    }
}

/// How much was new.
#[derive(Clone, Copy, Debug, Default)]
pub struct Added {
    pub events: u64,
    pub prompts: u64,
    pub requests: u64,
    pub tool_calls: u64,
}

impl Added {
    fn count(&mut self, body: &Body) {
        self.events += 1;
        match body {
            Body::Prompt(_) => self.prompts += 1,
            Body::Usage(usage) if usage.earlier.is_none() => self.requests += 1,
            Body::ToolCall(call) if !call.nested => self.tool_calls += 1,
            _ => {}
        }
    }
}

/// A write transaction. Dropping it undoes it.
pub(super) struct Writing<'a> {
    pub db: Transaction<'a>,
    pub text_folder: PathBuf,
    /// Text files that must be on the disk before the rows that name them.
    pub files: Vec<File>,
    seen: &'a mut SeenIds,
    head: u64,
    revision: u64,
}

impl Store {
    /// Stores the batches in one transaction, without their repeats.
    pub fn commit(&mut self, batches: impl IntoIterator<Item = Packed>, added: &mut Added) -> Result<()> {
        let result = self.begin().and_then(|mut writing| {
            let (forgotten, mut counted) = (Forgotten::load(&writing.db)?, *added);
            for packed in batches {
                writing.add(packed, &forgotten, &mut counted)?;
            }
            writing.commit().map(|()| *added = counted)
        });
        result.map_err(|error| self.explain(error))
    }

    pub(super) fn begin(&mut self) -> Result<Writing<'_>> {
        let text_folder = self.text_folder();
        let db = self.db.transaction()?;
        let (head, revision) = db
            .prepare_cached("SELECT head, revision FROM meta")?
            .query_row([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        if self.seen.revision.take() != Some(revision) {
            self.seen = SeenIds::default();
        }
        Ok(Writing { db, text_folder, files: Vec::new(), seen: &mut self.seen, head, revision })
    }
}

impl Writing<'_> {
    fn add(&mut self, packed: Packed, forgotten: &Forgotten, added: &mut Added) -> Result<()> {
        let Packed { mut drafts, late_counts, mut text, checkpoints } = packed;
        checkpoints.iter().try_for_each(|checkpoint| sources::save(&self.db, checkpoint))?;
        for half in late_counts {
            drafts.extend(repeats::meet(&self.db, half)?);
        }
        forgotten.remove_from(&mut drafts);
        let sessions = self.seen.admit(&self.db, &mut drafts)?;
        if drafts.is_empty() {
            return Ok(());
        }
        // The text of a repeat must not stay behind, where `forget` could not find it.
        if drafts.iter().map(|draft| draft.text.length as usize).sum::<usize>() != text.size {
            let (all, mut kept) = (zstd::bulk::decompress(&text.bytes, text.size)?, Vec::new());
            drafts.iter_mut().for_each(|draft| draft.text = draft.text.copy(&all, &mut kept));
            text = Packer::default().compress(&kept)?;
        }
        let first_seq = self.head + 1;
        self.head += drafts.len() as u64;
        self.link(&drafts, &sessions)?;
        let number =
            |(Draft { id, time, context, body, text, .. }, seq)| (Event { id, seq, time, context, body }, text);
        let entries: Vec<(Event, Span)> = drafts.into_iter().zip(first_seq..).map(number).collect();
        entries.iter().for_each(|(event, _)| added.count(&event.body));
        self.files.extend(block::insert(&self.db, &self.text_folder, self.head, &entries, &text)?);
        Ok(())
    }

    /// Notes that the new block holds these sessions and these ids.
    fn link(&self, drafts: &[Draft], sessions: &[i64]) -> Result<()> {
        let mut links: HashMap<i64, (i64, Vec<u8>)> = HashMap::default();
        for (draft, session) in drafts.iter().zip(sessions) {
            let (last_time, ids) = links.entry(*session).or_default();
            if draft.seen != Seen::InStoredSession {
                *last_time = draft.time.0.max(*last_time);
            }
            if draft.seen != Seen::Anywhere {
                ids.extend_from_slice(&draft.id.short().to_le_bytes());
            }
        }
        for (session, (last_time, ids)) in links {
            self.db
                .prepare_cached("INSERT INTO session_blocks VALUES (?, ?, ?)")?
                .execute(params![session, self.head, ids])?;
            self.db
                .prepare_cached("UPDATE sessions SET last_time = ?2 WHERE id = ?1 AND last_time < ?2")?
                .execute([session, last_time])?;
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        if !self.files.is_empty() {
            self.files.iter().try_for_each(File::sync_data)?;
            crate::platform::sync_dir(&self.text_folder)?;
        }
        self.db.prepare_cached("UPDATE meta SET head = ?, revision = ?")?.execute([self.head, self.revision + 1])?;
        self.db.commit()?;
        self.seen.revision = Some(self.revision + 1);
        Ok(())
    }
}
