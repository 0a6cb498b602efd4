//! Replaces blocks: to merge the small ones that a live session leaves, and to take things out.

use std::collections::HashSet;
use std::fs;
use std::sync::Arc;

use anyhow::Result;
use rusqlite::{Connection, params};

use super::block::{self, Block, FILE_TEXT_SIZE, Header};
use super::pack::{self, Rows};
use super::write::Writing;
use super::{Selection, Store};
use crate::event::{DedupScope, Event, NewEvent, TextRange};

/// A block weighs its text and this much for each event.
const EVENT_WEIGHT: usize = 400;
const SMALL_WEIGHT: usize = 128 << 10;
const MERGE_COUNT: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Keep,
    DropText,
    Drop,
}

impl Store {
    /// Merges the small blocks at the end, once there are enough to slow a report down.
    pub fn merge_small_blocks(&mut self) -> Result<()> {
        if mergeable(&self.db)?.is_empty() {
            return Ok(());
        }
        let result = self.begin().and_then(|mut writing| {
            let run = mergeable(&writing.db)?;
            let sessions = writing.rewrite(&run, |_| Verdict::Keep)?;
            if let (Some(&first), Some(&last)) = (run.first(), run.last()) {
                sessions
                    .iter()
                    .try_for_each(|session| writing.merge_links(session, first, last))?;
            }
            writing.commit()
        });
        result.map_err(|error| self.explain(error))
    }

    /// Deletes text files that no block names: those of rewritten blocks, and of commits that never came.
    pub fn remove_unused_text(&mut self) -> Result<()> {
        let folder = self.text_folder();
        let unused = |db: &Connection| -> Result<Vec<_>> {
            let mut select =
                db.prepare_cached("SELECT text_file FROM blocks WHERE text_file IS NOT NULL")?;
            let used: HashSet<String> = select
                .query_map([], |row| row.get(0))?
                .collect::<Result<_, _>>()?;
            let files = fs::read_dir(&folder).into_iter().flatten().flatten();
            Ok(files
                .filter(|file| {
                    file.file_name()
                        .to_str()
                        .is_some_and(|name| name.ends_with(".zst") && !used.contains(name))
                })
                .collect())
        };
        if unused(&self.db)?.is_empty() {
            return Ok(());
        }
        // A power cut must not bring back a row whose file is gone.
        let is_durable: bool = self
            .db
            .query_row("PRAGMA wal_checkpoint(FULL)", [], |row| {
                row.get(0).map(|busy: bool| !busy)
            })?;
        // Under the write lock, no other process is between writing a file and committing its row.
        let alone = self.db.transaction()?;
        Ok(unused(&alone)?
            .iter()
            .filter(|_| is_durable)
            .try_for_each(|file| fs::remove_file(file.path()))?)
    }
}

/// The trailing small blocks in `seq` order, with the one before them if that still has room.
fn mergeable(db: &Connection) -> Result<Vec<u64>> {
    let mut select = db.prepare_cached(
        "SELECT last_seq, text_size + events * ? FROM blocks ORDER BY last_seq DESC LIMIT 64",
    )?;
    let latest: Vec<(u64, usize)> = select
        .query_map([EVENT_WEIGHT], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    let small = latest
        .iter()
        .take_while(|(_, weight)| *weight < SMALL_WEIGHT)
        .count();
    let count = small
        + usize::from(
            latest
                .get(small)
                .is_some_and(|(_, weight)| *weight < FILE_TEXT_SIZE),
        );
    Ok(latest[..count]
        .iter()
        .rev()
        .filter(|_| small >= MERGE_COUNT)
        .map(|(seq, _)| *seq)
        .collect())
}

impl Writing<'_> {
    /// Replaces consecutive blocks by one with what `judge` keeps. Returns the sessions that it holds.
    pub(super) fn rewrite(
        &mut self,
        blocks: &[u64],
        mut judge: impl FnMut(&Event) -> Verdict,
    ) -> Result<HashSet<String>> {
        let everything = Arc::new(Selection {
            text: true,
            ..Selection::default()
        });
        let (mut rows, mut kept) = (Rows::default(), Vec::new());
        for &last_seq in blocks {
            let mut select = self
                .db
                .prepare_cached("SELECT text_size, text_file FROM blocks WHERE last_seq = ?")?;
            let header = select.query_row([last_seq], |row| {
                Ok(Header {
                    last_seq,
                    text_size: row.get(0)?,
                    text_file: row.get(1)?,
                })
            })?;
            let block = Block::load(&self.db, &self.text_folder, header, everything.clone(), 0)?;
            let text = block.text()?;
            for (event, span) in block.entries()? {
                let verdict = judge(&event);
                let Event {
                    id,
                    seq,
                    time,
                    context,
                    mut body,
                } = event;
                let text = match verdict {
                    Verdict::Keep => span.copy(&text, &mut kept),
                    Verdict::DropText => {
                        body.drop_text();
                        TextRange::default()
                    }
                    Verdict::Drop => continue,
                };
                rows.push(NewEvent {
                    id,
                    time,
                    context,
                    body,
                    text,
                    seen: DedupScope::Related,
                })
                .seq = seq;
            }
            block::delete(&self.db, last_seq)?;
        }
        if let Some(&last_seq) = blocks.last().filter(|_| !rows.rows.is_empty()) {
            self.files.extend(block::insert(
                &self.db,
                &self.text_folder,
                last_seq,
                &rows,
                &pack::compress(&kept)?,
            )?);
        }
        let sessions: HashSet<&String> = rows
            .rows
            .iter()
            .map(|row| &row.context.session_id)
            .collect();
        Ok(sessions.into_iter().cloned().collect())
    }

    fn merge_links(&self, session: &str, first: u64, last: u64) -> Result<()> {
        let id: i64 = self
            .db
            .prepare_cached("SELECT id FROM sessions WHERE name = ?")?
            .query_row([session], |row| row.get(0))?;
        let mut delete = self.db.prepare_cached(
            "DELETE FROM session_blocks WHERE session = ? AND last_seq BETWEEN ? AND ? RETURNING ids",
        )?;
        let ids: Vec<Vec<u8>> = delete
            .query_map(params![id, first, last], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        self.db
            .prepare_cached("INSERT INTO session_blocks VALUES (?, ?, ?)")?
            .execute(params![id, last, ids.concat()])?;
        Ok(())
    }
}
