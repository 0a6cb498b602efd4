//! What the parser of a transcript remembers between lines. The files beside this one give it its methods.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::place::{Place, Thread};
use super::record::Data;
use super::requests::{Counts, Recent};
use crate::agents::calls::OpenCalls;
use crate::agents::context::ResolvedContext;
use crate::agents::emitter::Emitter;
use crate::agents::parser::FileInfo;
use crate::event::{Id, Time};
use crate::json::Str;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LineParser {
    /// Empty before the first line.
    pub session: String,
    /// That of the session's creator. A newer one may have resumed it.
    pub version: String,
    pub start: Place,
    pub here: Place,
    pub started: Time,
    /// The latest time that a line gave.
    pub time: Time,
    /// Whether the lines so far may be a fork's copy of its parent.
    pub may_be_copy: bool,
    /// The last turn of that copy.
    pub copied_turn: Option<Turn>,
    /// A hash of the latest title.
    pub title: u64,
    /// The session's latest turn under the empty name, and each running sub-agent's under its id.
    pub turns: BTreeMap<String, Turn>,
    /// Whether the human named a skill, whose prompt is still to come.
    pub skill_is_typed: bool,
    pub calls: OpenCalls,
    /// The id of a `!` command that is running.
    pub typed_command: Option<String>,
    /// The calls whose commands run on, by a hash of their shell's id.
    pub shells: BTreeMap<u64, String>,
    /// The sub-agents of open calls, by the call's id.
    pub spawned: BTreeMap<String, String>,
    pub meter: Meter,
    #[serde(skip)]
    pub file: FileInfo,
    /// The latest context, and the agent that it is for.
    #[serde(skip)]
    pub context: Option<(String, ResolvedContext)>,
    /// Whether a request was stated that a row may tell better.
    #[serde(skip)]
    pub follows_database: bool,
}

/// A line, with what every part of the parser asks of it.
pub struct At<'a> {
    /// That of its first event.
    pub id: Id,
    /// As the line has it, and a fork's copy of it too.
    pub line_id: Str<'a>,
    pub time: Time,
    /// Empty unless the line is a sub-agent's.
    pub agent: &'a str,
    pub data: &'a Data<'a>,
}

impl At<'_> {
    /// Whether the human wrote this `user.message`.
    pub fn is_typed(&self) -> bool {
        self.agent.is_empty() && self.data.source.is_empty() && !self.data.is_autopilot
    }

    /// Whether it was typed, and not into a running turn.
    pub fn asks_anew(&self) -> bool {
        self.is_typed() && self.data.delivery != "steering"
    }
}

#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub id: String,
    pub started: Time,
    pub latest: Time,
    /// Whether the model's latest message called no tool.
    pub is_answered: bool,
    pub is_ended: bool,
}

impl Turn {
    pub fn beginning(at: &At) -> Turn {
        Turn {
            id: at.line_id.owned().unwrap_or_else(|| at.id.to_string()),
            started: at.time,
            latest: at.time,
            is_answered: false,
            is_ended: false,
        }
    }
}

/// Finds the requests of the versions that write no line with a request's whole counts.
#[derive(Default, Serialize, Deserialize)]
pub struct Meter {
    /// That of the latest message.
    pub model: String,
    /// Whether a version that also writes rows has had the session.
    pub has_rows: bool,
    /// Whether this run, one process's stretch of the file, has had a `session.usage_record`.
    pub has_records: bool,
    /// This run's messages, which wait for its total.
    pub messages: Vec<Message>,
    pub message_ids: Recent,
    /// What the latest shutdown said of each model.
    pub totals: BTreeMap<String, Total>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Message {
    pub time: Time,
    pub agent: String,
    pub turn: Option<String>,
    pub model: String,
    pub output: Option<u64>,
    /// How many messages before it had the same name.
    pub twin: usize,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Total {
    pub requests: u64,
    pub counts: Counts,
}

impl LineParser {
    pub fn namespace(&self) -> Id {
        Id::of("copilot").with(&self.session)
    }

    pub fn thread<'a>(&'a self, agent: &'a str) -> Thread<'a> {
        Thread {
            session: &self.session,
            agent,
            start: &self.start.cwd,
        }
    }

    pub fn turn_id(&self, agent: &str) -> Option<&str> {
        Some(&self.turns.get(agent)?.id)
    }

    pub fn context(&mut self, agent: &str, out: &mut Emitter) -> ResolvedContext {
        if let Some((known, context)) = &self.context
            && known == agent
        {
            return context.clone();
        }
        let thread = self.thread(agent);
        let context = thread.context(&self.here, self.turn_id(agent), out);
        self.context = Some((agent.into(), context.clone()));
        context
    }
}
