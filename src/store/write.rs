//! Commits events together with the offsets that they were read up to.

use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::{Transaction, params};

use super::forget::Forgotten;
use super::pack::{self, Packed, Row};
use super::repeats::SeenIds;
use super::{Store, block, late_counts, sources};
use crate::event::{DedupScope, Kind, LateCount};

/// How much was new.
#[derive(Clone, Copy, Debug, Default)]
pub struct Added {
    pub events: u64,
    pub prompts: u64,
    pub requests: u64,
    pub tool_calls: u64,
}

impl Added {
    fn count(&mut self, row: &Row) {
        self.events += 1;
        match row.kind {
            Kind::Prompt => self.prompts += 1,
            Kind::Usage if row.stands_alone => self.requests += 1,
            Kind::ToolCall if row.stands_alone => self.tool_calls += 1,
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
    pub fn commit(
        &mut self,
        batches: impl IntoIterator<Item = Packed>,
        added: &mut Added,
    ) -> Result<()> {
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
        Ok(Writing {
            db,
            text_folder,
            files: Vec::new(),
            seen: &mut self.seen,
            head,
            revision,
        })
    }
}

impl Writing<'_> {
    fn add(&mut self, packed: Packed, forgotten: &Forgotten, added: &mut Added) -> Result<()> {
        let Packed {
            mut rows,
            late_counts,
            mut text,
            checkpoints,
        } = packed;
        checkpoints
            .iter()
            .try_for_each(|checkpoint| sources::save(&self.db, checkpoint))?;
        let is_forgotten = |half: &LateCount| matches!(half, LateCount::Request { draft, .. } if forgotten.covers(&draft.context, draft.time));
        for half in late_counts.into_iter().filter(|half| !is_forgotten(half)) {
            late_counts::meet(&self.db, half)?.map(|draft| rows.push(draft));
        }
        // The ids of what is forgotten are kept too, or a fork's copy would bring it back.
        let sessions = self.seen.admit(&self.db, &mut rows)?;
        let links = links(&rows.rows, &sessions, forgotten);
        rows.rows
            .retain(|row| !forgotten.covers(&row.context, row.time));
        self.link(links, self.head + rows.rows.len() as u64)?;
        if rows.rows.is_empty() {
            return Ok(());
        }
        // The text of a repeat must not stay behind, where `forget` could not find it.
        if rows
            .rows
            .iter()
            .map(|row| row.text.length as usize)
            .sum::<usize>()
            != text.size
        {
            let (all, mut kept) = (zstd::bulk::decompress(&text.bytes, text.size)?, Vec::new());
            rows.rows
                .iter_mut()
                .for_each(|row| row.text = row.text.copy(&all, &mut kept));
            text = pack::compress(&kept)?;
        }
        for row in &mut rows.rows {
            self.head += 1;
            row.seq = self.head;
            added.count(row);
        }
        self.files.extend(block::insert(
            &self.db,
            &self.text_folder,
            self.head,
            &rows,
            &text,
        )?);
        Ok(())
    }

    /// Notes that the new block holds these sessions and these ids.
    fn link(&self, links: Links, last_seq: u64) -> Result<()> {
        for (session, (last_time, ids)) in links {
            self.db
                .prepare_cached("INSERT INTO session_blocks VALUES (?, ?, ?)")?
                .execute(params![session, last_seq, ids])?;
            self.db
                .prepare_cached(
                    "UPDATE sessions SET last_time = ?2 WHERE id = ?1 AND last_time < ?2",
                )?
                .execute([session, last_time])?;
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        if !self.files.is_empty() {
            self.files.iter().try_for_each(File::sync_data)?;
            crate::os::sync_dir(&self.text_folder)?;
        }
        self.db
            .prepare_cached("UPDATE meta SET head = ?, revision = ?")?
            .execute([self.head, self.revision + 1])?;
        self.db.commit()?;
        self.seen.revision = Some(self.revision + 1);
        Ok(())
    }
}

/// For each session, the time of its latest event and its new ids.
type Links = HashMap<i64, (i64, Vec<u8>)>;

fn links(rows: &[Row], sessions: &[i64], forgotten: &Forgotten) -> Links {
    let mut links = Links::default();
    for (row, session) in rows.iter().zip(sessions) {
        let (last_time, ids) = links.entry(*session).or_default();
        if row.seen != DedupScope::KnownSessionOnly && !forgotten.covers(&row.context, row.time) {
            *last_time = row.time.0.max(*last_time);
        }
        if row.seen != DedupScope::Global {
            ids.extend_from_slice(&row.id.short().to_le_bytes());
        }
    }
    links
}
