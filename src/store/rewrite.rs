//! Replaces segments: to merge them, to take things out, and to mask or mend them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::dedup::global_ids;
use super::log::{self, Entry, Header, Rows, Segment, Selection, StoredText};
use super::transaction::WriteTransaction;
use crate::event::{DedupScope, Event, TextRange};
use crate::json;

/// A stored event that a rewrite may change.
pub struct Editable<'a> {
    pub event: Event,
    /// Its long text as JSON, which is empty where it has none. `None` if damage took it.
    pub text: Option<Cow<'a, [u8]>>,
}

impl Editable<'_> {
    /// Removes its text, and keeps its figures.
    pub fn drop_text(&mut self) -> Verdict {
        let had_brief = self.event.body.brief_mut().is_some();
        let had_text = self
            .text
            .replace(Cow::default())
            .is_none_or(|text| !text.is_empty());
        self.event.body.drop_text();
        match (had_brief, had_text) {
            (true, _) => Verdict::EventChanged,
            (false, true) => Verdict::TextChanged,
            (false, false) => Verdict::Keep,
        }
    }
}

/// What a rewrite did with an event.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Verdict {
    Keep,
    TextChanged,
    /// The index may hold what was changed.
    EventChanged,
    Drop,
}

/// A segment with all that could be read of it.
pub struct Unpacked {
    pub segment: Segment,
    text: Vec<u8>,
    pub has_intact_text: bool,
}

impl Unpacked {
    pub fn is_intact(&self) -> bool {
        self.has_intact_text && !self.segment.has_damaged_lane
    }

    fn text_of(&self, range: TextRange) -> Option<Cow<'_, [u8]>> {
        let text = range.of(&self.text);
        let is_lost = range == TextRange::LOST
            || range.length > 0 && !self.has_intact_text && json::parse::<Value>(text).is_none();
        (!is_lost).then_some(text.into())
    }
}

/// The events that are to replace consecutive segments.
#[derive(Default)]
pub struct Rewritten {
    replaced: Vec<Header>,
    rows: Rows,
    text: Vec<u8>,
    has_losses: bool,
    pub has_changes: bool,
}

impl Rewritten {
    pub fn sessions(&self) -> HashSet<String> {
        let ids: HashSet<_> = self
            .rows
            .rows
            .iter()
            .map(|row| &row.context.session_id)
            .collect();
        ids.into_iter().cloned().collect()
    }
}

impl WriteTransaction<'_> {
    pub fn unpack(&self, header: Header) -> Result<Unpacked> {
        let segment = Segment::load(
            self.db,
            self.folder,
            header,
            Arc::new(Selection::everything()),
        )?;
        let intact = segment.intact_text()?;
        Ok(Unpacked {
            has_intact_text: intact.is_some(),
            text: intact.map_or_else(|| segment.salvaged_text(), Ok)?,
            segment,
        })
    }

    /// Adds a segment's events to `rewritten`, as `edit` leaves them.
    pub fn edit(
        &mut self,
        unpacked: &Unpacked,
        rewritten: &mut Rewritten,
        mut edit: impl FnMut(&mut Editable) -> Verdict,
    ) -> Result<()> {
        let segment = &unpacked.segment;
        rewritten.replaced.push(segment.header.clone());
        rewritten.has_losses |= segment.header.has_losses || segment.has_damaged_lane;
        for Entry { event, text, scope } in segment.entries()? {
            let context_before = event.context.clone();
            let mut editable = Editable {
                event,
                text: unpacked.text_of(text),
            };
            let verdict = edit(&mut editable);
            let event = editable.event;
            rewritten.has_changes |= verdict != Verdict::Keep;
            if verdict >= Verdict::EventChanged {
                for context in [&context_before, &event.context] {
                    if !self.changed_sessions.contains(&context.session_id) {
                        self.changed_sessions.insert(context.session_id.clone());
                    }
                }
            }
            if verdict == Verdict::Drop {
                if scope == DedupScope::Global {
                    global_ids::set_counted(self.db, event.id, None)?;
                }
                continue;
            }
            let text = append_text(editable.text.as_deref(), &mut rewritten.text);
            let seq = event.seq;
            rewritten.rows.push(Entry { event, text, scope }.into()).seq = seq;
        }
        self.has_removed |= rewritten.has_changes;
        Ok(())
    }

    /// Writes one segment in place of those that went into `rewritten`.
    pub fn replace(&mut self, rewritten: Rewritten) -> Result<()> {
        let Some((first, last)) = rewritten.replaced.first().zip(rewritten.replaced.last()) else {
            return Ok(());
        };
        let is_masked_alike = rewritten
            .replaced
            .iter()
            .all(|header| header.masked_by == first.masked_by);
        let header = Header {
            first_seq: first.first_seq,
            last_seq: last.last_seq,
            masked_by: if is_masked_alike { first.masked_by } else { 0 },
            has_losses: rewritten.has_losses,
            ..Header::default()
        };
        for replaced in &rewritten.replaced {
            log::delete(self.db, replaced)?;
        }
        let text = StoredText::new(
            log::compress(&rewritten.text)?,
            header.last_seq,
            &mut self.text_files,
        )?;
        log::insert(self.db, &header, &rewritten.rows, text)?;
        // A large rewrite would otherwise run out of open files.
        Ok(self.text_files.sync()?)
    }

    /// Edits one segment. What damage has taken from it is then gone from the disk too.
    pub fn rewrite(
        &mut self,
        header: Header,
        edit: impl FnMut(&mut Editable) -> Verdict,
    ) -> Result<()> {
        let unpacked = self.unpack(header)?;
        let mut rewritten = Rewritten::default();
        self.edit(&unpacked, &mut rewritten, edit)?;
        self.has_removed = true;
        self.replace(rewritten)
    }
}

fn append_text(text: Option<&[u8]>, all: &mut Vec<u8>) -> TextRange {
    match text {
        None => TextRange::LOST,
        Some([]) => TextRange::default(),
        Some(text) => {
            let start = all.len();
            all.extend_from_slice(text);
            TextRange::since(start, all)
        }
    }
}
