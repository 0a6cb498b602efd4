//! Each sink's cursor, its latest error, and the events that it refused.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use super::{Selection, Store};
use crate::event::{Event, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SinkState {
    /// Every event up to this `seq` was delivered, set aside, or is in `memory`.
    pub cursor: u64,
    pub memory: Option<Vec<u8>>,
    pub sent_time: Option<Time>,
    /// Cleared by the next delivery.
    pub error: Option<(Time, String)>,
    pub refused_in_a_row: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct SetAside {
    pub seq: u64,
    /// More than 1 where a sink did not say which of a batch it rejected; `seq` is then the batch's first.
    pub count: u64,
    pub reason: String,
}

impl Store {
    pub fn sink_state(&self, sink: &str) -> Result<SinkState> {
        let mut select = self.db.prepare_cached(
            "SELECT cursor, memory, sent_time, error_time, error, refused_in_a_row FROM sinks WHERE name = ?",
        )?;
        let state = select.query_row([sink], |row| {
            let time = |column| row.get::<_, Option<i64>>(column).map(|time| time.map(Time));
            Ok(SinkState {
                cursor: row.get(0)?,
                memory: row.get(1)?,
                sent_time: time(2)?,
                error: time(3)?.zip(row.get(4)?),
                refused_in_a_row: row.get(5)?,
            })
        });
        Ok(state.optional()?.unwrap_or_default())
    }

    /// Moves a sink's cursor together with what it refused on the way.
    pub fn save_sink(&self, sink: &str, state: &SinkState, refused: &[SetAside]) -> Result<()> {
        let SinkState {
            cursor,
            memory,
            sent_time,
            error,
            refused_in_a_row,
        } = state;
        let (error_time, error) = error.as_ref().map(|(time, error)| (time.0, error)).unzip();
        let db = self.db.unchecked_transaction()?;
        db.prepare_cached("INSERT OR REPLACE INTO sinks VALUES (?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![
                sink,
                cursor,
                memory,
                sent_time.map(|time| time.0),
                error,
                error_time,
                refused_in_a_row
            ])?;
        set_aside(&db, sink, refused)?;
        Ok(db.commit()?)
    }

    /// Keeps the error's first line, and the time of the first in a row, which tells how long the sink is down.
    pub fn note_sink_error(&self, sink: &str, error: &str) -> Result<()> {
        let mut upsert = self.db.prepare_cached(
            "INSERT INTO sinks (name, error, error_time) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE
             SET error = ?2, error_time = coalesce(error_time, ?3) WHERE error IS NOT ?2",
        )?;
        upsert.execute(params![
            sink,
            error.lines().next().unwrap_or_default(),
            Time::now().0
        ])?;
        Ok(())
    }

    pub fn replace_set_aside(
        &self,
        sink: &str,
        retried: &[u64],
        refused: &[SetAside],
    ) -> Result<()> {
        let db = self.db.unchecked_transaction()?;
        for seq in retried {
            db.prepare_cached("DELETE FROM set_aside WHERE sink = ? AND seq = ?")?
                .execute(params![sink, seq])?;
        }
        set_aside(&db, sink, refused)?;
        Ok(db.commit()?)
    }

    pub fn set_aside_by(&self, sink: &str) -> Result<Vec<SetAside>> {
        let mut select = self.db.prepare_cached(
            "SELECT seq, count, reason FROM set_aside WHERE sink = ? ORDER BY seq",
        )?;
        let rows = select.query_map([sink], |row| {
            Ok(SetAside {
                seq: row.get(0)?,
                count: row.get(1)?,
                reason: row.get(2)?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn count_set_aside(&self, sink: &str) -> Result<u64> {
        let mut select = self
            .db
            .prepare_cached("SELECT coalesce(sum(count), 0) FROM set_aside WHERE sink = ?")?;
        Ok(select.query_row([sink], |row| row.get(0))?)
    }

    /// The events at these sorted `seqs`, as far as they still exist.
    pub fn events_at(&self, mut seqs: &[u64], text: bool) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        while let Some(first) = seqs.first() {
            let selection = Selection {
                after_seq: first.saturating_sub(1),
                text,
                ..Selection::default()
            };
            let Some(block) = self.blocks(&selection).next().transpose()? else {
                break;
            };
            let here;
            (here, seqs) = seqs.split_at(seqs.partition_point(|&seq| seq <= block.last_seq()));
            events.extend(
                block
                    .events()?
                    .into_iter()
                    .filter(|event| here.binary_search(&event.seq).is_ok()),
            );
        }
        Ok(events)
    }
}

fn set_aside(db: &Connection, sink: &str, refused: &[SetAside]) -> Result<()> {
    for SetAside { seq, count, reason } in refused {
        db.prepare_cached("INSERT OR REPLACE INTO set_aside VALUES (?, ?, ?, ?)")?
            .execute(params![sink, seq, count, reason])?;
    }
    Ok(())
}
