//! The events that argos keeps and ships, their ids and their JSON form.
//!
//! The `#[n(..)]` numbers are the stored form. Never reuse or change one; a new field takes the
//! next number and is an `Option`, so that every stored event still opens.

mod batch;
mod body;
mod id;
pub mod period;
mod time;

use std::sync::Arc;

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use batch::{Batch, DedupScope, LateCount, NewEvent, TextRange};
pub use body::*;
pub use id::Id;
pub use time::Time;

/// The most that `max_tool_bytes` and `max_message_bytes` may be.
pub const MAX_TEXT_LIMIT: usize = 512 << 10;

/// One thing that a coding agent or its user did. Events never change once stored.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Event {
    /// Derived from what happened, so it is the same after a reread and on every machine.
    pub id: Id,
    /// The position in this machine's store. It only grows.
    pub seq: u64,
    pub time: Time,
    #[serde(flatten)]
    pub context: Arc<Context>,
    #[serde(flatten)]
    pub body: Body,
}

/// Where an event happened. The events of a turn share one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema, Encode, Decode)]
pub struct Context {
    #[n(0)]
    pub agent: Agent,
    #[n(1)]
    pub session_id: String,
    /// For a sub-agent, the session that it works for.
    #[n(2)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_session_id: Option<String>,
    #[n(3)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<String>,
    /// The repository's name, which its worktrees share; outside a repository, the folder's name.
    #[n(4)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[n(5)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The top folder of the checkout or worktree.
    #[n(6)]
    #[serde(skip)]
    pub checkout: Option<String>,
}

impl Context {
    /// The session that a person started: this one, or the one a sub-agent works for.
    pub fn root(&self) -> &str {
        self.root_session_id.as_deref().unwrap_or(&self.session_id)
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    Encode,
    Decode,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum Agent {
    #[default]
    #[n(0)]
    Claude,
    #[n(1)]
    Codex,
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Agent::Claude => "claude",
            Agent::Codex => "codex",
        }
    }
}

/// The kinds of event. The numbers are part of the stored form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Kind {
    Session = 0,
    Prompt = 1,
    Reply = 2,
    ToolCall = 3,
    ToolResult = 4,
    FileChange = 5,
    Usage = 6,
    TurnEnd = 7,
    Compaction = 8,
    RateLimit = 9,
    Hook = 10,
    Skill = 11,
}

impl Kind {
    pub fn all() -> &'static [Kind] {
        <Kind as clap::ValueEnum>::value_variants()
    }
}
