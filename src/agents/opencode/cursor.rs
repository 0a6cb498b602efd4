//! Finds what is new in the database, at a cost that follows the change and not the database.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rusqlite::{Connection, Result};
use serde::{Deserialize, Serialize};

use super::bundle::Bundle;
use super::removed::{self, History};
use super::tables;
use super::tail::{Table, Tail};
use super::watched::Watched;
use crate::event::Time;
use crate::source::Cursor;

const PAGE_BYTES: usize = 1 << 20;
const MESSAGES_AT_ONCE: usize = 1024;
const EVENTS_AT_ONCE: usize = 8192;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Changes {
    messages: Tail,
    events: Tail,
    watched: Watched,
    /// The messages to read next.
    due: VecDeque<Due>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Due {
    Removed { session_id: String, id: String },
    Row { id: String },
}

/// Sorts in order of time.
type Dated = (Time, Due);

impl Cursor for Changes {
    fn next_page(&mut self, db: &Connection) -> Result<Vec<Vec<u8>>> {
        loop {
            if self.due.is_empty() {
                let changed = self.watched.changed(db)?;
                self.due
                    .extend(changed.into_iter().map(|id| Due::Row { id }));
                self.queue_new_messages(db)?;
            }
            let page = if !self.due.is_empty() {
                self.read_due(db)?
            } else if let Some(news) = self.new_events(db)? {
                for session_id in &news.with_removals {
                    self.queue(removed_messages(db, session_id)?);
                }
                news.records(db)?
            } else {
                return Ok(Vec::new());
            };
            if !page.is_empty() {
                return Ok(page);
            }
        }
    }
}

fn removed_messages(db: &Connection, session_id: &str) -> Result<Vec<Dated>> {
    let messages = History::load(db, session_id)?.messages(db)?;
    let dated = |(created, id)| {
        let session_id = session_id.into();
        (created, Due::Removed { session_id, id })
    };
    Ok(messages.into_iter().map(dated).collect())
}

impl Changes {
    fn queue(&mut self, mut messages: Vec<Dated>) {
        messages.sort_unstable();
        self.due.extend(messages.into_iter().map(|(_, due)| due));
    }

    fn queue_new_messages(&mut self, db: &Connection) -> Result<()> {
        let mut rowid = self.messages.position(db, Table::Message)?;
        let mut select = db.prepare_cached(
            "SELECT rowid, session_id, time_created, id FROM message WHERE rowid > ? ORDER BY rowid",
        )?;
        let mut rows = select.query([rowid])?;
        let mut new: Vec<Dated> = Vec::new();
        let mut sessions = BTreeSet::new();
        let mut last_session = String::new();
        while let Some(row) = rows.next()? {
            let session_id: String = row.get(1)?;
            // An import writes a session's messages in no order, so they must be sorted together.
            if new.len() >= MESSAGES_AT_ONCE && session_id != last_session {
                break;
            }
            rowid = row.get(0)?;
            new.push((Time(row.get(2)?), Due::Row { id: row.get(3)? }));
            sessions.insert(session_id.clone());
            last_session = session_id;
        }
        let Some(latest) = new.iter().map(|(created, _)| *created).max() else {
            return Ok(());
        };
        self.messages.advance(db, Table::Message, rowid)?;
        let undone = self.undone_in(db, &sessions)?;
        new.extend(undone.into_iter().filter(|(created, _)| *created <= latest));
        self.queue(new);
        Ok(())
    }

    /// The events would lead to these too, but only after the turns that came later.
    fn undone_in(&self, db: &Connection, sessions: &BTreeSet<String>) -> Result<Vec<Dated>> {
        let mut undone = Vec::new();
        if !tables::exists(db, "event")? {
            return Ok(undone);
        }
        let after = self.events.position(db, Table::Event)?;
        for session_id in sessions {
            if removed::has_removals(db, session_id, after)? {
                undone.extend(removed_messages(db, session_id)?);
            }
        }
        Ok(undone)
    }

    fn read_due(&mut self, db: &Connection) -> Result<Vec<Vec<u8>>> {
        let mut page = Vec::new();
        let mut size = 0;
        let mut histories = BTreeMap::new();
        while size < PAGE_BYTES
            && let Some(due) = self.due.pop_front()
        {
            let bundle = match due {
                Due::Row { id } => self.read_row(db, &id)?,
                Due::Removed { session_id, id } => {
                    if !histories.contains_key(&session_id) {
                        histories.insert(session_id.clone(), History::load(db, &session_id)?);
                    }
                    histories[&session_id].bundle(db, &session_id, &id)?
                }
            };
            if let Some(bundle) = bundle {
                size += bundle.json.len();
                page.push(bundle.json);
            }
        }
        self.watched.take_fingerprints(db)?;
        Ok(page)
    }

    /// `None` if it was deleted meanwhile.
    fn read_row(&mut self, db: &Connection, id: &str) -> Result<Option<Bundle>> {
        let Some(row) = tables::message(db, id)? else {
            return Ok(None);
        };
        // Without its session it is counted as damaged.
        let lineage = tables::lineage(db, &row.session_id)?.unwrap_or_default();
        let bundle = Bundle::new(&lineage, &row.object, tables::parts(db, id)?);
        self.watched.note(&row, &bundle);
        Ok(Some(bundle))
    }

    /// `None` if there are none, or if this version keeps none.
    fn new_events(&mut self, db: &Connection) -> Result<Option<News>> {
        if !tables::exists(db, "event")? {
            return Ok(None);
        }
        let after = self.events.position(db, Table::Event)?;
        let mut select = db.prepare_cached(
            "SELECT rowid, aggregate_id, type FROM event WHERE rowid > ? ORDER BY rowid LIMIT ?",
        )?;
        let mut rows = select.query((after, EVENTS_AT_ONCE))?;
        let mut news = News::default();
        let mut rowid = after;
        while let Some(row) = rows.next()? {
            rowid = row.get(0)?;
            news.add(row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_str()?);
        }
        if rowid == after {
            return Ok(None);
        }
        self.events.advance(db, Table::Event, rowid)?;
        Ok(Some(news))
    }
}

/// What only the table `event` tells, by the ids of the sessions that it is about.
#[derive(Default)]
struct News {
    /// These may have a new title.
    updated: BTreeSet<String>,
    with_removals: BTreeSet<String>,
    /// Requests through the second HTTP interface, with the event's type.
    unread: Vec<(String, String)>,
}

impl News {
    fn add(&mut self, session_id: &str, event_type: &str) {
        let name = event_type.rsplit_once('.').unwrap_or_default().0;
        match name {
            "session.updated" => {
                self.updated.insert(session_id.into());
            }
            "message.removed" | "message.part.removed" | "session.deleted" => {
                self.with_removals.insert(session_id.into());
            }
            "session.next.step.ended" => self.unread.push((session_id.into(), name.into())),
            _ => {}
        }
    }

    fn records(self, db: &Connection) -> Result<Vec<Vec<u8>>> {
        let mut records = Vec::new();
        for session_id in &self.updated {
            if tables::has_messages(db, session_id)?
                && let Some(lineage) = tables::lineage(db, session_id)?
            {
                records.push(lineage.record());
            }
        }
        for (session_id, event_type) in &self.unread {
            if let Some(lineage) = tables::lineage(db, session_id)? {
                records.push(lineage.unread_record(event_type));
            }
        }
        Ok(records)
    }
}
