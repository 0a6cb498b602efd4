//! Turns, prompts and replies.

use serde::{Deserialize, Serialize};

use super::record::{Part, Payload, Settings};
use super::{Codex, Timed};
use crate::agents::output::{Output, Text};
use crate::event::{Body, Outcome, Reply, Skill, Time, TurnEnd};
use crate::json::{Str, StrOr};

#[derive(Default, Serialize, Deserialize)]
pub struct Turn {
    pub id: String,
    /// Up to 0.98 nothing marks a turn, so each prompt begins one.
    is_marked: bool,
    started_ms: i64,
    /// The time of the latest reply, call or output, and whether that was a reply.
    latest: Option<(i64, bool)>,
    /// A review ends without a last message, and so does a turn in which nobody asked anything.
    expects_reply: bool,
    ended: bool,
}

/// A review that is running. Its own events are mirrored into this file.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Review {
    Announced,
    /// It was entered in what seemed to be a fork's copy, so its turn and prompt are still to be told.
    Unannounced,
}

/// A migration adds marks with such ids to old turns. Without them, a file reads as it did before.
pub fn is_made_up(turn_id: Str) -> bool {
    turn_id.0.starts_with(b"rollout-")
}

pub fn typed(prompt: &Payload) -> String {
    prompt
        .message
        .owned()
        .unwrap_or_else(|| joined(&prompt.content))
}

