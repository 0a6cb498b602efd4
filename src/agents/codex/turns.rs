//! Turns, prompts and replies.

use super::record::{Part, Payload, Settings, is_made_up, joined, typed};
use super::state::{Activity, CodexParser, Review, Timed, Turn};
use crate::agents::emitter::{Emitter, Text};
use crate::event::{Body, Outcome, Reply, Skill, Time, TurnEnd};
use crate::json::{Str, StrOr};

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

impl CodexParser {
    pub(super) fn start_turn(&mut self, id: Option<String>, out: &mut Emitter) {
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
            let (outcome, time) = match latest.unwrap_or(Activity::Work(started_ms)) {
                Activity::Reply(time) if !is_marked => (Outcome::Completed, time),
                // A marked turn that has no end was killed.
                Activity::Reply(time) | Activity::Work(time) => (Outcome::Interrupted, time),
            };
            self.end_turn_at(Time(time), outcome, None, Str::default(), out);
        }
        let is_marked = id.is_some();
        let id = id.unwrap_or_else(|| {
            self.namespace()
                .with_number(self.id_time().0 as u64)
                .with_number(self.ids_at_time.prompts)
                .to_string()
        });
        self.turn = Some(Turn {
            id,
            is_marked,
            started_ms: self.time_ms,
            ..Turn::default()
        });
        self.context = None;
    }

    pub(super) fn note_activity(&mut self, activity: Activity) {
        if let Some(turn) = &mut self.turn {
            turn.latest = Some(activity);
        }
    }

    pub(super) fn complete_turn(&mut self, event: &Payload, out: &mut Emitter) {
        // Before `error` was recorded, a turn that died only lacked its last message.
        let unanswered =
            |turn: &Turn| turn.expects_reply && !matches!(turn.latest, Some(Activity::Reply(_)));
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
        out: &mut Emitter,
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
        out: &mut Emitter,
    ) {
        let namespace = self.namespace();
        let Some(turn) = self.turn.as_mut().filter(|turn| !turn.ended) else {
            return;
        };
        turn.ended = true;
        let id = namespace.with("turn end").with(&turn.id);
        let duration_ms =
            duration_ms.or((!self.is_bare).then(|| time.since(Time(turn.started_ms))));
        let context = self.context(out);
        let text = if error.is_empty() {
            Text::None
        } else {
            Text::Escaped(&[error])
        };
        out.emit(
            &context,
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

    pub(super) fn enter_review(&mut self, turn_id: Str, item: &Payload, out: &mut Emitter) {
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

    pub(super) fn mirrored(&mut self, item: &Payload, out: &mut Emitter) {
        if item.is_prompt() && self.review.replace(Review::Announced) == Some(Review::Unannounced) {
            self.start_turn(None, out);
            self.emit_prompt(&typed(item), Some("review".into()), out);
        }
    }

    pub(super) fn prompt(&mut self, text: &str, out: &mut Emitter) {
        if self
            .turn
            .as_ref()
            .is_none_or(|turn| turn.ended || !turn.is_marked)
        {
            self.start_turn(None, out);
        }
        if let Some(turn) = &mut self.turn {
            turn.expects_reply = true;
        }
        self.emit_prompt(text, None, out);
    }

    fn emit_prompt(&mut self, text: &str, slash_command: Option<String>, out: &mut Emitter) {
        if !self.is_subagent {
            let context = self.context(out);
            let id = self.timed_id(Timed::Prompt).with(text);
            out.prompt(&context, self.time(), id, text, slash_command);
        }
    }

    pub(super) fn message(&mut self, message: &Payload, out: &mut Emitter) {
        if message.role == "assistant" {
            self.note_activity(Activity::Reply(self.time_ms));
            let parts: Vec<_> = message
                .content
                .iter()
                .map(|part| part.text)
                .filter(|text| !text.is_empty())
                .collect();
            if !parts.is_empty() {
                let context = self.context(out);
                let id = self.timed_id(Timed::Reply);
                out.emit(
                    &context,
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
    fn user_message(&mut self, parts: &[Part], out: &mut Emitter) {
        let start = parts
            .first()
            .map(|part| part.text.head(200).text())
            .unwrap_or_default();
        if start.starts_with("<skill>")
            && let Some(name) = between(&start, "<name>", "</name>")
        {
            let context = self.context(out);
            let id = self
                .namespace()
                .with("skill")
                .with(name)
                .with_number(self.id_time().0 as u64);
            out.emit(
                &context,
                self.time(),
                id,
                Body::Skill(Skill {
                    name: name.into(),
                    is_slash_command: false,
                }),
                Text::None,
            );
        } else if self.is_bare && start.starts_with("<environment_context>") {
            let text = joined(parts);
            if let Some(cwd) = between(&text, "<cwd>", "</cwd>").or(between(
                &text,
                "Current working directory: ",
                "\n",
            )) {
                self.cwd = cwd.into();
                self.start = cwd.into();
                self.context = None;
            }
        } else if self.is_bare && !start.starts_with("<user_instructions>") {
            self.prompt(&joined(parts), out);
        }
    }
}
