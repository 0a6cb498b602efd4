//! Each consumer's cursor, its latest error, and the events that it rejected.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;

use crate::event::Time;
use crate::store::connection::Store;

/// How far a sink or another consumer has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cursor {
    /// Every event up to this one was delivered, was rejected, or is in `state`.
    pub seq: u64,
    /// What the consumer holds back, in its own form.
    pub state: Option<Vec<u8>>,
    pub sent_time: Option<Time>,
    /// Why it fails, and since when. The next delivery clears it.
    pub error: Option<(Time, String)>,
    pub rejected_in_a_row: u64,
}

/// An event that a sink will never accept.
#[derive(Clone, Debug, Serialize)]
pub struct Rejected {
    pub seq: u64,
    /// More than 1 where a sink did not say which of a batch it rejected. `seq` is then the
    /// batch's first.
    pub count: u64,
    pub reason: String,
}

impl Store {
    pub fn cursor(&self, name: &str) -> Result<Cursor> {
        self.read(|db| {
            let mut select = db.prepare_cached(
                "SELECT seq, state, sent_time, error_time, error, rejected_in_a_row
                 FROM cursors WHERE name = ?",
            )?;
            let found = select.query_row([name], cursor_of).optional()?;
            Ok(found.unwrap_or_default())
        })
    }

    /// Moves a cursor, together with what was rejected on the way.
    pub fn save_cursor(&self, name: &str, cursor: &Cursor, rejected: &[Rejected]) -> Result<()> {
        self.write(|db| {
            let mut replace = db.prepare_cached(
                "INSERT OR REPLACE INTO cursors
                 (name, seq, state, sent_time, error_time, error, rejected_in_a_row)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
            )?;
            replace.execute(params![
                name,
                cursor.seq,
                cursor.state,
                cursor.sent_time.map(|time| time.0),
                cursor.error.as_ref().map(|(time, _)| time.0),
                cursor.error.as_ref().map(|(_, error)| error),
                cursor.rejected_in_a_row,
            ])?;
            add_rejected(db, name, rejected)
        })
    }

    /// Keeps the error's first line, and the time of the first error in a row.
    pub fn note_cursor_error(&self, name: &str, error: &str) -> Result<()> {
        let first_line = error.lines().next().unwrap_or_default();
        self.write(|db| {
            let mut upsert = db.prepare_cached(
                "INSERT INTO cursors (name, error, error_time) VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET error = ?2, error_time = coalesce(error_time, ?3)
                 WHERE error IS NOT ?2",
            )?;
            upsert.execute(params![name, first_line, Time::now().0])?;
            Ok(())
        })
    }

    /// Drops the events at `retried` from a sink's list, and adds those that it has now rejected.
    pub fn replace_rejected(
        &self,
        name: &str,
        retried: &[u64],
        rejected: &[Rejected],
    ) -> Result<()> {
        self.write(|db| {
            let mut delete =
                db.prepare_cached("DELETE FROM rejected WHERE sink = ? AND seq = ?")?;
            for seq in retried {
                delete.execute(params![name, seq])?;
            }
            add_rejected(db, name, rejected)
        })
    }

    /// In `seq` order.
    pub fn rejected_by(&self, name: &str) -> Result<Vec<Rejected>> {
        self.read(|db| {
            let mut select = db.prepare_cached(
                "SELECT seq, count, reason FROM rejected WHERE sink = ? ORDER BY seq",
            )?;
            let rows = select.query_map([name], |row| {
                Ok(Rejected {
                    seq: row.get(0)?,
                    count: row.get(1)?,
                    reason: row.get(2)?,
                })
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    pub fn count_rejected(&self, name: &str) -> Result<u64> {
        self.read(|db| {
            let mut select =
                db.prepare_cached("SELECT coalesce(sum(count), 0) FROM rejected WHERE sink = ?")?;
            Ok(select.query_row([name], |row| row.get(0))?)
        })
    }
}

fn cursor_of(row: &Row) -> rusqlite::Result<Cursor> {
    let time = |column| row.get::<_, Option<i64>>(column).map(|time| time.map(Time));
    Ok(Cursor {
        seq: row.get(0)?,
        state: row.get(1)?,
        sent_time: time(2)?,
        error: time(3)?.zip(row.get(4)?),
        rejected_in_a_row: row.get(5)?,
    })
}

fn add_rejected(db: &Connection, name: &str, rejected: &[Rejected]) -> Result<()> {
    let mut insert = db.prepare_cached(
        "INSERT OR REPLACE INTO rejected (sink, seq, count, reason) VALUES (?, ?, ?, ?)",
    )?;
    for Rejected { seq, count, reason } in rejected {
        insert.execute(params![name, seq, count, reason])?;
    }
    Ok(())
}
