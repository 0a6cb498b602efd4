//! What the server is known to hold of one session, and the one request that may be on its way.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::session::Mark;
use super::wire::{self, RowKey, Stored};
use crate::event::Time;

/// The part of a ledger that the queue and `argos status` read for every session.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// The server has the events up to this `seq`, from the time `since` on.
    pub synced_seq: u64,
    pub since: Time,
    pub sight: Sight,
    /// Uploads that may or may not have arrived, and that cannot be checked.
    pub held: u64,
    /// Why the latest attempt failed.
    pub trouble: Option<String>,
    pub has_other_writer: bool,
    /// Whether the server called some messages or a call invalid.
    pub has_set_aside: bool,
}

/// What the latest reading back showed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Sight {
    #[default]
    Readable,
    Forbidden,
    TooLarge,
    /// Another user's or another project's. It is left alone.
    Foreign,
    /// Deleted on the dashboard. It is not uploaded again.
    Deleted,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// `None` until the first look at the server.
    pub since: Option<Time>,
    /// Spans of time before `since` that the server already has, so that new messages do not wipe them out.
    pub shared: Vec<(Time, Time)>,
    pub contents: Contents,
    /// Whether `contents` is just what was last read.
    pub is_verified: bool,
    pub was_seen: bool,
    /// Usage before this time may be there unseen.
    pub unseen_until: Time,
    /// The marks that were told: those up to a time, by someone else, and these.
    pub told_until: Time,
    pub told: BTreeSet<u64>,
    pub flight: Option<Flight>,
    /// How often the server has called an upload too large.
    pub halvings: u32,
    /// The digest of messages that it will not take.
    pub refused_messages: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    pub events: u64,
    pub rows: Vec<RowKey>,
    /// Their [`wire::digest`].
    pub messages: u64,
    /// The earliest and the latest time in it.
    pub span: Option<(Time, Time)>,
}

impl From<Stored> for Contents {
    fn from(stored: Stored) -> Contents {
        let rows: Vec<_> = stored
            .usage_timeline
            .iter()
            .map(wire::StoredRow::key)
            .collect();
        let times = rows
            .iter()
            .map(|row| Time(row.0))
            .chain(stored.messages.iter().map(|message| message.timestamp));
        let span = times.clone().min().zip(times.max());
        Contents {
            events: stored.event_count,
            messages: wire::digest(&stored.messages),
            rows,
            span,
        }
    }
}

/// A request that is written down before it is sent.
#[derive(Default, Serialize, Deserialize)]
pub struct Flight {
    /// When it was sent; once it has an outcome, the time of that.
    pub time: Time,
    pub marks: Vec<u64>,
    pub rows: Vec<RowKey>,
    pub messages: Option<u64>,
    /// If nothing else is left to send, the `seq` that the session is then synced up to.
    pub completes: Option<u64>,
    pub is_accepted: bool,
    /// The server answered with an error of its own, so it has stopped working on it.
    pub has_failed: bool,
}

impl Ledger {
    /// Whether the flight has made it into `now`: its event, and all that it carried.
    pub fn arrival(&self, flight: &Flight, now: &Contents) -> (bool, bool) {
        let mut surplus: HashMap<RowKey, i64> = flight.rows.iter().map(|&row| (row, 0)).collect();
        for (rows, sign) in [
            (&now.rows, 1),
            (&self.contents.rows, -1),
            (&flight.rows, -1),
        ] {
            for row in rows {
                surplus.entry(*row).and_modify(|count| *count += sign);
            }
        }
        let has_event = flight.is_accepted || now.events > self.contents.events;
        let has_rows = surplus.values().all(|&count| count >= 0);
        (
            has_event,
            has_event && has_rows && flight.messages.is_none_or(|digest| digest == now.messages),
        )
    }

    /// Counts a flight as arrived without having seen it. Messages can be sent twice, so they need a 202.
    pub fn assume(&mut self, flight: Flight) {
        self.told.extend(flight.marks);
        self.contents.events += 1;
        self.contents.rows.extend(flight.rows);
        if let Some(digest) = flight.messages {
            self.contents.messages = if flight.is_accepted { digest } else { 0 };
        }
    }

    /// Turns and calls cannot be read back. Events beyond those that the usage and messages explain
    /// stand for the next ones, if a lost store could have told them.
    pub fn infer_told(&mut self, marks: &[Mark], lost_until: Time) {
        let (explained, later): (Vec<_>, Vec<_>) =
            marks.iter().partition(|mark| mark.time <= self.told_until);
        let surplus = (self.contents.events as usize).saturating_sub(explained.len());
        self.told.extend(
            later
                .iter()
                .filter(|mark| mark.time <= lost_until)
                .take(surplus)
                .map(|mark| mark.id),
        );
    }

    pub fn may_leave(&self, time: Time) -> bool {
        self.since.is_some_and(|since| time >= since)
            || self
                .shared
                .iter()
                .any(|&(from, to)| (from..=to).contains(&time))
    }

    /// Takes up the enrolment's time. A project that was stopped and enrolled again has a new one.
    pub fn allow(&mut self, since: Time) {
        let before = self.since.replace(since);
        if let Some((from, to)) = self
            .contents
            .span
            .filter(|_| before.is_none_or(|before| before < since))
        {
            self.shared.push((before.unwrap_or(from), to));
        }
    }
}
