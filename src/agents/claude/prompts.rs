//! Tells what the human typed from everything else that is written as a `user` line.

use std::borrow::Cow;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::record::{Block, Line, Origin};
use super::{Claude, Located, MODEL_CALLS};
use crate::agents::output::{Output, Text};
use crate::event::{Body, DedupScope, Id, Outcome, Skill, Time};
use crate::json::{Str, StrOr};

/// From this version on, a prompt typed mid-turn has an `attachment` line of its own.
const QUEUE_HAS_ATTACHMENTS: [u32; 3] = [2, 1, 112];
const MAX_QUEUED: usize = 32;
const MAX_QUEUED_BYTES: usize = 64 << 10;
/// Blocks that an editor or the agent puts beside what was typed.
const INJECTED: &[&str] = &["<ide_opened_file>", "<ide_selection>", "<system-reminder>"];
const NOT_TYPED: &[&str] = &["<local-command-", "<bash-stdout>", "<bash-stderr>"];

/// Prompts that were typed while the agent was busy, in versions that record them nowhere else.
#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    waiting: VecDeque<Queued>,
    /// A hash of the latest one that joined a turn, in case an attachment repeats it.
    delivered: Option<u64>,
    /// Whether the next prompt comes from the queue. If not, what still waits was lost with a killed agent.
    is_dequeuing: bool,
}

#[derive(Serialize, Deserialize)]
struct Queued {
    typed_ms: i64,
    hash: u64,
    /// Absent for a notice from a background task.
    text: Option<String>,
}

fn text_of<'a>(content: &StrOr<'a, Vec<Block<'a>>>) -> Cow<'a, str> {
    if content.other.is_empty() {
        return content.string.text();
    }
    let parts = content
        .other
        .iter()
        .filter(|block| block.kind == "text")
        .map(|block| block.text.text());
    parts
        .filter(|part| !INJECTED.iter().any(|start| part.starts_with(start)))
        .collect::<Vec<_>>()
        .join("\n")
        .into()
}

fn is_human(origin: &Origin) -> bool {
    origin.kind.is_empty() || origin.kind == "human"
}

fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let after = text.split_once(&format!("<{tag}>"))?.1;
    Some(after.rsplit_once(&format!("</{tag}>"))?.0)
}

/// The prompt as it was typed, and the name of its slash command.
fn as_typed(text: &str) -> (Cow<'_, str>, Option<String>) {
    if text.starts_with("<bash-input>")
        && let Some(command) = tagged(text, "bash-input")
    {
        return (format!("!{command}").into(), None);
    }
    if (text.starts_with("<command-name>") || text.starts_with("<command-message>"))
        && let Some(name) = tagged(text, "command-name")
    {
        let name = name.trim().trim_start_matches('/');
        let typed = format!(
            "/{name} {}",
            tagged(text, "command-args").unwrap_or_default()
        );
        return (typed.trim_end().to_owned().into(), Some(name.into()));
    }
    (text.into(), None)
}

impl Claude {
    pub(super) fn user(&mut self, at: &Located, out: &mut Output) {
        let line = at.line;
        let blocks = &line.message.content.other;
        let mut results = blocks
            .iter()
            .filter(|block| block.kind == "tool_result")
            .peekable();
        if results.peek().is_some() {
            self.note_activity(at, false);
            return results.for_each(|block| self.tool_result(at, block, out));
        }
        if !at.agent.is_empty() {
            // A sub-agent begins with its task: its first response may come after its session's next prompt.
            return drop(self.scope(at, out));
        }
        if line.is_compact_summary {
            return;
        }
        if line.is_meta {
            return self.typed_skill(at, out);
        }
        let text = text_of(&line.message.content);
        if text.starts_with("[Request interrupted by user") {
            return self.end_turn(Outcome::Interrupted, at.time, None, Str::default(), out);
        }
        if text == "/compact" || NOT_TYPED.iter().any(|start| text.starts_with(start)) {
            return;
        }
        if !std::mem::take(&mut self.queue.is_dequeuing) {
            self.queue.waiting.clear();
        }
        self.start_turn(at, out);
        let is_replay = self.version.starts_with("1.")
            && !blocks.is_empty()
            && blocks.iter().all(|block| block.kind == "text");
        if is_replay {
            out.follows_another_file = true;
            // Version 1.0.60 gives the copy a new uuid, so its end would count as another.
            self.turn.iter_mut().for_each(|turn| turn.ended = true);
        } else if is_human(&line.origin) && !text.starts_with("<task-notification>") {
            self.prompt(at, &text, out);
        }
    }

