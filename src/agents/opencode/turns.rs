//! Which turn a message is in, and how a turn ends.
//!
//! An answer names the user message that it follows. OpenCode makes such messages itself too, for
//! a compaction and to go on after one, and those stay in the turn before them.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::record::{Part, Record};
use crate::event::{Id, Outcome};

/// Enough for all the sessions that can be at work at once.
const MAX_REMEMBERED: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub struct Turn {
    pub id: String,
    pub started_ms: i64,
}

/// What the answers to a user message need to know of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    /// A hash of its session's id.
    pub session: u64,
    pub created_ms: i64,
    pub turn: Turn,
    /// How many texts of its prompt were emitted.
    pub texts: usize,
    pub is_automatic_compaction: bool,
}

impl Question {
    /// One that begins a turn.
    pub fn new(record: &Record, id: &str, created_ms: i64) -> Question {
        Question {
            id: id.into(),
            session: Id::default().with(record.session.id.0).short(),
            created_ms,
            turn: Turn {
                id: id.into(),
                started_ms: created_ms,
            },
            texts: 0,
            is_automatic_compaction: false,
        }
    }
}

/// The latest user messages, the one that was used last at the end.
#[derive(Default, Serialize, Deserialize)]
pub struct Questions(VecDeque<Question>);

impl Questions {
    pub fn take(&mut self, id: &str) -> Option<Question> {
        let index = self.0.iter().rposition(|question| question.id == id)?;
        self.0.remove(index)
    }

    pub fn put(&mut self, question: Question) {
        if self.0.len() >= MAX_REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back(question);
    }

    /// The turn that its session was in when `later` was written.
    pub fn turn_before(&self, later: &Question) -> Option<Turn> {
        let earlier = self.0.iter().filter(|question| {
            question.session == later.session && question.created_ms <= later.created_ms
        });
        let latest = earlier.max_by_key(|question| question.created_ms)?;
        Some(latest.turn.clone())
    }
}

/// The call that stands for a `!` command. No model made it, so its message has no step.
pub fn shell_command<'r, 'a>(record: &'r Record<'a>) -> Option<&'r Part<'a>> {
    if record.has_part("step-start") {
        return None;
    }
    record.parts_of("tool").find(|call| call.tool == "bash")
}

/// How an assistant's message ends its turn. `None` if the turn goes on.
pub fn outcome(record: &Record) -> Option<Outcome> {
    let message = record.message.as_ref()?;
    if !message.is_completed() {
        return None;
    }
    if let Some(error) = &message.error {
        if error.name == "MessageAbortedError" {
            return Some(Outcome::Interrupted);
        }
        return Some(Outcome::Failed);
    }
    if shell_command(record).is_some() {
        return Some(Outcome::Completed);
    }
    let mut calls = record.parts_of("tool");
    if calls.any(|call| call.state.is_declined_for_good()) {
        return Some(Outcome::Interrupted);
    }
    // Some providers say `stop` also when they call a tool.
    let goes_on = record.has_part("tool")
        || message.is_summary
        || matches!(message.finish.0, b"tool-calls" | b"unknown");
    (!goes_on).then_some(Outcome::Completed)
}
