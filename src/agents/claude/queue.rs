//! What arrived while the agent was busy, in versions that record it only in `queue-operation` lines.

use super::record::Line;
use super::speech::Speaker;
use super::state::{ClaudeParser, Located, Queue, Queued};
use crate::agents::emitter::Emitter;
use crate::event::{Amendment, Id, Time};
use crate::json::Str;

/// From this version on, a prompt typed mid-turn has an `attachment` line of its own.
const QUEUE_HAS_ATTACHMENTS: [u32; 3] = [2, 1, 112];
const MAX_QUEUED: usize = 32;
/// A longer text is not held, but looked up again.
const MAX_QUEUED_BYTES: usize = 64 << 10;

impl Queue {
    /// What was typed goes before notices, which may wait for the turn's end.
    fn take_next(&mut self) -> Option<Queued> {
        let typed = self.waiting.iter().position(|queued| queued.is_typed);
        self.waiting.remove(typed.unwrap_or(0))
    }

    /// Unless the new turn came from the queue, what still waits was lost with a killed agent.
    pub fn note_turn(&mut self) {
        if !std::mem::take(&mut self.is_dequeuing) {
            self.waiting.clear();
        }
    }
}

impl ClaudeParser {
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
                self.queue.waiting.push_back(Queued {
                    typed_ms: time.0,
                    hash: Id::of(&text).short(),
                    is_typed: !matches!(Speaker::of(&text, &line.origin), Speaker::Notice(_)),
                    text: (text.len() <= MAX_QUEUED_BYTES).then(|| text.into()),
                });
            }
            b"remove" => self.deliver_queued(&at, out),
            b"dequeue" => self.queue.is_dequeuing = self.queue.take_next().is_some(),
            b"popAll" => self.queue.waiting.clear(),
            _ => {}
        }
    }

    /// One that waits joins the running turn.
    fn deliver_queued(&mut self, at: &Located, out: &mut Emitter) {
        let Some(queued) = self.queue.take_next() else {
            return;
        };
        self.queue.delivered = Some(queued.hash);
        let id = Id::of("claude queued prompt")
            .with(&self.session)
            .with_number(queued.typed_ms as u64)
            .with_number(queued.hash);
        let text = queued
            .text
            .or_else(|| self.recall(queued.hash, |line| line.content, out))
            .unwrap_or_default();
        let context = self.context(at, out);
        if let Speaker::Notice(source) = Speaker::of(&text, &at.line.origin) {
            out.correct(&context, id, Amendment::Withdraw);
            self.emit_notice(at, id.with("notice"), source, &text, out);
        } else if queued.is_typed {
            out.prompt(&context, at.time, id, &text, None);
        }
    }
}
