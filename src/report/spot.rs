//! Where and when something happened.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::event::{Context, Event, Time};
use crate::store::Head;

/// Stands for a turn's id, which would be a third of a ledger's memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TurnKey(pub u64);

impl TurnKey {
    pub fn of(id: &str) -> TurnKey {
        TurnKey(xxh3_64(id.as_bytes()))
    }
}

#[derive(Clone)]
pub(super) struct Spot {
    /// Its `turn_id` may be left out.
    pub context: Arc<Context>,
    pub turn: Option<TurnKey>,
    pub time: Time,
}

impl From<Head<'_>> for Spot {
    fn from(head: Head) -> Spot {
        Spot {
            context: head.context.clone(),
            turn: head.turn_id.map(TurnKey::of),
            time: head.time,
        }
    }
}

impl From<&Event> for Spot {
    fn from(event: &Event) -> Spot {
        Spot {
            context: event.context.clone(),
            turn: event.context.turn_id.as_deref().map(TurnKey::of),
            time: event.time,
        }
    }
}
