//! What each kind of event says.
//!
//! A field marked `#[cbor(skip)]` is not stored with the event: text is compressed apart from it,
//! and a cost is worked out on the way out.

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{Id, Kind, Time};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, Encode, Decode)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cbor(flat)]
pub enum Body {
    #[n(0)]
    Session(#[n(0)] Box<Session>),
    #[n(1)]
    Prompt(#[n(0)] Prompt),
    #[n(2)]
    Reply(#[n(0)] Reply),
    #[n(3)]
    ToolCall(#[n(0)] ToolCall),
    #[n(4)]
    ToolResult(#[n(0)] ToolResult),
    #[n(5)]
    FileChange(#[n(0)] FileChange),
    #[n(6)]
    Usage(#[n(0)] Usage),
    #[n(7)]
    TurnEnd(#[n(0)] TurnEnd),
    #[n(8)]
    Compaction(#[n(0)] Compaction),
    #[n(9)]
    RateLimit(#[n(0)] RateLimit),
    #[n(10)]
    Hook(#[n(0)] Hook),
    #[n(11)]
    Skill(#[n(0)] Skill),
}

impl Body {
    pub fn kind(&self) -> Kind {
        match self {
            Body::Session(_) => Kind::Session,
            Body::Prompt(_) => Kind::Prompt,
            Body::Reply(_) => Kind::Reply,
            Body::ToolCall(_) => Kind::ToolCall,
            Body::ToolResult(_) => Kind::ToolResult,
            Body::FileChange(_) => Kind::FileChange,
            Body::Usage(_) => Kind::Usage,
            Body::TurnEnd(_) => Kind::TurnEnd,
            Body::Compaction(_) => Kind::Compaction,
            Body::RateLimit(_) => Kind::RateLimit,
            Body::Hook(_) => Kind::Hook,
            Body::Skill(_) => Kind::Skill,
        }
    }

    /// Fills in the long text that is stored apart from the event.
    pub fn set_text(&mut self, value: Value) {
        match (self, value) {
            (Body::ToolCall(call), value) => call.input = Some(value),
            (Body::Prompt(prompt), Value::String(text)) => prompt.text = Some(text),
            (Body::Reply(reply), Value::String(text)) => reply.text = Some(text),
            (Body::ToolResult(result), Value::String(text)) => result.output = Some(text),
            (Body::TurnEnd(end), Value::String(text)) => end.error = Some(text),
            _ => {}
        }
    }

    /// Removes everything that a person, a model or a tool wrote, and keeps the figures.
    pub fn drop_text(&mut self) {
        match self {
            Body::Session(session) => session.title = None,
            Body::Prompt(prompt) => (prompt.text, prompt.preview) = (None, None),
            Body::Reply(reply) => reply.text = None,
            Body::ToolCall(call) => (call.input, call.command) = (None, None),
            Body::ToolResult(result) => result.output = None,
            Body::TurnEnd(end) => end.error = None,
            Body::FileChange(_)
            | Body::Usage(_)
            | Body::Compaction(_)
            | Body::RateLimit(_)
            | Body::Hook(_)
            | Body::Skill(_) => {}
        }
    }
}

/// A session began. A later event for the same session adds what was learned since, such as a title.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Session {
    /// The working folder.
    #[n(0)]
    pub cwd: Option<String>,
    /// The main checkout, which a worktree belongs to.
    #[n(1)]
    pub repository: Option<String>,
    /// The git remote, without credentials.
    #[n(2)]
    pub remote: Option<String>,
    #[n(3)]
    pub client: Option<String>,
    #[n(4)]
    pub version: Option<String>,
    /// For a sub-agent, the session that started it.
    #[n(5)]
    pub parent_session_id: Option<String>,
    /// For a sub-agent, the tool call that started it.
    #[n(6)]
    pub parent_call_id: Option<String>,
    #[n(7)]
    pub subagent_type: Option<String>,
    #[n(8)]
    pub forked_from: Option<String>,
    #[n(9)]
    pub title: Option<String>,
}

/// Something that the human typed.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Prompt {
    #[cbor(skip)]
    pub text: Option<String>,
    /// The slash command's name, without the slash.
    #[n(0)]
    pub slash_command: Option<String>,
    /// The start of the text, so that lists need not decompress it.
    #[n(1)]
    #[serde(skip)]
    pub preview: Option<String>,
}

/// Something that the model said to the human, without its reasoning.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Reply {
    #[cbor(skip)]
    pub text: Option<String>,
}

/// The model called a tool.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct ToolCall {
    #[n(0)]
    pub call_id: String,
    #[n(1)]
    pub name: String,
    #[cbor(skip)]
    pub input: Option<Value>,
    /// Made by a Codex code-mode script, not by the model itself.
    #[n(2)]
    pub nested: bool,
    /// For a shell tool, the start of the command.
    #[n(3)]
    pub command: Option<String>,
    #[n(4)]
    pub mcp_server: Option<String>,
    /// The skill that the call loads.
    #[n(5)]
    pub skill: Option<String>,
    /// The type of sub-agent that the call starts.
    #[n(6)]
    pub subagent_type: Option<String>,
    /// For a call that waits on a running command, the call that started it.
    #[n(7)]
    pub polls_call_id: Option<String>,
}

/// A tool call ended.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct ToolResult {
    #[n(0)]
    pub call_id: String,
    #[n(1)]
    pub name: Option<String>,
    #[n(2)]
    pub failed: bool,
    #[n(3)]
    pub nested: bool,
    #[n(4)]
    pub exit_code: Option<i64>,
    #[n(5)]
    pub duration_ms: Option<u64>,
    #[cbor(skip)]
    pub output: Option<String>,
    /// The sub-agent that the call started.
    #[n(6)]
    pub subagent_session_id: Option<String>,
}

/// An edit that was applied.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct FileChange {
    /// Absolute. For a move, the new path.
    #[n(0)]
    pub path: String,
    #[n(1)]
    pub op: Operation,
    /// For a move, the old path.
    #[n(2)]
    pub from: Option<String>,
    #[n(3)]
    pub lines_added: u64,
    #[n(4)]
    pub lines_removed: u64,
    #[n(5)]
    pub call_id: String,
    #[n(6)]
    pub nested: bool,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode,
)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum Operation {
    #[default]
    #[n(0)]
    Add,
    #[n(1)]
    Update,
    #[n(2)]
    Delete,
    #[n(3)]
    Move,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Operation::Add => "add",
            Operation::Update => "update",
            Operation::Delete => "delete",
            Operation::Move => "move",
        }
    }
}

/// The tokens of one model request. If its count grows later, a further event carries the difference.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Usage {
    #[n(0)]
    pub request_id: Id,
    #[n(1)]
    pub model: String,
    /// Input that was neither read from the cache nor written to it.
    #[n(2)]
    pub input: u64,
    #[n(3)]
    pub cache_read: u64,
    #[n(4)]
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour.
    #[n(5)]
    pub cache_write_1h: u64,
    /// Includes `reasoning`.
    #[n(6)]
    pub output: u64,
    #[n(7)]
    pub reasoning: u64,
    #[n(8)]
    pub web_searches: u64,
    /// Such as `fast`, `priority` or `flex`. Absent for the standard tier.
    #[n(9)]
    pub tier: Option<String>,
    /// Where inference was pinned to, such as `us`.
    #[n(10)]
    pub region: Option<String>,
    #[n(11)]
    pub earlier: Option<Earlier>,
    /// True for a request outside the conversation, such as an advisor pass.
    #[n(12)]
    pub side_request: Option<bool>,
    /// An API-price estimate. Absent for a model with no known price.
    #[cbor(skip)]
    pub cost_usd: Option<f64>,
}

impl Usage {
    /// The size of the whole request's input, cached or not.
    pub fn context_tokens(&self) -> u64 {
        self.earlier
            .as_ref()
            .map_or(self.input + self.cache_read + self.cache_write, |earlier| {
                earlier.context
            })
    }
}

/// On an event that carries a difference: what earlier events counted for the same request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Earlier {
    /// Input, cached or not.
    #[n(0)]
    pub context: u64,
    #[n(1)]
    pub output: u64,
    #[n(2)]
    pub reasoning: u64,
}

/// A turn ended.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct TurnEnd {
    #[n(0)]
    pub outcome: Outcome,
    #[n(1)]
    pub duration_ms: Option<u64>,
    #[cbor(skip)]
    pub error: Option<String>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode,
)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum Outcome {
    #[default]
    #[n(0)]
    Completed,
    #[n(1)]
    Interrupted,
    #[n(2)]
    Failed,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Completed => "completed",
            Outcome::Interrupted => "interrupted",
            Outcome::Failed => "failed",
        }
    }
}

