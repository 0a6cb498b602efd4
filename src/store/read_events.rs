//! Reads events from the log, as far as the connection's rules allow.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::connection::Store;
use super::gate::Gate;
use super::index::Sites;
use super::log::{self, Header, Segment, Selection, Text};
use crate::event::{Event, Time};
use crate::privacy::Rules;

/// How many segments are looked up at a time.
const LOOKAHEAD: usize = 256;

impl Store {
    /// From now on, every read on this connection leaves out what these rules exclude, and masks
    /// what was stored under older ones.
    pub fn restrict(&mut self, rules: &Rules) {
        self.gate = Some(Gate {
            rules: Arc::new(rules.clone()),
        });
    }

    pub(super) fn load(
        &self,
        db: &Connection,
        header: Header,
        selection: Arc<Selection>,
    ) -> Result<Segment> {
        let mut segment = Segment::load(db, &self.folder, header, selection)?;
        if let Some(gate) = &self.gate {
            let mut sites = Sites::new(db);
            segment.restrict(&gate.rules, |context| gate.allows(context, &mut sites))?;
        }
        Ok(segment)
    }

    /// The segments that may hold selected events, in `seq` order.
    ///
    /// Each is read in a transaction of its own, so a slow reader never holds up the WAL's cleaning.
    pub fn segments(
        &self,
        selection: &Selection,
    ) -> impl Iterator<Item = Result<Segment>> + use<'_> {
        let mut rest = Some(selection.clone());
        let mut ahead = VecDeque::new();
        std::iter::from_fn(move || {
            let selection = rest.as_mut()?;
            let next = self.with_index(|db| self.next_segment(db, selection, &mut ahead));
            match &next {
                Ok(Some(segment)) => selection.after_seq = segment.last_seq(),
                Ok(None) | Err(_) => rest = None,
            }
            next.transpose()
        })
    }

    /// `ahead` has the first `seq`s of the next segments, which may since have been merged.
    fn next_segment(
        &self,
        db: &Connection,
        rest: &Selection,
        ahead: &mut VecDeque<u64>,
    ) -> Result<Option<Segment>> {
        ahead.retain(|&seq| seq > rest.after_seq);
        if ahead.is_empty() {
            let headers = log::headers(db, rest, LOOKAHEAD)?;
            ahead.extend(
                headers
                    .iter()
                    .map(|header| header.first_seq.max(rest.after_seq + 1)),
            );
        }
        let Some(&seq) = ahead.front() else {
            return Ok(None);
        };
        let header = Header::holding(db, seq)?;
        header
            .map(|header| self.load(db, header, Arc::new(rest.clone())))
            .transpose()
    }

    /// The selected events in `seq` order. It holds one segment in memory at a time.
    pub fn events(&self, selection: &Selection) -> impl Iterator<Item = Result<Event>> + use<'_> {
        self.segments(selection).flat_map(|segment| {
            match segment.and_then(|segment| segment.events()) {
                Ok(events) => events.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })
    }

    /// Calls `each` with the selected events, without long text. Only those of one kind are in
    /// `seq` order.
    pub fn scan(&self, selection: &Selection, mut each: impl FnMut(Event)) -> Result<()> {
        for segment in self.segments(selection) {
            segment?.for_each(|entry| each(entry.event))?;
        }
        Ok(())
    }

    /// The events at these sorted `seqs`, as far as they still exist.
    pub fn events_at(&self, mut seqs: &[u64], text: Text) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        while let Some(first) = seqs.first() {
            let selection = Selection {
                after_seq: first.saturating_sub(1),
                text,
                ..Selection::default()
            };
            let Some(segment) = self.segments(&selection).next().transpose()? else {
                break;
            };
            let (here, later) =
                seqs.split_at(seqs.partition_point(|&seq| seq <= segment.last_seq()));
            let is_wanted = |event: &Event| here.binary_search(&event.seq).is_ok();
            events.extend(segment.events()?.into_iter().filter(is_wanted));
            seqs = later;
        }
        Ok(events)
    }

    /// Runs `decode` on every core, and hands its results to `each` in `seq` order.
    pub fn decode<T: Send>(
        &self,
        selection: &Selection,
        decode: impl Fn(Segment) -> Result<T> + Sync,
        each: impl FnMut(T),
    ) -> Result<()> {
        self.read(|db| {
            let shared = Arc::new(selection.clone());
            let headers = log::headers(db, selection, usize::MAX)?.into_iter();
            in_parallel(
                headers.map(|header| self.load(db, header, shared.clone())),
                decode,
                each,
            )
        })
    }

    /// As `decode`, but from the segment with the latest event back, for as long as `is_wanted`
    /// holds for that time.
    pub fn decode_latest_first<T: Send>(
        &self,
        selection: &Selection,
        is_wanted: impl Fn(Time) -> bool,
        decode: impl Fn(Segment) -> Result<T> + Sync,
        each: impl FnMut(T),
    ) -> Result<()> {
        self.read(|db| {
            let shared = Arc::new(selection.clone());
            let headers = log::headers_latest_first(db, selection)?.into_iter();
            let headers = headers.take_while(|header| is_wanted(header.max_time));
            in_parallel(
                headers.map(|header| self.load(db, header, shared.clone())),
                decode,
                each,
            )
        })
    }

    /// How many events follow `after_seq`, and the time of the newest event among their segments.
    pub fn count_after(&self, after_seq: u64) -> Result<(u64, Option<Time>)> {
        self.read(|db| {
            let mut select = db.prepare_cached(
                "SELECT coalesce(sum(min(events, last_seq - ?1)), 0), max(max_time) FROM segments
                 WHERE last_seq > ?1 AND events > 0",
            )?;
            let (count, newest): (u64, Option<i64>) =
                select.query_row([after_seq], |row| row.try_into())?;
            Ok((count, newest.map(Time)))
        })
    }
}

/// This thread reads a few segments ahead of the pool, so memory does not grow with their number.
pub(super) fn in_parallel<T: Send>(
    segments: impl Iterator<Item = Result<Segment>>,
    decode: impl Fn(Segment) -> Result<T> + Sync,
    mut each: impl FnMut(T),
) -> Result<()> {
    let decode = &decode;
    rayon::in_place_scope_fifo(|scope| {
        let mut pending: VecDeque<mpsc::Receiver<Result<T>>> = VecDeque::new();
        let mut finish = |result: mpsc::Receiver<Result<T>>| {
            result.recv().context("a worker died")?.map(&mut each)
        };
        for segment in segments {
            let segment = segment?;
            let (sender, receiver) = mpsc::sync_channel(1);
            scope.spawn_fifo(move |_| drop(sender.send(decode(segment))));
            pending.push_back(receiver);
            if pending.len() > 2 * rayon::current_num_threads()
                && let Some(oldest) = pending.pop_front()
            {
                finish(oldest)?;
            }
        }
        pending.into_iter().try_for_each(finish)
    })
}
