//! The ids of spans that stand for no event. Changing one would split traces that were sent.

use crate::event::Id;

/// The id of a turn's span, and of its trace unless it is a sub-agent's.
pub fn turn_span(session_id: &str, turn_id: &str) -> Id {
    Id::of("turn span").with(session_id).with(turn_id)
}
