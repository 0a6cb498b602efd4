//! Tells what the human typed from everything else that is written as a `user` line.

use std::borrow::Cow;

use super::record::{Block, Line, Origin};
use super::state::{Activity, ClaudeParser, Located, MODEL_CALLS, Queued};
use crate::agents::emitter::{Emitter, Text};
use crate::event::{Body, Id, Outcome, Skill, Time};
use crate::json::{Str, StrOr};

/// From this version on, a prompt typed mid-turn has an `attachment` line of its own.
const QUEUE_HAS_ATTACHMENTS: [u32; 3] = [2, 1, 112];
const MAX_QUEUED: usize = 32;
/// A longer text is not held, but looked up again.
const MAX_QUEUED_BYTES: usize = 64 << 10;
/// Blocks that an editor or the agent puts beside what was typed.
const INJECTED: &[&str] = &["<ide_opened_file>", "<ide_selection>", "<system-reminder>"];
const NOT_TYPED: &[&str] = &["<local-command-", "<bash-stdout>", "<bash-stderr>"];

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

impl ClaudeParser {
    pub(super) fn user(&mut self, at: &Located, out: &mut Emitter) {
        let line = at.line;
        let blocks = &line.message.content.other;
        let mut results = blocks
            .iter()
            .filter(|block| block.kind == "tool_result")
            .peekable();
        if results.peek().is_some() {
            self.note_activity(at, Activity::Work(at.time.0));
            self.note_result(at);
            for block in results {
                self.tool_result(at, block, out);
            }
            return;
        }
        if !line.is_meta {
            self.close_response(at);
        }
        if !at.agent.is_empty() {
            // A sub-agent begins with its task: its first response may come after its session's next prompt.
            self.context(at, out);
            return;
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
            self.follows_another_file = true;
            // Version 1.0.60 gives the copy a new uuid, so its end would count as another.
            if let Some(turn) = &mut self.turn {
                turn.ended = true;
            }
        } else if is_human(&line.origin) && !text.starts_with("<task-notification>") {
            self.prompt(at, &text, out);
        }
    }

    pub(super) fn local_command(&mut self, at: &Located, out: &mut Emitter) {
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

    fn prompt(&mut self, at: &Located, text: &str, out: &mut Emitter) {
        let (text, slash_command) = as_typed(text);
        if let Some(turn) = self
            .turn
            .as_mut()
            .filter(|turn| at.line.uuid == turn.id.as_str())
        {
            turn.slash_command.clone_from(&slash_command);
        }
        let context = self.context(at, out).global();
        let id = self.line_id("claude prompt", at);
        out.prompt(&context, at.time, id, &text, slash_command);
    }

    /// A typed skill looks like any slash command until its body follows.
    fn typed_skill(&mut self, at: &Located, out: &mut Emitter) {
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
            let context = self.context(at, out);
            out.emit(
                &context,
                at.time,
                self.line_id("claude skill", at),
                Body::Skill(Skill {
                    name,
                    is_slash_command: true,
                }),
                Text::None,
            );
        }
    }

    pub(super) fn attachment(&mut self, at: &Located, out: &mut Emitter) {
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

    pub(super) fn queue_operation(&mut self, line: &Line, out: &mut Emitter) {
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
            b"enqueue"
                if self.queue.waiting.len() < MAX_QUEUED && self.own_context(out).is_allowed() =>
            {
                let text = line.content.text();
                let is_typed =
                    !text.starts_with("{\"task_id\"") && !text.starts_with("<task-notification>");
                self.queue.waiting.push_back(Queued {
                    typed_ms: time.0,
                    hash: Id::of(&text).short(),
                    is_typed,
                    text: (text.len() <= MAX_QUEUED_BYTES).then(|| text.into()),
                });
            }
            b"remove" => self.deliver_queued(&at, out),
            b"dequeue" => self.queue.is_dequeuing = self.queue.waiting.pop_front().is_some(),
            b"popAll" => self.queue.waiting.clear(),
            _ => {}
        }
    }

    /// The oldest queued prompt joins the running turn.
    fn deliver_queued(&mut self, at: &Located, out: &mut Emitter) {
        let Some(queued) = self
            .queue
            .waiting
            .pop_front()
            .filter(|queued| queued.is_typed)
        else {
            return;
        };
        self.queue.delivered = Some(queued.hash);
        let id = Id::of("claude queued prompt")
            .with(&self.session)
            .with_number(queued.typed_ms as u64)
            .with_number(queued.hash);
        let text = queued
            .text
            .or_else(|| self.recall(queued.hash, |line| line.content, out));
        let context = self.context(at, out);
        out.prompt(&context, at.time, id, &text.unwrap_or_default(), None);
    }
}
