//! Where turns begin and end, and which session made a turn that a fork has copied.

use serde::{Deserialize, Serialize};

use super::record::{Block, Line};
use super::{Claude, Located};
use crate::agents::output::{Output, Text};
use crate::event::{Body, Id, Outcome, Session, Time, TurnEnd};
use crate::json::Str;

#[derive(Default, Serialize, Deserialize)]
pub struct Turn {
    pub id: String,
    /// For a copied turn, the session that it was copied from.
    pub made_by: Option<String>,
    pub slash_command: Option<String>,
    started_ms: i64,
    /// The time of the latest response or result, and whether that was a reply.
    latest: Option<(i64, bool)>,
    pub ended: bool,
}

impl Claude {
    pub(super) fn start_turn(&mut self, at: &Located, out: &mut Output) {
        // Up to 2.1.50, only the next prompt shows that a turn is over.
        if let Some(Turn {
            latest: Some((time, replied)),
            ..
        }) = self.turn
        {
            let outcome = if replied {
                Outcome::Completed
            } else {
                Outcome::Interrupted
            };
            self.end_turn(outcome, Time(time), None, Str::default(), out);
        }
        let id = at
            .line
            .uuid
            .owned()
            .unwrap_or_else(|| self.line_id("claude turn", at).to_string());
        self.turn = Some(Turn {
            id,
            started_ms: at.time.0,
            ..Turn::default()
        });
        self.scope = None;
        self.note_origin(at, out);
    }

    pub(super) fn note_activity(&mut self, at: &Located, is_reply: bool) {
        if let Some(turn) = self.turn.as_mut().filter(|_| at.agent.is_empty()) {
            turn.latest = Some((at.time.0, is_reply));
        }
    }

    pub(super) fn end_turn(
        &mut self,
        outcome: Outcome,
        time: Time,
        duration_ms: Option<u64>,
        error: Str,
        out: &mut Output,
    ) {
        let Some(turn) = self.turn.as_mut().filter(|turn| !turn.ended) else {
            return;
        };
        turn.ended = true;
        let id = Id::of("claude turn end").with(&turn.id);
        let duration_ms = duration_ms.or(Some(time.since(Time(turn.started_ms))));
        let scope = self.new_scope(Str::default(), out);
        let text = if error.is_empty() {
            Text::None
        } else {
            Text::Escaped(&[error])
        };
        out.emit(
            &scope,
            time,
            id,
            Body::TurnEnd(TurnEnd {
                outcome,
                duration_ms,
                error: None,
            }),
            text,
        );
    }

    /// In 2.0, a copied prompt is an array and keeps the session id of its maker.
    pub(super) fn is_marked_copy_of_prompt(&self, line: &Line) -> bool {
        let blocks = &line.message.content.other;
        line.kind == "user"
            && !blocks.is_empty()
            && blocks.iter().all(|block| block.kind == "text")
            && self.version.starts_with("2.0.")
    }

    /// What a compaction kept from before it has no usage in a fork, so nothing would show that the parent has it too.
    pub(super) fn is_preserved_copy(&mut self, at: &Located) -> bool {
        let message = &at.line.message;
        let is_orphan = |block: &Block| {
            block.kind == "tool_result" && self.calls.get(&block.call_id.text()).is_none()
        };
        at.time.0 < self.opening_compaction_ms
            && (at.line.kind == "assistant" && !message.usage.is_request()
                || message.content.other.iter().any(is_orphan))
    }

    /// Gives the turn to the session that made it, if the line is a copy that says so.
    pub(super) fn note_origin(&mut self, at: &Located, out: &mut Output) {
        let line = at.line;
        let mut maker = line.request_session_id.or(line.forked_from.session_id);
        if maker.is_empty() && self.is_marked_copy_of_prompt(line) {
            maker = line.session_id;
        }
        if maker.is_empty() || !at.agent.is_empty() {
            return;
        }
        let is_the_file_own = maker == self.session.as_str()
            && (self.version() >= [2, 1, 0]
                || self
                    .source
                    .path
                    .file_stem()
                    .is_some_and(|stem| stem.as_encoded_bytes() == maker.0));
        let turn = self.turn.get_or_insert_with(|| Turn {
            ended: true,
            ..Turn::default()
        });
        if is_the_file_own || turn.made_by.as_deref().is_some_and(|known| maker == known) {
            return;
        }
        out.follows_another_file = true;
        let maker = maker.text().into_owned();
        turn.made_by = Some(maker.clone());
        if let Some((_, before)) = self.scope.take() {
            let after = self.new_scope(Str::default(), out);
            out.reassign(&before, &after);
        }
        self.note_fork(maker, at.time, out);
    }

    fn note_fork(&mut self, origin: String, time: Time, out: &mut Output) {
        let own = match self.source.path.file_stem() {
            Some(stem) if self.session == origin => stem.to_string_lossy().into_owned(),
            _ => self.session.clone(),
        };
        self.session = own;
        let (scope, id) = (
            self.own_scope(out),
            Id::of("claude fork").with(&self.session).with(&origin),
        );
        out.session(
            &scope,
            time,
            id,
            Session {
                cwd: Some(self.start.clone()),
                forked_from: Some(origin),
                ..Session::default()
            },
        );
    }
}
