//! Finds where the copy of a parent's history ends in a fork or a sub-agent.
//!
//! The copy has fresh timestamps, so only ids or the parent's own file give it away.

use super::meter::Counts;
use super::parent::{ParentFile, ParentHistory, extend};
use super::record::Line;
use super::state::{CodexParser, ReplayedHistory, Review};
use crate::agents::emitter::Emitter;
use crate::agents::parser::version_numbers;
use crate::event::Time;
use crate::json::{Raw, Str};

const MARKS_TURNS: [u32; 3] = [0, 118, 0];
/// A copy is written at once, and no model answers as fast as this.
const SHORTEST_REQUEST_MS: u64 = 1000;

/// Thread and turn ids are UUIDv7, which start with their millisecond. The rest is random.
fn is_made_since(turn: Str, thread: &str) -> bool {
    const TIME_LENGTH: usize = 13;
    turn.0.get(TIME_LENGTH + 1) == Some(&b'7')
        && Some(&turn.0[..TIME_LENGTH]) >= thread.as_bytes().get(..TIME_LENGTH)
}

impl CodexParser {
    /// Whether this line is part of the copy of a parent. If not, the copy is over.
    pub(super) fn is_still_replayed(
        &mut self,
        line: &Line,
        bytes: Raw,
        previous: Time,
        out: &mut Emitter,
    ) -> bool {
        let now = self.time();
        let Some(copy) = &mut self.replayed else {
            return false;
        };
        let payload = &line.payload.value;
        let find_parent = |parent: &str| ParentFile::read(&self.file.path, parent, out);
        let is_own = if payload.starts_turn() {
            copy.has_turn_ids = true;
            copy.is_in_turn = true;
            is_made_since(payload.turn_id, &self.session)
        } else if line.kind == "token_usage_record" && !payload.thread_id.is_empty() {
            payload.thread_id == self.session.as_str()
        } else if line.kind != "event_msg" && is_made_since(payload.turn_id, &self.session) {
            true
        } else if !copy.has_turn_ids && version_numbers(&self.version) < MARKS_TURNS {
            copy.begins_unmarked_turn(line, bytes, now.since(previous), find_parent)
        } else if let Some(info) = &payload.info {
            !copy.is_in_turn
                && now.since(Time(copy.began_ms)) >= SHORTEST_REQUEST_MS
                && copy.leaves_parent(self.meter.total, Counts::of(&info.total), find_parent)
        } else {
            copy.is_in_turn &= !payload.ends_turn();
            false
        };
        if is_own {
            self.replayed = None;
        } else if payload.unwrapped().enters_review() {
            self.review = Some(Review::Unannounced);
        } else if payload.unwrapped().exits_review() || line.kind == "turn_context" {
            self.review = None;
        }
        !is_own
    }
}

impl ReplayedHistory {
    /// Whether the parent's file has the totals before these, and not these.
    fn leaves_parent(
        &mut self,
        before: Option<Counts>,
        total: Counts,
        find_parent: impl FnOnce(&str) -> ParentFile,
    ) -> bool {
        match self
            .parent_file
            .get_or_insert_with(|| find_parent(&self.parent))
        {
            ParentFile::Found(ParentHistory { totals, .. }) => {
                !totals.contains(&total) && before.is_none_or(|before| totals.contains(&before))
            }
            ParentFile::Gone => false,
        }
    }

    /// Without turn ids, a prompt is the fork's own if the parent's file does not lead up to it.
    /// Without that file either, it is the first that follows a new opening context and a pause.
    fn begins_unmarked_turn(
        &mut self,
        line: &Line,
        bytes: Raw,
        elapsed_ms: u64,
        find_parent: impl FnOnce(&str) -> ParentFile,
    ) -> bool {
        let time_passed = elapsed_ms > 0;
        let payload = &line.payload.value;
        self.chain = extend(self.chain, line, bytes);
        self.paused |= self.reopened && time_passed;
        if payload.kind == "token_count" {
            self.reopened = false;
            self.paused = false;
        } else if payload.content.first().is_some_and(|part| {
            part.text
                .head(200)
                .text()
                .starts_with("<environment_context>")
        }) {
            self.reopened = self.has_prompts;
        }
        if !payload.unwrapped().is_prompt() {
            return false;
        }
        self.has_prompts = true;
        match self
            .parent_file
            .get_or_insert_with(|| find_parent(&self.parent))
        {
            ParentFile::Found(parent) if parent.chains.contains(&self.chain) => false,
            // A parent that is still being copied into place may lack the prompt.
            ParentFile::Found(_) => self.reopened || time_passed || self.paused,
            ParentFile::Gone => self.paused,
        }
    }
}
