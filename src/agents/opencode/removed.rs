//! Brings back from the table `event` what an undo has deleted, since it was paid for.

use std::collections::BTreeMap;

use rusqlite::{Connection, Result};

use super::bundle::{Bundle, Object, Session};
use super::tables;
use crate::event::Time;
use crate::json::{self, Raw, Str, objects};

objects! {
    struct Event<'a> {
        "info" => info: Raw<'a>,
        "part" => part: Raw<'a>,
    }

    struct Ids<'a> {
        "id" => id: Str<'a>,
        "messageID" => message_id: Str<'a>,
    }
}

/// The last version of each object of a message that has no row, by id.
#[derive(Default)]
struct Remains {
    message: Option<Vec<u8>>,
    parts: BTreeMap<String, Vec<u8>>,
}

/// What one session's events hold and the other tables do not.
#[derive(Default)]
pub struct History {
    session: Option<Session>,
    messages: BTreeMap<String, Remains>,
}

/// Whether an event after `rowid` removes a message or a part of the session.
pub fn has_removals(db: &Connection, session_id: &str, rowid: i64) -> Result<bool> {
    let mut select = db.prepare_cached(
        "SELECT 1 FROM event WHERE aggregate_id = ? AND rowid > ?
         AND type IN ('message.removed.1', 'message.part.removed.1')",
    )?;
    select.exists((session_id, rowid))
}

impl History {
    /// The messages that are gone or have lost a part, each with the time of its creation.
    pub fn messages(&self, db: &Connection) -> Result<Vec<(Time, String)>> {
        let dated = |id: &String| Ok((self.message(db, id)?.created(), id.clone()));
        self.messages.keys().map(dated).collect()
    }

    /// One of those, with all the parts that it ever had. `None` if its events are gone too.
    pub fn bundle(&self, db: &Connection, session_id: &str, id: &str) -> Result<Option<Bundle>> {
        let Some(remains) = self.messages.get(id) else {
            return Ok(None);
        };
        let lineage = match tables::lineage(db, session_id)? {
            Some(lineage) => lineage,
            None => tables::lineage_of(db, self.session.clone().unwrap_or_default())?,
        };
        let mut parts = tables::parts(db, id)?;
        parts.extend(remains.parts.iter().map(|(id, json)| Object {
            id: id.clone(),
            json: json.clone(),
        }));
        Ok(Some(Bundle::new(&lineage, &self.message(db, id)?, parts)))
    }

    fn message(&self, db: &Connection, id: &str) -> Result<Object> {
        if let Some(row) = tables::message(db, id)? {
            return Ok(row.object);
        }
        let json = self.messages.get(id).and_then(|it| it.message.clone());
        Ok(Object {
            id: id.into(),
            json: json.unwrap_or_default(),
        })
    }

    pub fn load(db: &Connection, session_id: &str) -> Result<History> {
        let mut select =
            db.prepare_cached("SELECT type, data FROM event WHERE aggregate_id = ? ORDER BY seq")?;
        let mut find_message = db.prepare_cached("SELECT 1 FROM message WHERE id = ?")?;
        let mut find_part = db.prepare_cached("SELECT 1 FROM part WHERE id = ?")?;
        let mut history = History::default();
        let mut rows = select.query([session_id])?;
        while let Some(row) = rows.next()? {
            let event_type = tables::bytes(row, 0)?;
            let event: Event = json::parse(tables::bytes(row, 1)?).unwrap_or_default();
            if event_type.starts_with(b"session.") {
                history.session = Session::from_json(event.info.0).or(history.session);
            } else if let Some(id) = event.info.parse::<Ids>().id.owned() {
                if !find_message.exists([&id])? {
                    history.messages.entry(id).or_default().message = Some(event.info.0.into());
                }
            } else if let Ids { id, message_id } = event.part.parse()
                && !id.is_empty()
                && !find_part.exists([id.text()])?
            {
                let remains = history
                    .messages
                    .entry(message_id.text().into())
                    .or_default();
                remains.parts.insert(id.text().into(), event.part.0.into());
            }
        }
        Ok(history)
    }
}
