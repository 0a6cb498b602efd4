//! The parts of a Codex line that events need.

use crate::event::IMAGE;
use crate::json::{Entries, Malformed, Raw, Read, Reader, Record, Str, StrOr, objects};

objects! {
    struct Line<'a> {
        "timestamp" => timestamp: Str<'a>,
        "type" => kind: Str<'a>,
        "payload" => payload: Present<Payload<'a>>,
    }

    /// The fields of every payload and item. In 0.29 and in the index of titles, a line is one of these.
    struct Payload<'a> {
        "type" => kind: Str<'a>,
        "id" => id: Str<'a>,
        "turn_id" => turn_id: Str<'a>,
        "call_id" => call_id: Str<'a>,
        "item" => item: Option<Box<Payload<'a>>>,
        "role" => role: Str<'a>,
        "content" => content: Vec<Part<'a>>,
        "message" => message: Str<'a>,
        "name" => name: Str<'a>,
        "namespace" => namespace: Str<'a>,
        "arguments" => arguments: Raw<'a>,
        "input" => input: Str<'a>,
        "action" => action: Raw<'a>,
        "output" => output: StrOr<'a, Vec<Part<'a>>>,
        "status" => status: Str<'a>,
        "success" => success: Option<bool>,
        "changes" => changes: Entries<'a, FileEdit<'a>>,
        "command" => command: Raw<'a>,
        "aggregated_output" => aggregated_output: Str<'a>,
        "exit_code" => exit_code: Option<i64>,
        "duration" => duration: Option<Duration>,
        "duration_ms" => duration_ms: Option<u64>,
        "server" => server: Str<'a>,
        "tool" => tool: Str<'a>,
        "invocation" => invocation: Raw<'a>,
        "result" => result: Raw<'a>,
        "error" => error: Raw<'a>,
        "last_agent_message" => last_agent_message: Raw<'a>,
        "info" => info: Option<TokenInfo>,
        "usage" => usage: Option<Tokens>,
        "response_id" => response_id: Str<'a>,
        "rate_limits" => rate_limits: Raw<'a>,
        "model" => model: Str<'a>,
        "cwd" => cwd: Str<'a>,
        "git" => git: Raw<'a>,
        "thread_settings" => thread_settings: Raw<'a>,
        "target" => target: Raw<'a>,
        "user_facing_hint" => hint: Str<'a>,
        "agent_thread_id" => agent_thread_id: Str<'a>,
        "kind" => subkind: Str<'a>,
        "thread_id" => thread_id: Str<'a>,
        "images" => images: Vec<Str<'a>>,
        "local_images" => local_images: Vec<Str<'a>>,
        "goal" => goal: Goal<'a>,
        "turnId" => goal_turn_id: Str<'a>,
    }

    struct Goal<'a> {
        "objective" => objective: Str<'a>,
    }

    struct Part<'a> {
        "type" => kind: Str<'a>,
        "text" => text: Str<'a>,
    }

    struct FileEdit<'a> {
        "type" => kind: Str<'a>,
        "content" => content: Str<'a>,
        "unified_diff" => diff: Str<'a>,
        "move_path" => move_path: Str<'a>,
    }

    struct Duration {
        "secs" => seconds: u64,
        "nanos" => nanoseconds: u64,
    }

    struct TokenInfo {
        "total_token_usage" => total: Tokens,
        "last_token_usage" => last: Option<Tokens>,
    }

    struct Tokens {
        "input_tokens" => input: u64,
        "cached_input_tokens" => cached: u64,
        "cache_write_input_tokens" => cache_write: u64,
        "output_tokens" => output: u64,
        "reasoning_output_tokens" => reasoning: u64,
    }

    struct RateLimits<'a> {
        "limit_id" => limit_id: Str<'a>,
        "plan_type" => plan: Str<'a>,
        "primary" => primary: Option<LimitWindow>,
        "secondary" => secondary: Option<LimitWindow>,
    }

    struct LimitWindow {
        "used_percent" => used_percent: f64,
        "window_minutes" => minutes: Option<u64>,
        "resets_at" => resets_at: Option<u64>,
        "resets_in_seconds" => resets_in: Option<u64>,
    }

    struct Settings<'a> {
        "service_tier" => tier: Str<'a>,
        "instructions" => instructions: Str<'a>,
    }

    struct Git<'a> {
        "branch" => branch: Str<'a>,
        "repository_url" => remote: Str<'a>,
    }

    /// A line once more, for the few records whose payload has fields of its own.
    struct Rare<'a> {
        "payload" => payload: Raw<'a>,
        "record_type" => record_type: Str<'a>,
        "thread_name" => thread_name: Str<'a>,
        "updated_at" => updated_at: Str<'a>,
    }

    struct SessionMeta<'a> {
        "id" => id: Str<'a>,
        "session_id" => root_id: Str<'a>,
        "forked_from_id" => forked_from: Str<'a>,
        "parent_thread_id" => parent_id: Str<'a>,
        "history_base" => history_base: Raw<'a>,
        "cwd" => cwd: Str<'a>,
        "originator" => originator: Str<'a>,
        "cli_version" => version: Str<'a>,
        "source" => source: SessionSource<'a>,
        "git" => git: Git<'a>,
    }

    struct SessionSource<'a> {
        "subagent" => subagent: Option<StrOr<'a, Subagent<'a>>>,
    }

    struct Subagent<'a> {
        "thread_spawn" => spawn: Spawn<'a>,
        "other" => other: Str<'a>,
    }

    struct Spawn<'a> {
        "parent_thread_id" => parent_id: Str<'a>,
        "agent_role" => role: Str<'a>,
    }

    /// A call's arguments, or the `action` of a `local_shell_call`.
    struct Arguments<'a> {
        "cmd" => cmd: StrOr<'a, Vec<Str<'a>>>,
        "command" => command: StrOr<'a, Vec<Str<'a>>>,
        "workdir" => workdir: Str<'a>,
        "working_directory" => working_directory: Str<'a>,
        "input" => input: Str<'a>,
        "patch" => patch: Str<'a>,
        "session_id" => process: Option<i64>,
        "agent_type" => agent_type: Str<'a>,
    }

    /// An output that is itself JSON.
    struct JsonOutput<'a> {
        "output" => output: Str<'a>,
        "metadata" => metadata: OutputMetadata,
        "agent_id" => agent_id: Str<'a>,
    }

    struct OutputMetadata {
        "exit_code" => exit_code: Option<i64>,
        "duration_seconds" => seconds: Option<f64>,
    }

    struct McpResult<'a> {
        "Ok" => ok: Raw<'a>,
        "Err" => error: Str<'a>,
        "isError" => is_error: bool,
        "content" => content: Vec<Part<'a>>,
    }
}

