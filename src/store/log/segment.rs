//! A segment that is loaded but not decoded. It can be sent to another thread for that.
//!
//! A damaged lane costs its own events, and damaged text costs only the text.

use std::borrow::Cow;
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use minicbor::Decoder;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;

use super::header::Header;
use super::lanes::{self, ContextLane, EventHead};
use super::selection::{Selection, Text};
use super::text_files::TextFiles;
use crate::event::{Context, DedupScope, Event, Kind, NewEvent, TextRange};
use crate::json;
use crate::os::Diagnostic;
use crate::privacy::Rules;
use crate::store::checksum::verified;
use crate::store::error::{Damage, is_damage, say_once};

/// No segment has more text. A header that says so is damaged.
const MAX_TEXT_SIZE: usize = 1 << 30;

/// An event without its long text, and where that is in its segment's text.
pub struct Entry {
    pub event: Event,
    pub text: TextRange,
    pub scope: DedupScope,
}

impl From<Entry> for NewEvent {
    fn from(entry: Entry) -> NewEvent {
        NewEvent {
            id: entry.event.id,
            time: entry.event.time,
            context: entry.event.context,
            body: entry.event.body,
            text: entry.text,
            scope: entry.scope,
        }
    }
}

pub struct Segment {
    pub(in crate::store) header: Header,
    /// Whether a selected lane could not be read.
    pub(in crate::store) has_damaged_lane: bool,
    selection: Arc<Selection>,
    /// `None` for one whose events are left out.
    contexts: Vec<Option<Arc<Context>>>,
    lanes: Vec<Vec<u8>>,
    inline_text: Vec<u8>,
    folder: PathBuf,
    /// The rules to mask by on the way out, if it was stored under others.
    newer_rules: Option<Arc<Rules>>,
}

impl Segment {
    pub(in crate::store) fn load(
        db: &Connection,
        folder: &Path,
        header: Header,
        selection: Arc<Selection>,
    ) -> Result<Segment> {
        let mut segment = Segment {
            header,
            has_damaged_lane: false,
            selection,
            contexts: Vec::new(),
            lanes: Vec::new(),
            inline_text: Vec::new(),
            folder: folder.to_owned(),
            newer_rules: None,
        };
        let kinds = Kind::all().iter().copied();
        let kinds: Vec<_> = kinds
            .filter(|&kind| segment.header.has_kind(kind) && segment.selection.has_kind(kind))
            .collect();
        if kinds.is_empty() {
            return Ok(segment);
        }
        segment.load_contexts(db)?;
        if segment.contexts.iter().any(Option::is_some) {
            for kind in kinds {
                match segment.verified_lane(db, kind as i64)? {
                    Some(lane) => segment.lanes.push(lane),
                    None => segment.has_damaged_lane = true,
                }
            }
        }
        // The frame has a checksum of its own, and a repair may get something out of it.
        if segment.selection.text == Text::With && segment.header.text_file.is_none() {
            segment.inline_text = segment.lane(db, lanes::TEXT)?.unwrap_or_default();
            segment
                .inline_text
                .truncate(segment.inline_text.len().saturating_sub(8));
        }
        if segment.has_damaged_lane {
            say_once(Damage::Events, &folder.join("store.db"));
        }
        Ok(segment)
    }

    fn load_contexts(&mut self, db: &Connection) -> Result<()> {
        let lane = self.verified_lane(db, lanes::CONTEXTS)?;
        let stored = lane.and_then(|bytes| minicbor::decode::<ContextLane>(&bytes).ok());
        let contexts = stored.and_then(ContextLane::into_contexts);
        self.has_damaged_lane |= contexts.is_none();
        for context in contexts.unwrap_or_default() {
            let is_selected = self.selection.has_session(&context.session_id);
            self.contexts.push(is_selected.then(|| Arc::new(context)));
        }
        Ok(())
    }

    /// `None` if its row is missing, or on a damaged page.
    fn lane(&self, db: &Connection, lane: i64) -> Result<Option<Vec<u8>>> {
        let mut select =
            db.prepare_cached("SELECT data FROM segment_lanes WHERE segment = ? AND lane = ?")?;
        let found = select.query_row(params![self.header.last_seq, lane], |row| row.get(0));
        match found.optional().map_err(anyhow::Error::from) {
            Err(error) if is_damage(&error) => Ok(None),
            found => found,
        }
    }

    fn verified_lane(&self, db: &Connection, lane: i64) -> Result<Option<Vec<u8>>> {
        let Some(mut bytes) = self.lane(db, lane)? else {
            return Ok(None);
        };
        let Some(content) = verified(&bytes, [self.header.last_seq as i64, lane]) else {
            return Ok(None);
        };
        bytes.truncate(content.len());
        Ok(Some(bytes))
    }

