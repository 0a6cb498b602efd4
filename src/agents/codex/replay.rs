//! Finds where the copy of a parent's history ends in a fork or a sub-agent.
//!
//! The copy has fresh timestamps, so nothing in a single line gives it away.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::record::{Line, Rare};
use super::turns::Review;
use super::{Codex, file_name, is_transcript};
use crate::agents::version_numbers;
use crate::event::{AgentName, Id, Time};
use crate::json::{self, Raw};
use crate::source::{self, LineBuffer, Root};

const MARKS_TURNS: [u32; 3] = [0, 118, 0];

#[derive(Default, Serialize, Deserialize)]
pub struct Copy {
    parent: String,
    /// A hash of every item since the header.
    chain: u64,
    has_turn_ids: bool,
    /// Whether the opening context was written again, and time then passed, since the last request.
    reopened: bool,
    paused: bool,
    has_prompts: bool,
    /// The parent's chain at each of its prompts; `None` inside if its file is gone.
    #[serde(skip)]
    parent_chains: Option<Option<Vec<u64>>>,
}

impl Copy {
    pub fn of(parent: String) -> Copy {
        Copy {
            parent,
            ..Copy::default()
        }
    }
}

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

fn chains_at_prompts(fork: &Path, parent: &str) -> Option<Vec<u64>> {
    let home = fork
        .ancestors()
        .find(|folder| folder.ends_with("sessions") || folder.ends_with("archived_sessions"))?
        .parent()?;
    let roots = ["sessions", "archived_sessions"].map(|name| Root {
        agent: crate::agents::codex::NAME,
        path: home.join(name),
        depth: 8,
        is_transcript,
    });
    let mut files = roots
        .iter()
        .flat_map(|root| source::find(root, &root.path))
        .flatten();
    let file = files.find(|file| file_name(&file.path).contains(parent))?;
    let mut buffer = LineBuffer::default();
    let (_, mut lines) = source::open(&file.path, |_| None, &mut buffer).ok()?;
    let (mut chain, mut chains) = (0, Vec::new());
    while let Some(line) = lines.next_line().ok()? {
        json::for_each_record(line.bytes, |line: &Line, bytes| {
            chain = extend(chain, line, Raw(bytes));
            chains.extend(line.payload.value.unwrapped().is_prompt().then_some(chain));
        });
    }
    Some(chains)
}

impl Codex {
    /// Whether this line is part of the copy. If not, the copy is over.
    pub(super) fn is_still_copy(&mut self, line: &Line, bytes: Raw, previous: Time) -> bool {
        let Some(copy) = &mut self.copy else {
            return false;
        };
        let payload = &line.payload.value;
        let is_own = if payload.kind == "task_started" || payload.kind == "turn_started" {
            copy.has_turn_ids = true;
            // Thread and turn ids are UUIDv7, which sort by time.
            payload.turn_id.0.get(14) == Some(&b'7') && payload.turn_id.0 > self.session.as_bytes()
        } else if !copy.has_turn_ids && version_numbers(&self.version) < MARKS_TURNS {
            copy.begins_unmarked_turn(line, bytes, self.time_ms > previous.0, &self.source.path)
        } else {
            false
        };
        if is_own {
            self.copy = None;
        } else if payload.unwrapped().enters_review() {
            self.review = Some(Review::Unannounced);
        } else if payload.unwrapped().exits_review() || line.kind == "turn_context" {
            self.review = None;
        }
        !is_own
    }
}

impl Copy {
    /// Without turn ids, a prompt is the fork's own if the parent's file does not lead up to it.
    /// Without that file either, it is the first that follows a new opening context and a pause.
    fn begins_unmarked_turn(
        &mut self,
        line: &Line,
        bytes: Raw,
        time_passed: bool,
        path: &Path,
    ) -> bool {
        let payload = &line.payload.value;
        self.chain = extend(self.chain, line, bytes);
        self.paused |= self.reopened && time_passed;
        if payload.kind == "token_count" {
            (self.reopened, self.paused) = (false, false);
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
            .parent_chains
            .get_or_insert_with(|| chains_at_prompts(path, &self.parent))
        {
            Some(chains) if chains.contains(&self.chain) => false,
            // A parent that is still being copied into place may lack the prompt.
            Some(_) => self.reopened || time_passed || self.paused,
            None => self.paused,
        }
    }
}
