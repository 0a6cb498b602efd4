//! Notices, and the turns that started the background tasks that some of them tell of.

use super::record::ToolUseResult;
use super::speech::{element, readable};
use super::state::{BackgroundTask, ClaudeParser, Located};
use crate::agents::emitter::Emitter;
use crate::event::{Id, Notice, NoticeSource};
use crate::json::{Raw, Str, objects};

/// The oldest make room, since a task may tell of itself more than once.
const MAX_TASKS: usize = 64;
/// What precedes a task's id in a result that has no details.
const ID_LABELS: &[&str] = &[
    "Command running in background with ID: ",
    "Command was manually backgrounded by user with ID: ",
    "Async agent launched successfully.\\nagentId: ",
];

objects! {
    /// The form of a notification in version 2.0.
    struct JsonNotification<'a> {
        "task_id" => task_id: Str<'a>,
    }
}

/// The id of the task that a tool's result leaves running.
fn started_task<'a>(tool: &str, output: Str<'a>, detail: &ToolUseResult<'a>) -> Option<&'a [u8]> {
    let id = match tool {
        "Monitor" | "Workflow" => detail.task_id,
        _ if detail.status == "async_launched" => detail.agent_id,
        _ => detail.background_task_id,
    };
    if !id.is_empty() {
        return Some(id.0);
    }
    let after = ID_LABELS
        .iter()
        .find_map(|label| output.0.strip_prefix(label.as_bytes()))?;
    after.split(|byte| !byte.is_ascii_alphanumeric()).next()
}

/// The id of the task that a notification is about.
fn notified_task(text: &str) -> Option<String> {
    let tags = ["task-id", "agent-id", "shell-id"];
    match tags.iter().find_map(|tag| element(text, tag)) {
        Some(id) => Some(id.to_owned()),
        None => Raw(text.as_bytes())
            .parse::<JsonNotification>()
            .task_id
            .owned(),
    }
}

fn task_hash(id: &[u8]) -> u64 {
    Id::of("claude task").with(id).short()
}

impl ClaudeParser {
    /// Remembers the running turn, if this result of a tool leaves a task in the background.
    pub(super) fn note_task(&mut self, at: &Located, tool: &str, output: Str) {
        let no_detail = ToolUseResult::default();
        let detail = at.line.result.as_deref().unwrap_or(&no_detail);
        if let Some(id) = started_task(tool, output, detail)
            && let Some(turn) = &self.turn
        {
            if self.tasks.len() == MAX_TASKS {
                self.tasks.pop_front();
            }
            self.tasks.push_back(BackgroundTask {
                hash: task_hash(id),
                turn_id: turn.id.clone(),
            });
        }
    }

    pub(super) fn notice(
        &mut self,
        at: &Located,
        source: NoticeSource,
        text: &str,
        out: &mut Emitter,
    ) {
        self.emit_notice(at, self.line_id("claude notice", at), source, text, out);
    }

    pub(super) fn emit_notice(
        &mut self,
        at: &Located,
        id: Id,
        source: NoticeSource,
        text: &str,
        out: &mut Emitter,
    ) {
        let turn = self.turn.as_ref();
        let mut notice = Notice {
            source,
            begins_turn: turn.is_some_and(|turn| at.line.uuid == turn.id.as_str()),
            ..Notice::default()
        };
        if source == NoticeSource::Task {
            notice.task_turn_id = self.turn_of_task(text);
        }
        let text = readable(text, source);
        if notice.begins_turn || !text.trim().is_empty() {
            let context = self.context(at, out).global();
            out.notice(&context, at.time, id, notice, &text);
        }
    }

    fn turn_of_task(&self, notification: &str) -> Option<String> {
        let hash = task_hash(notified_task(notification)?.as_bytes());
        let task = self.tasks.iter().rfind(|task| task.hash == hash)?;
        Some(task.turn_id.clone())
    }
}
