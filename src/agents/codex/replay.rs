//! Finds where the copy of a parent's history ends in a fork or a sub-agent.
//!
//! The copy has fresh timestamps, so nothing in a single line gives it away.

use std::ops::ControlFlow;
use std::path::Path;

use super::files::roots_beside;
use super::record::{Line, Rare};
use super::state::{CodexParser, ParentFile, ReplayedHistory, Review};
use crate::agents::emitter::Emitter;
use crate::agents::parser::version_numbers;
use crate::agents::surroundings::Surroundings;
use crate::event::{Id, Time};
use crate::json::{self, Raw};

const MARKS_TURNS: [u32; 3] = [0, 118, 0];

/// Only the items count: a fork has one more header than its parent, and a migration rewrites events.
fn extend(chain: u64, line: &Line, bytes: Raw) -> u64 {
    if line.kind != "response_item" {
        return chain;
    }
    let payload: serde_json::Value = bytes.parse::<Rare>().payload.parse();
    let fields = ["type", "role", "call_id", "content"].map(|key| payload[key].to_string());
    Id::default()
        .with_number(chain)
        .with(fields.join("\n"))
        .short()
}

fn chains_at_prompts(files: &dyn Surroundings, fork: &Path, parent: &str) -> Option<Vec<u64>> {
    let path = roots_beside(fork)?
        .iter()
        .find_map(|root| files.find(root, parent))?;
    let mut chain = 0;
    let mut chains = Vec::new();
    let mut follow = |bytes: &[u8]| {
        json::for_each_record(bytes, |line: &Line, bytes| {
            chain = extend(chain, line, Raw(bytes));
            if line.payload.value.unwrapped().is_prompt() {
                chains.push(chain);
            }
        });
        ControlFlow::Continue(())
    };
    files.for_each_line(&path, &mut follow).ok()?;
    Some(chains)
}

impl CodexParser {
    /// Whether this line is part of the copy. If not, the copy is over.
    pub(super) fn is_still_replayed(
        &mut self,
        line: &Line,
        bytes: Raw,
        previous: Time,
        out: &Emitter,
    ) -> bool {
        let Some(copy) = &mut self.replayed else {
            return false;
        };
        let payload = &line.payload.value;
        let is_own = if payload.kind == "task_started" || payload.kind == "turn_started" {
            copy.has_turn_ids = true;
            // Thread and turn ids are UUIDv7, which sort by time.
            payload.turn_id.0.get(14) == Some(&b'7') && payload.turn_id.0 > self.session.as_bytes()
        } else if !copy.has_turn_ids && version_numbers(&self.version) < MARKS_TURNS {
            let find_parent = |parent: &str| {
                chains_at_prompts(out.surroundings(), &self.file.path, parent)
                    .map_or(ParentFile::Gone, ParentFile::Chains)
            };
            copy.begins_unmarked_turn(line, bytes, Time(self.time_ms).since(previous), find_parent)
        } else {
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
            ParentFile::Chains(chains) if chains.contains(&self.chain) => false,
            // A parent that is still being copied into place may lack the prompt.
            ParentFile::Chains(_) => self.reopened || time_passed || self.paused,
            ParentFile::Gone => self.paused,
        }
    }
}