fn joined(parts: &[Part]) -> String {
    parts
        .iter()
        .filter(|part| !part.text.is_empty())
        .map(|part| part.text.text())
        .collect::<Vec<_>>()
        .join("\n")
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

impl Codex {
    pub(super) fn start_turn(&mut self, id: Option<String>, out: &mut Output) {
        if self
            .turn
            .as_ref()
            .is_some_and(|turn| Some(&turn.id) == id.as_ref() && !turn.ended)
        {
            return;
        }
        if let Some(Turn {
            latest,
            is_marked,
            started_ms,
            ended: false,
            ..
        }) = self.turn
        {
            let (time, replied) = latest.unwrap_or((started_ms, false));
            // A marked turn that has no end was killed.
            let outcome = if replied && !is_marked {
                Outcome::Completed
            } else {
                Outcome::Interrupted
            };
            self.end_turn_at(Time(time), outcome, None, Str::default(), out);
        }
        let is_marked = id.is_some();
        let id = id.unwrap_or_else(|| {
            self.namespace()
                .with_number(self.time_ms as u64)
                .with_number(self.ids_at_time[0])
                .to_string()
        });
        self.turn = Some(Turn {
            id,
            is_marked,
            started_ms: self.time_ms,
            ..Turn::default()
        });
        self.scope = None;
    }

    pub(super) fn note_activity(&mut self, is_reply: bool) {
        if let Some(turn) = &mut self.turn {
            turn.latest = Some((self.time_ms, is_reply));
        }
    }

    pub(super) fn complete_turn(&mut self, event: &Payload, out: &mut Output) {
        // Before `error` was recorded, a turn that died only lacked its last message.
        let unanswered =
            |turn: &Turn| turn.expects_reply && !matches!(turn.latest, Some((_, true)));
        let failed = !event.error.is_null()
            || event.last_agent_message.is_null() && self.turn.as_ref().is_some_and(unanswered);
        let error: StrOr<Payload> = event.error.parse();
        let outcome = if failed {
            Outcome::Failed
        } else {
            Outcome::Completed
        };
        self.end_turn(
            outcome,
            event.duration_ms,
            error.string.or(error.other.message),
            out,
        );
    }

    pub(super) fn end_turn(
        &mut self,
        outcome: Outcome,
        duration_ms: Option<u64>,
        error: Str,
        out: &mut Output,
    ) {
        self.review = None;
        self.end_turn_at(self.time(), outcome, duration_ms, error, out);
    }

    fn end_turn_at(
        &mut self,
        time: Time,
        outcome: Outcome,
        duration_ms: Option<u64>,
        error: Str,
        out: &mut Output,
    ) {
        let namespace = self.namespace();
        let Some(turn) = self.turn.as_mut().filter(|turn| !turn.ended) else {
            return;
        };
        turn.ended = true;
        let id = namespace.with("turn end").with(&turn.id);
        let duration_ms =
            duration_ms.or((!self.is_bare).then(|| time.since(Time(turn.started_ms))));
        let (scope, text) = (
            self.scope(out),
            if error.is_empty() {
                Text::None
            } else {
                Text::Escaped(&[error])
            },
        );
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

    pub(super) fn enter_review(&mut self, turn_id: Str, item: &Payload, out: &mut Output) {
        self.start_turn(
            Some(turn_id.or(item.turn_id))
                .filter(|id| !is_made_up(*id))
                .and_then(Str::owned),
            out,
        );
        self.emit_prompt(
            &item
                .target
                .parse::<Settings>()
                .instructions
                .or(item.hint)
                .text(),
            Some("review".into()),
            out,
        );
        self.review = Some(Review::Announced);
    }

    pub(super) fn mirrored(&mut self, item: &Payload, out: &mut Output) {
        if item.is_prompt() && self.review.replace(Review::Announced) == Some(Review::Unannounced) {
            self.start_turn(None, out);
            self.emit_prompt(&typed(item), Some("review".into()), out);
        }
    }

    pub(super) fn prompt(&mut self, text: &str, out: &mut Output) {
        if self
            .turn
            .as_ref()
            .is_none_or(|turn| turn.ended || !turn.is_marked)
        {
            self.start_turn(None, out);
        }
        self.turn
            .iter_mut()
            .for_each(|turn| turn.expects_reply = true);
        self.emit_prompt(text, None, out);
    }

    fn emit_prompt(&mut self, text: &str, slash_command: Option<String>, out: &mut Output) {
        if !self.is_subagent {
            let (scope, id) = (self.scope(out), self.timed_id(Timed::Prompt).with(text));
            out.prompt(&scope, self.time(), id, text, slash_command);
        }
    }

    pub(super) fn message(&mut self, message: &Payload, out: &mut Output) {
        if message.role == "assistant" {
            self.note_activity(true);
            let parts: Vec<_> = message
                .content
                .iter()
                .map(|part| part.text)
                .filter(|text| !text.is_empty())
                .collect();
            if !parts.is_empty() {
                let (scope, id) = (self.scope(out), self.timed_id(Timed::Reply));
                out.emit(
                    &scope,
                    self.time(),
                    id,
                    Body::Reply(Reply::default()),
                    Text::Escaped(&parts),
                );
            }
        } else if message.role == "user" {
            self.user_message(&message.content, out);
        } else if message.role != "developer" && message.role != "system" {
            out.unknown(&[message.kind, message.role], &self.version);
        }
    }

    /// These mix what was typed with injected context, so only 0.29, which has nothing else, takes prompts from them.
    fn user_message(&mut self, parts: &[Part], out: &mut Output) {
        let start = parts
            .first()
            .map(|part| part.text.head(200).text())
            .unwrap_or_default();
        if start.starts_with("<skill>")
            && let Some(name) = between(&start, "<name>", "</name>")
        {
            let (scope, id) = (
                self.scope(out),
                self.namespace()
                    .with("skill")
                    .with(name)
                    .with_number(self.time_ms as u64),
            );
            out.emit(
                &scope,
                self.time(),
                id,
                Body::Skill(Skill { name: name.into() }),
                Text::None,
            );
        } else if self.is_bare && start.starts_with("<environment_context>") {
            let text = joined(parts);
            if let Some(cwd) = between(&text, "<cwd>", "</cwd>").or(between(
                &text,
                "Current working directory: ",
                "\n",
            )) {
                (self.cwd, self.start, self.scope) = (cwd.into(), cwd.into(), None);
            }
        } else if self.is_bare && !start.starts_with("<user_instructions>") {
            self.prompt(&joined(parts), out);
        }
    }
}
