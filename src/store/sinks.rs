//! Each sink's cursor, its latest error, and the events that it refused.

use anyhow::Result;
use rusqlite::{OptionalExtension, params};
use serde::Serialize;

use super::Store;
use crate::event::Time;

#[derive(Clone, Debug, Default)]
pub struct SinkState {
    /// Every event up to this `seq` was delivered, set aside, or is in `memory`.
    pub cursor: u64,
    pub memory: Option<Vec<u8>>,
    pub sent_time: Option<Time>,
    /// Cleared by the next delivery.
    pub error: Option<(Time, String)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SetAside {
    pub seq: u64,
    pub reason: String,
}

impl Store {
    pub fn sink_state(&self, sink: &str) -> Result<SinkState> {
        let mut select =
            self.db.prepare_cached("SELECT cursor, memory, sent_time, error_time, error FROM sinks WHERE name = ?")?;
        let state = select.query_row([sink], |row| {
            let time = |column| row.get::<_, Option<i64>>(column).map(|time| time.map(Time));
            Ok(SinkState {
                cursor: row.get(0)?,
                memory: row.get(1)?,
                sent_time: time(2)?,
                error: time(3)?.zip(row.get(4)?),
            })
        });
        Ok(state.optional()?.unwrap_or_default())
    }

    /// Moves a sink's cursor, unless someone else has moved it from `from`.
    pub fn advance_sink(
        &self,
        sink: &str,
        from: u64,
        to: u64,
        memory: Option<&[u8]>,
        sent_time: Option<Time>,
    ) -> Result<()> {
        let mut upsert = self.db.prepare_cached(
            "INSERT INTO sinks (name, cursor, memory, sent_time) VALUES (?1, ?3, ?4, ?5) ON CONFLICT DO UPDATE
             SET cursor = ?3, memory = ?4, sent_time = coalesce(?5, sent_time), error = NULL, error_time = NULL WHERE cursor = ?2",
        )?;
        upsert.execute(params![sink, from, to, memory, sent_time.map(|time| time.0)])?;
        Ok(())
    }

    /// Keeps the time of the first error in a row, which tells how long the sink has been down.
    pub fn note_sink_error(&self, sink: &str, error: &str) -> Result<()> {
        let mut upsert = self.db.prepare_cached(
            "INSERT INTO sinks (name, error, error_time) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE
             SET error = ?2, error_time = coalesce(error_time, ?3) WHERE error IS NOT ?2",
        )?;
        upsert.execute(params![sink, error, Time::now().0])?;
        Ok(())
    }

    pub fn set_aside(&self, sink: &str, seq: u64, reason: &str) -> Result<()> {
        self.db
            .prepare_cached("INSERT OR REPLACE INTO set_aside VALUES (?, ?, ?)")?
            .execute(params![sink, seq, reason])?;
        Ok(())
    }

    pub fn set_aside_by(&self, sink: &str) -> Result<Vec<SetAside>> {
        let mut select = self.db.prepare_cached("SELECT seq, reason FROM set_aside WHERE sink = ? ORDER BY seq")?;
        Ok(select
            .query_map([sink], |row| Ok(SetAside { seq: row.get(0)?, reason: row.get(1)? }))?
            .collect::<Result<_, _>>()?)
    }
}
