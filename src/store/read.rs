//! Reads events back.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result};
use foldhash::HashMap;
use rusqlite::{OptionalExtension, params};

use super::Store;
use super::block::{Block, Header};
use crate::event::{Event, Kind, Time};

/// Which events to read. The default is all of them, without their long text.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Empty for every kind.
    pub kinds: Vec<Kind>,
    pub after_seq: u64,
    /// Inclusive.
    pub since: Option<Time>,
    /// Exclusive.
    pub until: Option<Time>,
    /// Whole session ids. A sub-agent is a session of its own.
    pub sessions: Option<HashSet<String>>,
    pub text: bool,
}

impl Selection {
    pub fn of(kinds: &[Kind]) -> Selection {
        Selection {
            kinds: kinds.to_vec(),
            ..Selection::default()
        }
    }

    fn bounds(&self) -> (i64, i64) {
        (
            self.since.map_or(i64::MIN, |time| time.0),
            self.until.map_or(i64::MAX, |time| time.0),
        )
    }

    pub(super) fn covers(&self, time: Time) -> bool {
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time < until)
    }
}

pub struct StoredSession {
    pub name: String,
    /// Shared by a session, its sub-agents and its forks.
    pub family: i64,
    /// 0 for one that is only known as another's root, or was forgotten.
    pub last_time: Time,
}

