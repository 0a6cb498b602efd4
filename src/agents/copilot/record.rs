//! The parts of a transcript's line that events need.

use crate::json::{Entries, Raw, Record, Str, StrOr, objects};

objects! {
    struct Line<'a> {
        "type" => kind: Str<'a>,
        "id" => id: Str<'a>,
        "timestamp" => timestamp: Str<'a>,
        "agentId" => agent: Str<'a>,
        "data" => data: Data<'a>,
    }

    /// The fields of every type of line.
    struct Data<'a> {
        "sessionId" => session: Str<'a>,
        "copilotVersion" => version: Str<'a>,
        "producer" => producer: Str<'a>,
        "startTime" => start_time: Str<'a>,
        "context" => context: Location<'a>,
        "cwd" => cwd: Str<'a>,
        "branch" => branch: Str<'a>,
        "infoType" => info_type: Str<'a>,
        "message" => message: Str<'a>,
        "content" => content: Str<'a>,
        "source" => source: Str<'a>,
        "delivery" => delivery: Str<'a>,
        "isAutopilotContinuation" => is_autopilot: bool,
        "name" => name: Str<'a>,
        "trigger" => trigger: Str<'a>,
        "model" => model: Str<'a>,
        "outputTokens" => output_tokens: Option<u64>,
        "rte" => rte: Option<bool>,
        "toolRequests" => calls: Vec<Call<'a>>,
        "toolCallId" => call_id: Str<'a>,
        "arguments" => arguments: Raw<'a>,
        "success" => success: Option<bool>,
        "result" => result: Output<'a>,
        "error" => error: StrOr<'a, Failure<'a>>,
        "shellExecution" => shell: ShellExecution,
        "fileEdits" => file_edits: Vec<FileEdit<'a>>,
        "agentName" => agent_name: Str<'a>,
        "cancelled" => is_cancelled: bool,
        "summaryContent" => summary: Str<'a>,
        "preCompactionTokens" => tokens_before: Option<u64>,
        "compactionTokensUsed" => compaction_usage: LineCounts<'a>,
        "usage" => usage: LineCounts<'a>,
        "modelCall" => model_call: ModelCall<'a>,
        "responseUsage" => response_usage: WireCounts,
        "modelMetrics" => metrics: Entries<'a, Metrics<'a>>,
        "eventsFileSizeBytes" => file_size: Option<u64>,
    }

    struct Location<'a> {
        "cwd" => cwd: Str<'a>,
        "branch" => branch: Str<'a>,
    }

    struct Call<'a> {
        "toolCallId" => id: Str<'a>,
        "name" => name: Str<'a>,
        "arguments" => arguments: Raw<'a>,
        "mcpServerName" => mcp_server: Str<'a>,
    }

    struct Arguments<'a> {
        "command" => command: Str<'a>,
        "shellId" => shell_id: Str<'a>,
        "skill" => skill: Str<'a>,
        "agent_type" => agent_type: Str<'a>,
    }

    struct Output<'a> {
        "content" => content: Str<'a>,
    }

    struct Failure<'a> {
        "message" => message: Str<'a>,
        "code" => code: Str<'a>,
    }

    struct ShellExecution {
        "exitCode" => exit_code: Option<i64>,
    }

    struct FileEdit<'a> {
        "path" => path: Str<'a>,
        "kind" => kind: Str<'a>,
    }

    struct LineCounts<'a> {
        "model" => model: Str<'a>,
        "inputTokens" => input: u64,
        "cacheReadTokens" => cache_read: u64,
        "cacheWriteTokens" => cache_write: u64,
        "outputTokens" => output: u64,
        "reasoningTokens" => reasoning: u64,
    }

    struct ModelCall<'a> {
        "model" => model: Str<'a>,
    }

    /// Counts in the words of OpenAI's chat API, whichever API gave them.
    struct WireCounts {
        "prompt_tokens" => input: u64,
        "completion_tokens" => output: u64,
        "prompt_tokens_details" => input_details: WireDetails,
        "completion_tokens_details" => output_details: WireDetails,
    }

    struct WireDetails {
        "cached_tokens" => cache_read: u64,
        "cache_creation_tokens" => cache_write: u64,
        "reasoning_tokens" => reasoning: u64,
    }

    struct Metrics<'a> {
        "requests" => requests: Requests,
        "usage" => usage: LineCounts<'a>,
    }

    struct Requests {
        "count" => count: u64,
    }
}

impl<'a> Record<'a> for Line<'a> {
    fn is_top_level(&self) -> bool {
        !self.kind.is_empty() && !self.timestamp.is_empty()
    }
}

impl<'a> Line<'a> {
    /// Where the session is from here on, if the line says so.
    pub fn location(&self) -> Option<Location<'a>> {
        let data = &self.data;
        let location = match self.kind.0 {
            b"session.start" | b"session.resume" => Location {
                cwd: data.context.cwd,
                branch: data.context.branch,
            },
            b"session.context_changed" if self.agent.is_empty() => Location {
                cwd: data.cwd,
                branch: data.branch,
            },
            _ => return None,
        };
        (!location.cwd.is_empty()).then_some(location)
    }
}

/// The starts of the types that give no event, or that repeat what other lines say.
const IGNORED: &[&str] = &[
    "assistant.reasoning",
    "assistant.turn_start",
    "external_tool.",
    "hook.",
    "human_response.",
    "model.",
    "permission.",
    "session.auto_mode_resolved",
    "session.autopilot_objective_changed",
    "session.binary_asset",
    "session.canvas.",
    "session.completion_receipt",
    "session.context_",
    "session.handoff",
    "session.mode_",
    "session.model_",
    "session.permission",
    "session.plan_changed",
    "session.remote_steerable_changed",
    "session.schedule_",
    "session.session_limits_changed",
    "session.truncation",
    "session.usage_checkpoint",
    "session.warning",
    "session.workspace_file_changed",
    "skill.context_delivered",
    "subagent.configured",
    "subagent.deselected",
    "subagent.selected",
    "system.message",
    "tool.execution_start",
    "tool_search.",
];

pub fn is_ignored(kind: Str) -> bool {
    IGNORED
        .iter()
        .any(|start| kind.0.starts_with(start.as_bytes()))
}