    /// Leaves out the events whose context `allows` refuses, and masks the rest by these rules.
    pub(in crate::store) fn restrict(
        &mut self,
        rules: &Arc<Rules>,
        mut allows: impl FnMut(&Context) -> Result<bool>,
    ) -> Result<()> {
        if self.header.masked_by != rules.mask_revision {
            self.newer_rules = Some(rules.clone());
        }
        for slot in &mut self.contexts {
            let Some(context) = slot else { continue };
            if !allows(context)? {
                *slot = None;
            } else if self.newer_rules.is_some() {
                Arc::make_mut(context).site = rules.mask_site(&context.site).into();
            }
        }
        Ok(())
    }

    pub fn last_seq(&self) -> u64 {
        self.header.last_seq
    }

    /// Calls `each` with the selected events, kind by kind.
    pub fn for_each(&self, mut each: impl FnMut(Entry)) -> Result<()> {
        for lane in &self.lanes {
            let mut decoder = Decoder::new(lane);
            while decoder.position() < lane.len() {
                let head: EventHead = decoder.decode()?;
                let seq = self.header.last_seq.saturating_sub(head.seq_distance);
                let is_selected =
                    seq > self.selection.after_seq && self.selection.has_time(head.time);
                let context = match self.contexts.get(head.context) {
                    Some(Some(context)) if is_selected => context.clone(),
                    _ => {
                        decoder.skip()?;
                        continue;
                    }
                };
                let mut event = Event {
                    id: head.id,
                    seq,
                    time: head.time,
                    context,
                    body: decoder.decode()?,
                };
                if let Some(rules) = &self.newer_rules {
                    rules.mask_fields(&mut event.body);
                }
                each(Entry {
                    event,
                    text: head.text,
                    scope: head.scope,
                });
            }
        }
        Ok(())
    }

    /// The selected events in `seq` order.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        self.for_each(|entry| entries.push(entry))?;
        entries.sort_by_cached_key(|entry| entry.event.seq);
        Ok(entries)
    }

    /// The selected events in `seq` order, with their text if the selection asked for it.
    pub fn events(&self) -> Result<Vec<Event>> {
        let entries = self.entries()?;
        let has_text = entries.iter().any(|entry| entry.text.length > 0);
        let text = if has_text { self.text()? } else { Vec::new() };
        let with_text = |mut entry: Entry| {
            if let Some(value) = self.value(entry.text, &text) {
                entry.event.body.set_text(value);
            }
            entry.event
        };
        Ok(entries.into_iter().map(with_text).collect())
    }

    /// One event's part of [`Segment::text`].
    pub fn value(&self, range: TextRange, text: &[u8]) -> Option<Value> {
        let mut value = json::parse(range.of(text))?;
        if let Some(rules) = &self.newer_rules {
            rules.masker.mask_value(&mut value);
        }
        Some(value)
    }

    /// The text of all its events, each as a JSON value. It is empty if it is damaged, or if the
    /// selection did not ask for it.
    pub fn text(&self) -> Result<Vec<u8>> {
        if self.selection.text == Text::Without || self.lanes.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.intact_text()?.unwrap_or_default())
    }

    /// `None` if it is missing or damaged.
    pub(in crate::store) fn intact_text(&self) -> Result<Option<Vec<u8>>> {
        let size = self.header.text_size;
        if size == 0 {
            return Ok(Some(Vec::new()));
        }
        let text = zstd::bulk::decompress(&self.compressed_text()?, size.min(MAX_TEXT_SIZE));
        let text = text.ok().filter(|text| text.len() == size);
        if text.is_none() {
            say_once(Damage::Text, &self.text_path());
        }
        Ok(text)
    }

    /// As much of damaged text as can be decompressed. No checksum vouches for it.
    pub(in crate::store) fn salvaged_text(&self) -> Result<Vec<u8>> {
        let compressed = self.compressed_text()?;
        let mut decoder = zstd::Decoder::new(&*compressed)?.take(MAX_TEXT_SIZE as u64);
        let mut text = Vec::new();
        let mut chunk = [0; 4096];
        while let Ok(length @ 1..) = decoder.read(&mut chunk) {
            text.extend_from_slice(&chunk[..length]);
        }
        Ok(text)
    }

    /// The file that holds its text.
    pub(in crate::store) fn text_path(&self) -> PathBuf {
        match &self.header.text_file {
            Some(name) => TextFiles::folder(&self.folder).join(name),
            None => self.folder.join("store.db"),
        }
    }

    fn compressed_text(&self) -> Result<Cow<'_, [u8]>> {
        if self.header.text_file.is_none() {
            return Ok(Cow::Borrowed(&self.inline_text));
        }
        let path = self.text_path();
        match fs::read(&path) {
            Ok(bytes) => Ok(bytes.into()),
            // This is no damage, and a sink that went on would never send the text.
            Err(error) if error.kind() == ErrorKind::PermissionDenied || os_is_busy(&error) => {
                let what = format!("cannot read stored text in {}: {error}", path.display());
                Err(Diagnostic::problem(what, "Check that this user can read it").into())
            }
            Err(_) => Ok(Cow::default()),
        }
    }
}

/// Whether the system is out of memory or of open files, which passes.
fn os_is_busy(error: &std::io::Error) -> bool {
    error.kind() == ErrorKind::OutOfMemory
        || matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE))
}
