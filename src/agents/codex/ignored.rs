//! The records that are understood to hold nothing that an event needs, or to repeat another.
//!
//! Codex's `rollout/src/policy.rs` lists what each of its versions writes.

use crate::json::Str;

const LINES: &[&str] = &[
    "inter_agent_communication",
    "inter_agent_communication_metadata",
    "realtime_item",
    "retained_context",
    "security_risk_score",
    "world_state",
];

const RESPONSE_ITEMS: &[&str] = &[
    "additional_tools",
    "agent_message",
    "compaction",
    "compaction_summary",
    "compaction_trigger",
    "configuration_update",
    "context_compaction",
    "ghost_snapshot",
    "image_generation_call",
    "reasoning",
];

const EVENTS: &[&str] = &[
    "agent_reasoning",
    "agent_reasoning_raw_content",
    "collab_agent_interaction_end",
    "collab_agent_spawn_end",
    "collab_close_end",
    "collab_resume_end",
    "collab_waiting_end",
    "context_compacted",
    "dynamic_tool_call_request",
    "dynamic_tool_call_response",
    "error",
    "exec_command_end",
    "guardian_assessment",
    "image_generation_end",
    "raw_response_completed",
    "sub_agent_activity",
    "thread_name_updated",
    "thread_rolled_back",
    "undo_completed",
    "view_image_tool_call",
    "web_search_end",
];

/// What `item_completed` holds. The text of a `Plan` is in its reply too.
const TURN_ITEMS: &[&str] = &[
    "AgentMessage",
    "CollabAgentToolCall",
    "ContextCompaction",
    "DynamicToolCall",
    "Extension",
    "HookPrompt",
    "ImageGeneration",
    "ImageView",
    "Plan",
    "Reasoning",
    "Sleep",
    "WebSearch",
];

pub fn is_ignored(kind: Str) -> bool {
    [RESPONSE_ITEMS, EVENTS, TURN_ITEMS, LINES]
        .into_iter()
        .flatten()
        .any(|name| kind == *name)
}
