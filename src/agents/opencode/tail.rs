//! How far a table was read, by `rowid`.
//!
//! After its last rows are deleted, SQLite gives their numbers to new ones. So a few rows are kept
//! in mind, at growing distances from the end, and reading goes on after the last that still stands.

use rusqlite::{Connection, OptionalExtension, Result};
use serde::{Deserialize, Serialize};

/// A row is remembered at the distances 0, 3, 15, 63 and so on.
const SPREAD: i64 = 4;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Table {
    Message,
    Event,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tail {
    /// The latest first.
    landmarks: Vec<Landmark>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Landmark {
    rowid: i64,
    id: String,
}

impl Tail {
    /// The `rowid` up to which no row is new.
    pub fn position(&self, db: &Connection, table: Table) -> Result<i64> {
        for landmark in &self.landmarks {
            if at_or_before(db, table, landmark.rowid)?.as_ref() == Some(landmark) {
                return Ok(landmark.rowid);
            }
        }
        Ok(0)
    }

    pub fn advance(&mut self, db: &Connection, table: Table, rowid: i64) -> Result<()> {
        self.landmarks.clear();
        let mut reach = 1_i64;
        while reach <= rowid
            && let Some(landmark) = at_or_before(db, table, rowid - (reach - 1))?
        {
            self.landmarks.push(landmark);
            let Some(further) = reach.checked_mul(SPREAD) else {
                break;
            };
            reach = further;
        }
        Ok(())
    }
}

fn at_or_before(db: &Connection, table: Table, rowid: i64) -> Result<Option<Landmark>> {
    let sql = format!("SELECT rowid, id FROM {table} WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1");
    let found = db.prepare_cached(&sql)?.query_row([rowid], |row| {
        Ok(Landmark {
            rowid: row.get(0)?,
            id: row.get(1)?,
        })
    });
    found.optional()
}
