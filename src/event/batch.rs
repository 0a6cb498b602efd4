//! Events on their way from a parser to the store.

use std::sync::Arc;

use minicbor::{Decode, Encode};

use super::body::Body;
use super::context::Context;
use super::correction::Correction;
use super::id::Id;
use super::time::Time;
use super::total::SessionTotal;

#[derive(Default)]
pub struct Batch {
    pub events: Vec<NewEvent>,
    /// The events' long texts, masked, each as one JSON value.
    pub text: Vec<u8>,
    pub late_counts: Vec<LateCount>,
    pub openings: Vec<Opening>,
    pub corrections: Vec<Correction>,
}

/// When a session's file was begun. Of two sessions that hold the same turns, the one that was
/// begun first made them.
#[derive(Clone, Debug)]
pub struct Opening {
    pub session_id: String,
    /// The time of the file's first timed line, which in a fork can be later than what it copied.
    pub first_line: Time,
    /// When the file was created on this disk, which is too late for one that was copied here.
    pub file_created: Time,
}

/// An event that has no `seq` yet, and may turn out to be a repeat.
#[derive(Clone, Debug)]
pub struct NewEvent {
    pub id: Id,
    pub time: Time,
    pub context: Arc<Context>,
    pub body: Body,
    pub text: TextRange,
    pub scope: DedupScope,
}

/// Where a repeat of an event could have been seen.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
#[cbor(index_only)]
pub enum DedupScope {
    /// In its session, or in one that is known to share history with it.
    #[n(0)]
    Related,
    /// In any session. Finding it there shows that the two share history.
    #[n(1)]
    Global,
    /// As `Related`, but the event says nothing of its folder, so only a stored session may have it.
    #[n(2)]
    KnownSessionOnly,
}

/// A place in a batch's or a segment's text. An empty one means no text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub struct TextRange {
    #[n(0)]
    pub start: u32,
    #[n(1)]
    pub length: u32,
}

impl TextRange {
    /// Stands for text that damage took, which a repair may find in its transcript again.
    pub const LOST: TextRange = TextRange {
        start: u32::MAX,
        length: 0,
    };

    /// What was added to `buffer` since it was `start` bytes long.
    pub fn since(start: usize, buffer: &[u8]) -> TextRange {
        TextRange {
            start: start as u32,
            length: (buffer.len() - start) as u32,
        }
    }

    pub fn of(self, text: &[u8]) -> &[u8] {
        text.get(self.start as usize..)
            .and_then(|rest| rest.get(..self.length as usize))
            .unwrap_or_default()
    }

    /// Copies this range of `from` to the end of `to`, and returns its new place.
    pub fn copy(self, from: &[u8], to: &mut Vec<u8>) -> TextRange {
        let start = to.len();
        to.extend_from_slice(self.of(from));
        TextRange::since(start, to)
    }
}

/// Counts that mean something only together with what other files hold, in either order.
pub enum LateCount {
    /// A request whose final count is the `Output` with the same `key`.
    Request {
        key: Id,
        event: Box<NewEvent>,
    },
    Output {
        key: Id,
        output: i64,
    },
    Total(Box<SessionTotal>),
    /// The totals with this `withheld_key` hold requests that are excluded.
    Withheld {
        key: Id,
    },
}