/// The conversation was replaced by a summary.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Compaction {
    /// `manual` or `auto`, where the agent records it.
    #[n(0)]
    pub trigger: Option<String>,
    #[n(1)]
    pub tokens_before: Option<u64>,
}

/// The recorded rate limits changed.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct RateLimit {
    #[n(0)]
    pub limit_id: Option<String>,
    #[n(1)]
    pub plan: Option<String>,
    #[n(2)]
    pub primary: Option<Window>,
    #[n(3)]
    pub secondary: Option<Window>,
}

/// One rate-limit window.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Window {
    #[n(0)]
    pub used_percent: f64,
    #[n(1)]
    pub window_minutes: Option<u64>,
    #[n(2)]
    pub resets_at: Option<Time>,
}

/// Something that only a hook can tell.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Hook {
    /// The agent's name for the hook event, such as `PermissionRequest`.
    #[n(0)]
    pub name: String,
    #[n(1)]
    pub tool: Option<String>,
    #[n(2)]
    pub call_id: Option<String>,
    /// Why a session ended.
    #[n(3)]
    pub reason: Option<String>,
    /// The time at a permission prompt. It includes the tool's own time where the agent does not report that.
    #[n(4)]
    pub waited_ms: Option<u64>,
}

/// The human named a skill. One that the model picks is a `tool_call` with `skill`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Encode, Decode)]
pub struct Skill {
    #[n(0)]
    pub name: String,
}
