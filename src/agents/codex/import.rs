//! Another agent's conversation, which Codex can import as the first turns of a thread.
//!
//! It is counted from that agent's own transcript.

use super::record::{Line, is_made_up, prompt_text};
use super::state::{CodexParser, Timed};
use crate::agents::emitter::Emitter;
use crate::event::Amendment;

const IMPORTED_TURN: &[u8] = b"external-import-turn-";

impl CodexParser {
    /// Whether this line is part of an import.
    pub(super) fn is_imported(&mut self, line: &Line) -> bool {
        let turn_id = line.payload.value.turn_id;
        if !turn_id.is_empty() && !is_made_up(turn_id) {
            self.is_in_import = turn_id.0.starts_with(IMPORTED_TURN);
        } else if line.kind == "token_usage_record" || line.kind == "turn_context" {
            self.is_in_import = false;
        }
        self.is_in_import
    }

    /// The first release stored these lines as the thread's own.
    pub(super) fn withdraw_imported(&mut self, line: &Line, out: &mut Emitter) {
        let item = line.payload.value.unwrapped();
        let has_text = item.content.iter().any(|part| !part.text.is_empty());
        let id = if item.is_prompt() {
            self.timed_id(Timed::Prompt).with(prompt_text(item))
        } else if item.role == "assistant" && has_text {
            self.timed_id(Timed::Reply)
        } else if item.starts_turn() {
            self.namespace().with("turn end").with(item.turn_id.0)
        } else {
            return;
        };
        let context = self.context(out);
        out.correct(&context, id, Amendment::Withdraw);
    }
}
