//! The events that any session could repeat, and the revisions of requests.
//!
//! A parser always states a request's whole counts. Here a statement that changes them becomes
//! an event with the difference, so that a plain sum of events is exact.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};

pub use super::counted::Counted;
use crate::event::{Id, Usage};
use crate::store::checksum::{sealed, verified};

pub struct Claim {
    /// The number of the session that the event is credited to.
    pub session: i64,
    /// Absent for what is no request, and for a request that was forgotten.
    pub counted: Option<Counted>,
}

fn key(id: Id) -> i64 {
    id.short() as i64
}

fn encode(id: Id, counted: Option<&Counted>) -> Option<Vec<u8>> {
    let bytes = minicbor::to_vec(counted?).expect("writing to memory cannot fail");
    Some(sealed(bytes, [key(id), 0]))
}

/// Claims an event for a session. Returns whether it is new.
pub fn claim(db: &Connection, id: Id, session: i64, counted: Option<&Counted>) -> Result<bool> {
    let mut insert = db.prepare_cached(
        "INSERT OR IGNORE INTO global_ids (id, session, counts) VALUES (?, ?, ?)",
    )?;
    Ok(insert.execute(params![key(id), session, encode(id, counted)])? == 1)
}

/// Claims an id that no event will have. Its empty counts tell a repair that the log cannot
/// restore it. Returns whether it is new.
pub fn reserve(db: &Connection, id: Id, session: i64) -> Result<bool> {
    let mut insert = db.prepare_cached(
        "INSERT OR IGNORE INTO global_ids (id, session, counts) VALUES (?, ?, x'')",
    )?;
    Ok(insert.execute([key(id), session])? == 1)
}

pub fn find(db: &Connection, id: Id) -> Result<Option<Claim>> {
    let mut select = db.prepare_cached("SELECT session, counts FROM global_ids WHERE id = ?")?;
    let claim = select.query_row([key(id)], |row| {
        let stored = row.get_ref(1)?.as_blob().ok();
        let bytes = stored.and_then(|stored| verified(stored, [key(id), 0]));
        Ok(Claim {
            session: row.get(0)?,
            counted: bytes.and_then(|bytes| minicbor::decode(bytes).ok()),
        })
    });
    Ok(claim.optional()?)
}

/// With `None`, no later statement revises the request.
pub fn set_counted(db: &Connection, id: Id, counted: Option<&Counted>) -> Result<()> {
    db.prepare_cached("UPDATE global_ids SET counts = ? WHERE id = ?")?
        .execute(params![encode(id, counted), key(id)])?;
    Ok(())
}

pub fn set_session(db: &Connection, id: Id, session: i64) -> Result<()> {
    db.prepare_cached("UPDATE global_ids SET session = ? WHERE id = ?")?
        .execute([session, key(id)])?;
    Ok(())
}

/// Counts a stored event anew. A request gets the sum of the events that are left of it, so that
/// reading its transcript again adds just the rest.
pub fn count_again(db: &Connection, usage: &Usage, session: i64) -> Result<()> {
    let id = usage.request_id;
    let mut counted = Counted::of(usage);
    counted.tokens = usage.tokens;
    if !claim(db, id, session, Some(&counted))?
        && let Some(before) = find(db, id)?.and_then(|claim| claim.counted)
    {
        counted.tokens += before.tokens;
        set_counted(db, id, Some(&counted))?;
    }
    Ok(())
}
