//! The parts of Gemini CLI's records that events need.

use std::borrow::Cow;

use crate::json::{Entries, Raw, Record, Str, StrOr, objects};

objects! {
    /// A header, a message or a `$` record. A document is a header with `messages`.
    struct Line<'a> {
        "sessionId" => session_id: Str<'a>,
        "projectHash" => project_hash: Str<'a>,
        "startTime" => start_time: Str<'a>,
        "kind" => session_kind: Str<'a>,
        "summary" => summary: Str<'a>,
        "messages" => messages: Vec<Raw<'a>>,
        "id" => id: Str<'a>,
        "timestamp" => timestamp: Str<'a>,
        "type" => kind: Str<'a>,
        "content" => content: Content<'a>,
        "displayContent" => typed: Option<Content<'a>>,
        "model" => model: Str<'a>,
        "tokens" => tokens: Option<Counts>,
        "toolCalls" => calls: Vec<Call<'a>>,
        "$set" => set: Option<Set<'a>>,
        "$patch" => patch: Raw<'a>,
        "$rewindTo" => rewind_to: Option<Str<'a>>,
    }

    struct Set<'a> {
        "sessionId" => session_id: Str<'a>,
        "summary" => summary: Str<'a>,
        "messages" => messages: Option<Vec<Raw<'a>>>,
    }

    struct Part<'a> {
        "text" => text: Str<'a>,
        "thought" => is_thought: bool,
        "functionResponse" => response: Option<FunctionResponse<'a>>,
    }

    struct FunctionResponse<'a> {
        "id" => call_id: Str<'a>,
        "response" => body: ResponseBody<'a>,
    }

    struct ResponseBody<'a> {
        "output" => output: Str<'a>,
        "error" => error: Str<'a>,
    }

    struct Counts {
        "input" => input: u64,
        "cached" => cached: u64,
        "tool" => tool: u64,
        "output" => output: u64,
        "thoughts" => thoughts: u64,
    }

    struct Call<'a> {
        "id" => id: Str<'a>,
        "name" => name: Str<'a>,
        "args" => arguments: Raw<'a>,
        "status" => status: Str<'a>,
        "timestamp" => timestamp: Str<'a>,
        "result" => result: Content<'a>,
        "resultDisplay" => display: Display<'a>,
        "agentId" => agent_id: Str<'a>,
    }

    struct Arguments<'a> {
        "command" => command: Str<'a>,
        "file_path" => file_path: Str<'a>,
        "content" => content: Str<'a>,
        "old_string" => old_string: Option<Str<'a>>,
        "new_string" => new_string: Str<'a>,
        "agent_name" => agent_name: Str<'a>,
        "name" => name: Str<'a>,
    }

    /// What the screen showed of a result, where that is an object.
    struct Display<'a> {
        "fileDiff" => diff: Str<'a>,
        "isNewFile" => is_new_file: bool,
        "agentName" => agent_name: Str<'a>,
    }

    /// `projects.json`, which gives the slug of each working folder.
    struct Registry<'a> {
        "projects" => projects: Entries<'a, Str<'a>>,
    }
}

pub type Content<'a> = StrOr<'a, Vec<Part<'a>>>;

impl<'a> Record<'a> for Line<'a> {
    fn is_top_level(&self) -> bool {
        let is_message = !self.id.is_empty() && !self.kind.is_empty() && !self.timestamp.is_empty();
        let is_edit = self.set.is_some() || !self.patch.is_null() || self.rewind_to.is_some();
        is_message || is_edit || !self.project_hash.is_empty()
    }
}

/// All that a content says, without the model's thoughts.
pub fn text_of<'a>(content: &Content<'a>) -> Cow<'a, str> {
    if content.other.is_empty() {
        return content.string.text();
    }
    let said = content.other.iter().filter(|part| !part.is_thought);
    said.map(|part| part.text.text()).collect::<String>().into()
}
