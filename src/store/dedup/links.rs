//! Which segments hold a session's events, and the ids of those events.

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::{Connection, params};

use crate::event::Id;

/// New ids for each session, by its number.
#[derive(Default)]
pub struct Links(HashMap<i64, Vec<u8>>);

impl Links {
    pub fn add(&mut self, session: i64, id: Id) {
        self.add_short(session, id.short());
    }

    pub fn add_short(&mut self, session: i64, id: u64) {
        self.0.entry(session).or_default().extend(id.to_le_bytes());
    }

    /// Notes that the segment with this `seq` holds them.
    pub fn save(self, db: &Connection, seq: u64) -> Result<()> {
        for (session, ids) in self.0 {
            insert(db, session, seq, &ids)?;
        }
        Ok(())
    }
}

fn insert(db: &Connection, session: i64, seq: u64, ids: &[u8]) -> Result<()> {
    db.prepare_cached("INSERT INTO session_segments (session, last_seq, ids) VALUES (?, ?, ?)")?
        .execute(params![session, seq, ids])?;
    Ok(())
}

/// The short ids in a stored list.
pub fn ids_in(list: &[u8]) -> impl Iterator<Item = u64> {
    list.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

/// Joins a session's rows for segments that were merged into one.
pub fn merge(db: &Connection, session: i64, first_seq: u64, last_seq: u64) -> Result<()> {
    let mut delete = db.prepare_cached(
        "DELETE FROM session_segments WHERE session = ? AND last_seq BETWEEN ? AND ? RETURNING ids",
    )?;
    let lists = delete.query_map(params![session, first_seq, last_seq], |row| row.get(0))?;
    let lists: Vec<Vec<u8>> = lists.collect::<Result<_, _>>()?;
    insert(db, session, last_seq, &lists.concat())
}
