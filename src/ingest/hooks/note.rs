//! What is kept of a hook's payload: names, ids and paths, and never a prompt's or a tool's text.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{SESSION_END, STOP};
use crate::event::{AgentName, Time};
use crate::json::{self, Raw, Str, objects};

objects! {
    struct Payload<'a> {
        "hook_event_name" => name: Str<'a>,
        "session_id" => session: Str<'a>,
        "turn_id" => turn: Str<'a>,
        "cwd" => cwd: Str<'a>,
        "transcript_path" => transcript: Str<'a>,
        "agent_transcript_path" => agent_transcript: Str<'a>,
        "tool_name" => tool: Str<'a>,
        "tool_input" => input: Raw<'a>,
        "tool_use_id" => call_id: Str<'a>,
        "duration_ms" => run_ms: u64,
        "reason" => reason: Str<'a>,
        "type" => notify_kind: Str<'a>,
        "thread-id" => notify_session: Str<'a>,
        "turn-id" => notify_turn: Str<'a>,
    }

    struct Input<'a> {
        "command" => command: Raw<'a>,
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub time: Time,
    pub agent: AgentName,
    pub name: String,
    pub session: String,
    pub turn: Option<String>,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    pub tool: Option<String>,
    /// A permission request has no call id, so a hash of the input ties it to its call.
    pub input_hash: u64,
    pub call_id: Option<String>,
    /// How long the tool itself ran, where the agent says.
    pub run_ms: u64,
    pub reason: Option<String>,
}

impl Note {
    /// `None` for anything that is not a hook's or `notify`'s payload.
    pub fn of(payload: &[u8], agent: Option<AgentName>) -> Option<Note> {
        let payload: Payload = json::parse(json::without_bom(payload))?;
        let is_notify = payload.notify_kind == "agent-turn-complete";
        let path = payload
            .transcript
            .or(payload.agent_transcript)
            .text()
            .replace('\\', "/");
        let is_codex = is_notify
            || path.contains("/.codex/")
            || path.rsplit('/').next()?.starts_with("rollout-");
        // Codex adds its reason for asking to a permission request's input.
        let command = payload.input.parse::<Input>().command;
        Some(Note {
            time: Time::now(),
            agent: agent.unwrap_or(if is_codex {
                crate::agents::codex::NAME
            } else {
                crate::agents::claude::NAME
            }),
            name: if is_notify {
                STOP.into()
            } else {
                word(payload.name)?
            },
            session: word(payload.session.or(payload.notify_session))?,
            turn: word(payload.turn.or(payload.notify_turn)),
            cwd: payload
                .cwd
                .owned()
                .map(PathBuf::from)
                .or_else(|| std::env::current_dir().ok())?,
            transcript: payload
                .transcript
                .owned()
                .map(PathBuf::from)
                .filter(|path| path.is_absolute()),
            tool: word(payload.tool),
            input_hash: xxhash_rust::xxh3::xxh3_64(if command.is_null() {
                payload.input.0
            } else {
                command.0
            }),
            run_ms: payload.run_ms,
            call_id: word(payload.call_id),
            reason: word(payload.reason).filter(|_| payload.name == SESSION_END),
        })
    }

    /// Whether the agent has stopped working, so that there is something to ship.
    pub fn is_an_end(&self) -> bool {
        [STOP, SESSION_END].contains(&self.name.as_str())
    }
}

/// Notes are not masked, so a field that holds more than a name or an id is left out.
fn word(text: Str) -> Option<String> {
    text.owned().filter(|word| {
        word.len() <= 200
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "-_.:".contains(c))
    })
}