impl<'a> Payload<'a> {
    /// In a paginated file, the item that stands for an event.
    pub fn unwrapped(&self) -> &Payload<'a> {
        match &self.item {
            Some(item) if self.kind == "item_completed" => item,
            _ => self,
        }
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self.kind.0, b"user_message" | b"UserMessage")
    }

    pub fn starts_turn(&self) -> bool {
        matches!(self.kind.0, b"task_started" | b"turn_started")
    }

    pub fn ends_turn(&self) -> bool {
        matches!(
            self.kind.0,
            b"task_complete" | b"turn_complete" | b"turn_aborted"
        )
    }

    pub fn has_image(&self) -> bool {
        !self.images.is_empty()
            || !self.local_images.is_empty()
            || self.content.iter().any(Part::is_image)
    }

    pub fn enters_review(&self) -> bool {
        matches!(self.kind.0, b"entered_review_mode" | b"EnteredReviewMode")
    }

    pub fn exits_review(&self) -> bool {
        matches!(self.kind.0, b"exited_review_mode" | b"ExitedReviewMode")
    }
}

impl Part<'_> {
    fn is_image(&self) -> bool {
        self.kind.0.ends_with(b"image")
    }
}

/// A migration adds marks with such ids to old turns. Without them, a file reads as it did before.
pub fn is_made_up(turn_id: Str) -> bool {
    turn_id.0.starts_with(b"rollout-")
}

/// The whole text of a prompt.
pub fn prompt_text(prompt: &Payload) -> String {
    prompt
        .message
        .owned()
        .unwrap_or_else(|| joined(&prompt.content))
}

/// The parts of an output, with a word for each image.
pub fn texts<'a>(parts: &[Part<'a>]) -> Vec<Str<'a>> {
    parts
        .iter()
        .map(|part| {
            if part.is_image() {
                Str(IMAGE.as_bytes())
            } else {
                part.text
            }
        })
        .collect()
}

pub fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

pub fn joined(parts: &[Part]) -> String {
    parts
        .iter()
        .filter(|part| !part.text.is_empty())
        .map(|part| part.text.text())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Like an `Option`, but filled in place: a payload is too large to move for every line.
#[derive(Default)]
pub struct Present<T> {
    pub is_present: bool,
    pub value: T,
}

impl<'a, T: Read<'a>> Read<'a> for Present<T> {
    fn starts_with(byte: u8) -> bool {
        T::starts_with(byte)
    }

    fn read(&mut self, reader: &mut Reader<'a>) -> Result<(), Malformed> {
        self.is_present = true;
        self.value.read(reader)
    }
}

impl<'a> Record<'a> for Line<'a> {
    fn is_top_level(&self) -> bool {
        !self.timestamp.is_empty() && !self.kind.is_empty() && self.payload.is_present
    }
}