impl Store {
    /// The blocks that may hold selected events, in `seq` order.
    ///
    /// Each is read in a transaction of its own, so a slow reader never holds up the log's cleaning.
    pub fn blocks(&self, selection: &Selection) -> impl Iterator<Item = Result<Block>> + use<'_> {
        let selection = Arc::new(selection.clone());
        let mut cursor = Some(selection.after_seq);
        let mut holders = None;
        std::iter::from_fn(move || {
            let block = self
                .next_block(&selection, cursor?, &mut holders)
                .transpose()?;
            cursor = block.as_ref().ok().map(Block::last_seq);
            Some(block.map_err(|error| self.explain(error)))
        })
    }

    fn next_block(
        &self,
        selection: &Arc<Selection>,
        cursor: u64,
        holders: &mut Option<Vec<u64>>,
    ) -> Result<Option<Block>> {
        let _snapshot = self.snapshot()?;
        let mut floor = cursor;
        let mut select = self.db.prepare_cached(
            "SELECT last_seq, text_size, text_file, max_time >= ?2 AND min_time < ?3 FROM blocks
             WHERE last_seq > ?1 AND (?4 OR max_time >= ?2 AND min_time < ?3) ORDER BY last_seq LIMIT 1",
        )?;
        let (since, until) = selection.bounds();
        loop {
            if let Some(sessions) = &selection.sessions {
                let holders = match holders {
                    Some(holders) => holders,
                    None => holders.insert(self.holders(sessions, cursor)?),
                };
                let Some(next) = holders.get(holders.partition_point(|&seq| seq <= floor)) else {
                    return Ok(None);
                };
                floor = next - 1;
            }
            let found = select.query_row(params![floor, since, until, holders.is_some()], |row| {
                Ok((header(row)?, row.get(3)?))
            });
            match found.optional()? {
                Some((header, true)) => {
                    return Block::load(
                        &self.db,
                        &self.text_folder(),
                        header,
                        selection.clone(),
                        cursor,
                    )
                    .map(Some);
                }
                Some((header, false)) => floor = header.last_seq,
                None => return Ok(None),
            }
        }
    }

    /// Makes the statements until its drop see one state of the store.
    fn snapshot(&self) -> Result<Option<rusqlite::Transaction<'_>>> {
        let begin = || {
            rusqlite::Transaction::new_unchecked(&self.db, rusqlite::TransactionBehavior::Deferred)
        };
        Ok(self.db.is_autocommit().then(begin).transpose()?)
    }

    /// For each block that holds events of these sessions, a `seq` inside it.
    fn holders(&self, sessions: &HashSet<String>, after_seq: u64) -> Result<Vec<u64>> {
        let mut select = self.db.prepare_cached(
            "SELECT last_seq FROM session_blocks JOIN sessions ON id = session WHERE name = ? AND last_seq > ?",
        )?;
        let mut holders = Vec::new();
        for name in sessions {
            for seq in select.query_map(params![name, after_seq], |row| row.get(0))? {
                holders.push(seq?);
            }
        }
        holders.sort_unstable();
        Ok(holders)
    }

    /// The selected events in `seq` order. It holds one block in memory at a time.
    pub fn events(&self, selection: &Selection) -> impl Iterator<Item = Result<Event>> + use<'_> {
        self.blocks(selection).flat_map(|block| {
            let (events, error) = match block.and_then(|block| block.events()) {
                Ok(events) => (events, None),
                Err(error) => (Vec::new(), Some(Err(error))),
            };
            events.into_iter().map(Ok).chain(error)
        })
    }

    /// Calls `each` with the selected events, without long text. Only those of one kind are in `seq` order.
    pub fn scan(&self, selection: &Selection, mut each: impl FnMut(Event)) -> Result<()> {
        self.blocks(selection)
            .try_for_each(|block| block?.for_each(|event, _| each(event)))
    }

    /// Runs `decode` on every core, and hands its results to `each` in `seq` order.
    pub fn decode<T: Send>(
        &self,
        selection: &Selection,
        decode: impl Fn(Block) -> Result<T> + Sync,
        each: impl FnMut(T),
    ) -> Result<()> {
        let _snapshot = self.snapshot()?;
        in_parallel(self.blocks(selection), decode, each)
    }

    /// As `decode`, but from the block with the latest event back, for as long as `is_wanted` holds for that time.
    pub fn decode_latest_first<T: Send>(
        &self,
        selection: &Selection,
        is_wanted: impl Fn(Time) -> bool,
        decode: impl Fn(Block) -> Result<T> + Sync,
        each: impl FnMut(T),
    ) -> Result<()> {
        let _snapshot = self.snapshot()?;
        let (since, until) = selection.bounds();
        let mut select = self.db.prepare_cached(
            "SELECT last_seq, text_size, text_file, max_time FROM blocks
             WHERE max_time >= ? AND min_time < ? ORDER BY max_time DESC",
        )?;
        let shared = Arc::new(selection.clone());
        let blocks = select
            .query_map([since, until], |row| Ok((header(row)?, Time(row.get(3)?))))?
            .take_while(|row| row.as_ref().map_or(true, |(_, latest)| is_wanted(*latest)))
            .map(|row| {
                Block::load(
                    &self.db,
                    &self.text_folder(),
                    row?.0,
                    shared.clone(),
                    selection.after_seq,
                )
            });
        in_parallel(blocks, decode, each)
    }

    /// Every session, in order of name.
    pub fn sessions(&self) -> Result<Vec<StoredSession>> {
        let mut select = self
            .db
            .prepare_cached("SELECT name, family, last_time FROM sessions ORDER BY name")?;
        let rows = select.query_map([], |row| {
            Ok(StoredSession {
                name: row.get(0)?,
                family: row.get(1)?,
                last_time: Time(row.get(2)?),
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The time of each session's latest event.
    pub fn last_times(&self) -> Result<HashMap<String, Time>> {
        let mut select = self
            .db
            .prepare_cached("SELECT name, last_time FROM sessions WHERE last_time > 0")?;
        Ok(select
            .query_map([], |row| Ok((row.get(0)?, Time(row.get(1)?))))?
            .collect::<Result<_, _>>()?)
    }

    /// How many events follow `after_seq`, and the time of the newest event among their blocks.
    pub fn count_after(&self, after_seq: u64) -> Result<(u64, Option<Time>)> {
        let mut select = self.db.prepare_cached(
            "SELECT coalesce(sum(min(events, last_seq - ?1)), 0), max(max_time) FROM blocks WHERE last_seq > ?1",
        )?;
        Ok(select.query_row([after_seq], |row| {
            Ok((row.get(0)?, row.get::<_, Option<i64>>(1)?.map(Time)))
        })?)
    }
}

fn header(row: &rusqlite::Row) -> rusqlite::Result<Header> {
    Ok(Header {
        last_seq: row.get(0)?,
        text_size: row.get(1)?,
        text_file: row.get(2)?,
    })
}

/// This thread reads a few blocks ahead of the pool, so memory does not grow with their number.
fn in_parallel<T: Send>(
    blocks: impl Iterator<Item = Result<Block>>,
    decode: impl Fn(Block) -> Result<T> + Sync,
    mut each: impl FnMut(T),
) -> Result<()> {
    let decode = &decode;
    rayon::in_place_scope_fifo(|scope| {
        let mut pending = VecDeque::new();
        let mut finish = |result: mpsc::Receiver<Result<T>>| {
            result.recv().context("a worker died")?.map(&mut each)
        };
        for block in blocks {
            let (block, (sender, receiver)) = (block?, mpsc::sync_channel(1));
            scope.spawn_fifo(move |_| drop(sender.send(decode(block))));
            pending.push_back(receiver);
            if pending.len() > 4 * rayon::current_num_threads() {
                pending.pop_front().map(&mut finish).transpose()?;
            }
        }
        pending.into_iter().try_for_each(finish)
    })
}
