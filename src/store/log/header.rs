//! A segment's row in `segments`.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Row};

use crate::event::{Kind, Time};

pub const COLUMNS: &str = "last_seq, first_seq, min_time, max_time, events, kinds, text_size, \
                           text_file, masked_by, has_losses";

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub last_seq: u64,
    pub first_seq: u64,
    pub min_time: Time,
    pub max_time: Time,
    pub events: u64,
    /// A bit for each kind of event that it has.
    pub kinds: u64,
    pub text_size: usize,
    pub text_file: Option<String>,
    /// The `mask_revision` of the rules that it was last held against.
    pub masked_by: u64,
    /// Damage took events from it.
    pub has_losses: bool,
}

impl Header {
    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Header> {
        Ok(Header {
            last_seq: row.get(0)?,
            first_seq: row.get(1)?,
            min_time: Time(row.get(2)?),
            max_time: Time(row.get(3)?),
            events: row.get(4)?,
            kinds: row.get(5)?,
            text_size: row.get(6)?,
            text_file: row.get(7)?,
            masked_by: row.get::<_, i64>(8)? as u64,
            has_losses: row.get(9)?,
        })
    }

    /// The segment that holds this `seq`, or else the next.
    pub fn holding(db: &Connection, seq: u64) -> Result<Option<Header>> {
        let query =
            format!("SELECT {COLUMNS} FROM segments WHERE last_seq >= ? ORDER BY last_seq LIMIT 1");
        let mut select = db.prepare_cached(&query)?;
        Ok(select.query_row([seq], Header::from_row).optional()?)
    }

    /// The segments that meet a condition, which may end in an order and a limit.
    pub fn all_where(
        db: &Connection,
        condition: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Vec<Header>> {
        let mut select =
            db.prepare_cached(&format!("SELECT {COLUMNS} FROM segments WHERE {condition}"))?;
        let headers = select.query_map(parameters, Header::from_row)?;
        Ok(headers.collect::<Result<_, _>>()?)
    }

    pub(super) fn has_kind(&self, kind: Kind) -> bool {
        self.kinds >> kind as u64 & 1 == 1
    }
}
