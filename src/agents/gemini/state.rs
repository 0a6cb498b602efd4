//! What the parser remembers between records. The files beside this one give it its methods.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::record::Line;
use crate::agents::context::ResolvedContext;
use crate::agents::parser::FileInfo;
use crate::event::{Id, Time};

/// Enough for a message with dozens of calls.
const MAX_RECENT: usize = 64;
/// A shorter id than this may recur in other sessions.
const UNIQUE_LENGTH: usize = 16;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GeminiParser {
    pub session: String,
    pub is_subagent: bool,
    /// For a sub-agent, the session that it works for.
    pub parent: Option<String>,
    pub project_hash: String,
    pub started: Option<Time>,
    /// Empty while it is unknown.
    pub folder: String,
    pub is_announced: bool,
    /// The time of the latest message.
    pub time: Option<Time>,
    /// The latest model, since an empty answer names none.
    pub model: String,
    pub turn: Option<Turn>,
    /// Whether the messages are those that an import copied from another session.
    pub in_import: bool,
    /// That session, if its file is still there.
    pub original: Option<String>,
    /// Whether the messages are history that is written again under new ids.
    pub in_replay: bool,
    pub recent: Recent,
    #[serde(skip)]
    pub file: FileInfo,
    #[serde(skip)]
    pub has_sought_folder: bool,
    /// That of the current turn.
    #[serde(skip)]
    pub context: Option<ResolvedContext>,
}

#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub id: String,
    pub started: Time,
    pub latest: Option<Activity>,
    pub has_ended: bool,
}

/// What a turn did last, and when.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Activity {
    Answer(Time),
    Work(Time),
}

/// The latest events. A message is written again whenever one of its calls moves on.
#[derive(Default, Serialize, Deserialize)]
pub struct Recent(VecDeque<u64>);

impl Recent {
    /// Returns whether the event is new.
    pub fn insert(&mut self, id: Id) -> bool {
        if self.0.contains(&id.short()) {
            return false;
        }
        if self.0.len() == MAX_RECENT {
            self.0.pop_front();
        }
        self.0.push_back(id.short());
        true
    }
}

/// A message with its times.
pub struct Message<'l, 'a> {
    pub line: &'l Line<'a>,
    pub time: Time,
    /// The same for ids, in which no file's time may be.
    pub id_time: Time,
}

impl Message<'_, '_> {
    /// The id of one of its events, which is the same in every copy.
    pub fn id(&self, namespace: &str) -> Id {
        let id = Id::of(namespace).with(self.line.id.0);
        if self.line.id.0.len() < UNIQUE_LENGTH {
            id.with_number(self.id_time.0 as u64)
        } else {
            id
        }
    }
}

pub fn subagent_session_id(parent: &str, agent: &str) -> String {
    if agent.len() < UNIQUE_LENGTH {
        format!("{parent}:{agent}")
    } else {
        agent.into()
    }
}
