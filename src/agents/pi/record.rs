//! The parts of a line of pi that events need.

use crate::event::Time;
use crate::json::{Raw, Record, Str, StrOr, objects};

objects! {
    /// The header, or an entry after it.
    struct Entry<'a> {
        "type" => kind: Str<'a>,
        "timestamp" => timestamp: Str<'a>,
        "id" => id: Str<'a>,
        "cwd" => cwd: Str<'a>,
        "parentSession" => parent_session: Str<'a>,
        "branchedFrom" => branched_from: Str<'a>,
        "message" => message: Message<'a>,
        "provider" => provider: Str<'a>,
        "model" => model: Str<'a>,
        "modelId" => model_id: Str<'a>,
        "usage" => usage: Counts,
        "summary" => summary: Str<'a>,
        "tokensBefore" => tokens_before: Option<u64>,
        "name" => name: Str<'a>,
    }

    struct Message<'a> {
        "role" => role: Str<'a>,
        "content" => content: StrOr<'a, Vec<Block<'a>>>,
        "timestamp" => timestamp: Option<i64>,
        "durationMs" => duration_ms: Option<u64>,
        "provider" => provider: Str<'a>,
        "model" => model: Str<'a>,
        "responseModel" => response_model: Str<'a>,
        "usage" => usage: Counts,
        "stopReason" => stop_reason: Str<'a>,
        "rawStopReason" => raw_stop_reason: Str<'a>,
        "errorMessage" => error: Str<'a>,
        "toolCallId" => call_id: Str<'a>,
        "toolName" => tool: Str<'a>,
        "isError" => is_error: bool,
        "details" => details: Raw<'a>,
        "nestedCalls" => nested: NestedCalls<'a>,
        "command" => command: Str<'a>,
        "output" => output: Str<'a>,
        "cancelled" => is_cancelled: bool,
        "excludeFromContext" => is_hidden_from_model: bool,
    }

    struct Block<'a> {
        "type" => kind: Str<'a>,
        "text" => text: Str<'a>,
        "id" => id: Str<'a>,
        "name" => name: Str<'a>,
        "arguments" => arguments: Raw<'a>,
    }

    struct Counts {
        "input" => input: u64,
        "cacheRead" => cache_read: u64,
        "cacheWrite" => cache_write: u64,
        "cacheWrite1h" => cache_write_1h: u64,
        "output" => output: u64,
        "reasoning" => reasoning: u64,
    }

    /// The arguments of any tool that is known.
    struct Arguments<'a> {
        "command" => command: Str<'a>,
        "path" => path: Str<'a>,
        "content" => content: Str<'a>,
        "agent" => agent: Str<'a>,
        "cwd" => cwd: Str<'a>,
        "tasks" => tasks: Vec<Task<'a>>,
        "chain" => chain: Vec<Task<'a>>,
    }

    struct Task<'a> {
        "agent" => agent: Str<'a>,
        "cwd" => cwd: Str<'a>,
    }

    /// What a tool adds to its result. Each tool has a shape of its own.
    struct Details<'a> {
        "diff" => diff: Str<'a>,
        "results" => results: Vec<SubagentRun<'a>>,
        "calls" => calls: Vec<CallPreview<'a>>,
    }

    struct SubagentRun<'a> {
        "agent" => agent: Str<'a>,
        "task" => task: Str<'a>,
        "messages" => messages: Vec<Message<'a>>,
    }

    struct NestedCalls<'a> {
        "calls" => calls: Vec<NestedCall<'a>>,
    }

    struct NestedCall<'a> {
        "id" => id: Str<'a>,
        "name" => name: Str<'a>,
        "arguments" => arguments: Raw<'a>,
        "status" => status: Str<'a>,
        "durationMs" => duration_ms: Option<u64>,
        "error" => error: Str<'a>,
    }

    /// A nested call with the start of its arguments' JSON.
    struct CallPreview<'a> {
        "id" => id: Str<'a>,
        "args" => arguments: Str<'a>,
    }
}

impl<'a> Record<'a> for Entry<'a> {
    fn is_top_level(&self) -> bool {
        !self.kind.is_empty() && !self.timestamp.is_empty()
    }
}

impl Entry<'_> {
    /// Whether it is understood to hold nothing that an event needs.
    pub fn is_ignored(&self) -> bool {
        match self.kind.0 {
            b"thinking_level_change" | b"context_edit" | b"label" => true,
            b"custom" | b"custom_message" => true,
            b"message" => self.message.is_ignored(),
            _ => false,
        }
    }
}

impl<'a> Message<'a> {
    /// The system prompt, and what extensions tell the model.
    pub fn is_ignored(&self) -> bool {
        matches!(self.role.0, b"system" | b"custom" | b"hookMessage")
    }

    /// Whether the human sent it then or later. One that steers a turn is older than the entry
    /// before it, which tells it from one that follows a kill.
    pub fn is_typed_since(&self, time: Time) -> bool {
        match self.role.0 {
            b"user" => self.timestamp.is_none_or(|typed| typed >= time.0),
            b"bashExecution" => true,
            _ => false,
        }
    }

    pub fn blocks(&self, kind: &str) -> impl Iterator<Item = &Block<'a>> {
        let blocks = self.content.other.iter();
        blocks.filter(move |block| block.kind == kind)
    }

    /// Its texts that are not empty.
    pub fn texts(&self) -> Vec<Str<'a>> {
        let parts = self.blocks("text").map(|block| block.text);
        let texts = parts.chain([self.content.string]);
        texts.filter(|text| !text.is_empty()).collect()
    }
}
