//! Looks up sessions, messages and parts in the database, each through an index.

use rusqlite::{Connection, OptionalExtension, Result, Row};
use xxhash_rust::xxh3::xxh3_64;

use super::bundle::{Created, Lineage, Object, Session};

/// A row of `message`.
pub struct MessageRow {
    pub session_id: String,
    pub object: Object,
}

pub fn exists(db: &Connection, table: &str) -> Result<bool> {
    db.prepare_cached("SELECT * FROM sqlite_schema WHERE type = 'table' AND name = ?")?
        .exists([table])
}

pub fn lineage(db: &Connection, session_id: &str) -> Result<Option<Lineage>> {
    let found = session(db, session_id)?;
    found.map(|found| lineage_of(db, found)).transpose()
}

pub fn lineage_of(db: &Connection, found: Session) -> Result<Lineage> {
    Lineage::of(found, |id| session(db, id))
}

fn session(db: &Connection, id: &str) -> Result<Option<Session>> {
    let mut select = db.prepare_cached(
        "SELECT parent_id, directory, title, version, time_created FROM session WHERE id = ?",
    )?;
    let found = select.query_row([id], |row| {
        Ok(Session {
            id: id.into(),
            parent_id: row.get(0)?,
            directory: text(row, 1)?,
            title: text(row, 2)?,
            version: text(row, 3)?,
            time: Created {
                created: row.get(4)?,
            },
        })
    });
    found.optional()
}

pub fn has_messages(db: &Connection, session_id: &str) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM message WHERE session_id = ?")?
        .exists([session_id])
}

pub fn message(db: &Connection, id: &str) -> Result<Option<MessageRow>> {
    let mut select = db.prepare_cached("SELECT id, data, session_id FROM message WHERE id = ?")?;
    let found = select.query_row([id], |row| {
        Ok(MessageRow {
            session_id: row.get(2)?,
            object: object(row)?,
        })
    });
    found.optional()
}

pub fn parts(db: &Connection, message_id: &str) -> Result<Vec<Object>> {
    db.prepare_cached("SELECT id, data FROM part WHERE message_id = ?")?
        .query_map([message_id], object)?
        .collect()
}

/// Changes with a message, its parts and its session's title, and needs none of their content.
/// `None` if the message is gone.
pub fn fingerprint(db: &Connection, message_id: &str) -> Result<Option<u64>> {
    let mut select = db.prepare_cached(
        "SELECT concat_ws(' ', time_updated, octet_length(data),
                    (SELECT sum(time_updated + octet_length(data)) FROM part WHERE message_id = ?1),
                    (SELECT title FROM session WHERE id = message.session_id))
         FROM message WHERE id = ?1",
    )?;
    let found = select.query_row([message_id], |row| Ok(xxh3_64(bytes(row, 0)?)));
    found.optional()
}

fn object(row: &Row) -> Result<Object> {
    Ok(Object {
        id: text(row, 0)?,
        json: bytes(row, 1)?.into(),
    })
}

/// JavaScript's strings can hold half a character, which is not UTF-8.
fn text(row: &Row, column: usize) -> Result<String> {
    Ok(String::from_utf8_lossy(bytes(row, column)?).into())
}

/// Empty for what is neither text nor a blob, so that one bad row does not stop the rest.
pub fn bytes<'a>(row: &'a Row, column: usize) -> Result<&'a [u8]> {
    Ok(row.get_ref(column)?.as_bytes().unwrap_or_default())
}
