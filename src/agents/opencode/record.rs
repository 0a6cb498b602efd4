//! The fields that are read. [`Record`] is a `Bundle` as JSON, and all inside it is OpenCode's own.

use crate::event::{Id, Time};
use crate::json::{Raw, Str, objects};

objects! {
    struct Record<'a> {
        "session" => session: Session<'a>,
        "root" => root: Option<Session<'a>>,
        "id" => message_id: Str<'a>,
        "message" => message: Option<Message<'a>>,
        "parts" => parts: Vec<NamedPart<'a>>,
        "damaged" => is_damaged: bool,
        "abandoned" => is_abandoned: bool,
        "unread" => unread_event: Str<'a>,
    }

    /// A [`Record`]'s parts, unread.
    struct RawRecord<'a> {
        "parts" => parts: Vec<RawPart<'a>>,
    }

    struct RawPart<'a> {
        "data" => data: Raw<'a>,
    }

    struct Session<'a> {
        "id" => id: Str<'a>,
        "parentID" => parent_id: Str<'a>,
        "directory" => directory: Str<'a>,
        "title" => title: Str<'a>,
        "version" => version: Str<'a>,
        "time" => time: Times,
    }

    struct Times {
        "created" => created: i64,
        "completed" => completed: Option<i64>,
        "start" => start: Option<i64>,
        "end" => end: Option<i64>,
    }

    struct Message<'a> {
        "role" => role: Str<'a>,
        "time" => time: Times,
        "parentID" => parent_id: Str<'a>,
        "agent" => agent: Str<'a>,
        "modelID" => model: Str<'a>,
        "providerID" => provider: Str<'a>,
        "path" => path: Paths<'a>,
        "summary" => is_summary: bool,
        "finish" => finish: Str<'a>,
        "error" => error: Option<Error<'a>>,
    }

    struct Paths<'a> {
        "cwd" => cwd: Str<'a>,
    }

    struct Error<'a> {
        "name" => name: Str<'a>,
        "data" => data: ErrorData<'a>,
    }

    struct ErrorData<'a> {
        "message" => message: Str<'a>,
    }

    struct NamedPart<'a> {
        "id" => id: Str<'a>,
        "data" => data: Part<'a>,
    }

    struct Part<'a> {
        "type" => kind: Str<'a>,
        "text" => text: Str<'a>,
        "synthetic" => is_synthetic: bool,
        "time" => time: Times,
        "prompt" => prompt: Str<'a>,
        "command" => command: Str<'a>,
        "auto" => is_automatic: bool,
        "tokens" => tokens: Counts,
        "tool" => tool: Str<'a>,
        "callID" => call_id: Str<'a>,
        "state" => state: ToolState<'a>,
    }

    struct Counts {
        "total" => total: Option<u64>,
        "input" => input: u64,
        "output" => output: u64,
        "reasoning" => reasoning: u64,
        "cache" => cache: CacheCounts,
    }

    struct CacheCounts {
        "read" => read: u64,
        "write" => write: u64,
    }

    struct ToolState<'a> {
        "status" => status: Str<'a>,
        "input" => input: Raw<'a>,
        "output" => output: Str<'a>,
        "error" => error: Str<'a>,
        "metadata" => metadata: Metadata<'a>,
        "time" => time: Times,
    }

    struct Input<'a> {
        "command" => command: Str<'a>,
        "filePath" => file_path: Str<'a>,
        "content" => content: Str<'a>,
        "oldString" => old_string: Str<'a>,
        "subagent_type" => subagent_type: Str<'a>,
        "name" => name: Str<'a>,
        "tool" => tool: Str<'a>,
    }

    struct Metadata<'a> {
        "exit" => exit: Option<i64>,
        "sessionId" => session_id: Str<'a>,
        "filepath" => file_path: Str<'a>,
        "exists" => exists: bool,
        "filediff" => file_diff: FileDiff<'a>,
        "files" => files: Vec<FileDiff<'a>>,
    }

    struct FileDiff<'a> {
        "file" => file: Str<'a>,
        "filePath" => file_path: Str<'a>,
        "movePath" => move_path: Str<'a>,
        "type" => kind: Str<'a>,
        "patch" => patch: Str<'a>,
        "diff" => diff: Str<'a>,
        "additions" => additions: u64,
        "deletions" => deletions: u64,
    }
}

/// The id of an event that comes from one object. Both stores give an object the same id.
pub fn id_of(kind: &str, object_id: Str) -> Id {
    Id::of("opencode").with(kind).with(object_id.0)
}

impl<'a> Record<'a> {
    pub fn parts_of(&self, kind: &'static str) -> impl Iterator<Item = &Part<'a>> {
        let parts = self.parts.iter().map(|part| &part.data);
        parts.filter(move |part| part.kind == kind)
    }

    pub fn has_part(&self, kind: &'static str) -> bool {
        self.parts_of(kind).next().is_some()
    }

    /// Whether it is an assistant's message that will not change any more.
    pub fn is_finished(&self) -> bool {
        let mut calls = self.parts_of("tool");
        self.message.as_ref().is_some_and(Message::is_completed)
            && calls.all(|call| call.state.has_ended())
    }

    /// The latest time that the message or a part of it tells.
    pub fn last_sign_of_life(&self) -> Time {
        let parts = self.parts.iter().map(|part| &part.data);
        let of_parts = parts.flat_map(|part| [&part.time, &part.state.time]);
        let all = of_parts.chain(self.message.as_ref().map(|message| &message.time));
        Time(all.map(Times::latest).max().unwrap_or(0))
    }
}

impl Times {
    fn latest(&self) -> i64 {
        let later = self.completed.or(self.end).or(self.start);
        later.unwrap_or(self.created)
    }
}

impl Message<'_> {
    pub fn is_assistant(&self) -> bool {
        self.role == "assistant"
    }

    pub fn created(&self) -> Time {
        Time(self.time.created)
    }

    pub fn is_completed(&self) -> bool {
        self.time.completed.is_some()
    }
}

impl ToolState<'_> {
    pub fn has_ended(&self) -> bool {
        self.status == "completed" || self.status == "error"
    }

    pub fn is_declined(&self) -> bool {
        self.error.0.starts_with(b"The user rejected permission")
    }

    /// A refusal ends the turn, unless the human says what to do instead.
    pub fn is_declined_for_good(&self) -> bool {
        self.error == "The user rejected permission to use this specific tool call."
    }
}
