//! Adds the segments that the word index lacks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;
use rusqlite::{Connection, params};

use super::passage::{INDEXED_KINDS, Stretch, is_indexed};
use super::tables;
use crate::store::connection::{BUSY_TIMEOUT, Store};
use crate::store::log::{self, Header, Segment, Selection, Text};

/// How long one search works on the index. The next one goes on from there.
const FILL_TIME: Duration = Duration::from_secs(5);
/// How long it waits for another writer.
const PATIENCE: Duration = Duration::from_millis(20);
/// How many segments one transaction adds.
const STEP_SEGMENTS: usize = 16;

impl Store {
    /// Brings the word index up to date, as far as that can be done now.
    pub fn index_words(&self) {
        let started = Instant::now();
        self.write_words_if_possible(|| {
            let mut passed = 0;
            while started.elapsed() < FILL_TIME && !self.read(|db| missing(db, passed))?.is_empty()
            {
                passed = self.write(|db| self.index_next(db, passed))?;
            }
            Ok(())
        });
    }

    /// A search needs no index, so a store that is busy, full or read-only is no error.
    pub(super) fn write_words_if_possible(&self, work: impl FnOnce() -> Result<()>) {
        if self.is_read_only() {
            return;
        }
        let attempt = || {
            self.db.busy_timeout(PATIENCE)?;
            let result = work();
            self.db.busy_timeout(BUSY_TIMEOUT)?;
            result
        };
        if let Err(error) = attempt() {
            tracing::debug!("the word index stays as it is: {error:#}");
        }
    }

    /// Returns the last `seq` that it looked at. It passes no gate, since the rules may change.
    fn index_next(&self, db: &Connection, passed: u64) -> Result<u64> {
        tables::create_if_missing(db)?;
        let selection = Arc::new(Selection {
            text: Text::With,
            ..Selection::of(&INDEXED_KINDS)
        });
        let segments = missing(db, passed)?
            .into_iter()
            .map(|header| Segment::load(db, &self.folder, header, selection.clone()))
            .collect::<Result<Vec<_>>>()?;
        let contents: Vec<_> = segments.par_iter().map(intact_stretches).collect();
        for (segment, stretches) in segments.iter().zip(contents) {
            if let Some(stretches) = stretches? {
                insert(db, segment.last_seq(), stretches)?;
            }
        }
        Ok(segments.last().map_or(passed, Segment::last_seq))
    }
}

/// The next segments that the index lacks.
fn missing(db: &Connection, after_seq: u64) -> Result<Vec<Header>> {
    let indexed = tables::indexed_segments(db)?;
    let selection = Selection {
        after_seq,
        ..Selection::default()
    };
    let mut headers = log::headers(db, &selection, usize::MAX)?;
    headers.retain(|header| !indexed.contains(&header.last_seq));
    headers.truncate(STEP_SEGMENTS);
    Ok(headers)
}

/// `None` for a damaged segment. It stays out, as its text may yet be put back.
fn intact_stretches(segment: &Segment) -> Result<Option<Vec<Stretch>>> {
    if segment.has_damaged_lane {
        return Ok(None);
    }
    // The text of a segment without such events is not loaded.
    if segment.entries()?.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let of_text =
        |text: Vec<u8>| Stretch::all_with(segment, &text, |event, _| is_indexed(&event.body));
    segment.intact_text()?.map(of_text).transpose()
}

fn insert(db: &Connection, last_seq: u64, stretches: Vec<Stretch>) -> Result<()> {
    for stretch in stretches {
        let seq = stretch.seq();
        let texts: Vec<_> = stretch
            .passages
            .iter()
            .map(|passage| &*passage.text)
            .collect();
        // FTS5 may take a NUL for the end of the text.
        let text = texts.join("\n").replace('\0', "\n");
        db.prepare_cached("INSERT INTO word_trigrams (rowid, text) VALUES (?, ?)")?
            .execute(params![seq, text])?;
        db.prepare_cached("INSERT INTO word_stretches (seq, data) VALUES (?, ?)")?
            .execute(params![seq, stretch.encode()?])?;
    }
    db.prepare_cached("INSERT INTO word_segments (last_seq) VALUES (?)")?
        .execute([last_seq])?;
    Ok(())
}