    pub(super) fn local_command(&mut self, at: &Located, out: &mut Output) {
        let text = at.line.content.text();
        if at.agent.is_empty() && as_typed(&text).1.is_some() {
            let is_busy = self
                .turn
                .as_ref()
                .is_some_and(|turn| !turn.ended && turn.slash_command.is_none());
            if !is_busy {
                self.start_turn(at, out);
            }
            self.prompt(at, &text, out);
        }
    }

    fn prompt(&mut self, at: &Located, text: &str, out: &mut Output) {
        let (text, slash_command) = as_typed(text);
        if let Some(turn) = self
            .turn
            .as_mut()
            .filter(|turn| at.line.uuid == turn.id.as_str())
        {
            turn.slash_command.clone_from(&slash_command);
        }
        let (scope, id) = (self.scope(at, out), self.line_id("claude prompt", at));
        out.prompt(&scope, at.time, id, &text, slash_command);
        out.mark(id, DedupScope::Global);
    }

    /// A typed skill looks like any slash command until its body follows.
    fn typed_skill(&mut self, at: &Located, out: &mut Output) {
        let content = &at.line.message.content;
        let body = content
            .other
            .first()
            .map_or(content.string, |block| block.text);
        if at.line.source_call_id.is_empty()
            && body.0.starts_with(b"Base directory for this skill:")
            && let Some(name) = self
                .turn
                .as_ref()
                .and_then(|turn| turn.slash_command.clone())
        {
            let scope = self.scope(at, out);
            out.emit(
                &scope,
                at.time,
                self.line_id("claude skill", at),
                Body::Skill(Skill { name }),
                Text::None,
            );
        }
    }

    pub(super) fn attachment(&mut self, at: &Located, out: &mut Output) {
        let Some(attachment) = &at.line.attachment else {
            return;
        };
        if at.agent == MODEL_CALLS || attachment.kind == "model_call" {
            return self.side_request(at, attachment, out);
        }
        let is_typed = attachment.command_mode == "prompt"
            && is_human(&attachment.origin)
            && !attachment.is_meta;
        if attachment.kind == "queued_command" && is_typed && at.agent.is_empty() {
            let text = text_of(&attachment.prompt);
            if self.queue.delivered.take() != Some(Id::of(&text).short()) {
                self.prompt(at, &text, out);
            }
        }
    }

    pub(super) fn queue_operation(&mut self, line: &Line, out: &mut Output) {
        let Some(time) = Time::parse(line.timestamp.0) else {
            return;
        };
        self.begun_ms.get_or_insert(time.0);
        // Before the first line of the conversation no turn is running, so nothing can join one.
        if self.version.is_empty() || self.version() >= QUEUE_HAS_ATTACHMENTS {
            return;
        }
        let at = Located {
            line,
            agent: Str::default(),
            time,
        };
        match line.operation.0 {
            b"enqueue" if self.queue.waiting.len() < MAX_QUEUED && self.own_scope(out).wanted => {
                let text = line.content.text();
                let is_typed =
                    !text.starts_with("{\"task_id\"") && !text.starts_with("<task-notification>");
                let kept = out.masked(&text).unwrap_or_default();
                let kept =
                    is_typed.then(|| kept[..kept.floor_char_boundary(MAX_QUEUED_BYTES)].to_owned());
                self.queue.waiting.push_back(Queued {
                    typed_ms: time.0,
                    hash: Id::of(&text).short(),
                    text: kept,
                });
            }
            b"remove" => {
                if let Some(Queued {
                    typed_ms,
                    hash,
                    text: Some(text),
                }) = self.queue.waiting.pop_front()
                {
                    self.queue.delivered = Some(hash);
                    let id = Id::of("claude queued prompt")
                        .with(&self.session)
                        .with_number(typed_ms as u64)
                        .with_number(hash);
                    let scope = self.scope(&at, out);
                    out.prompt(&scope, time, id, &text, None);
                }
            }
            b"dequeue" => self.queue.is_dequeuing = self.queue.waiting.pop_front().is_some(),
            b"popAll" => self.queue.waiting.clear(),
            _ => {}
        }
    }
}
