//! The model's responses: one line for each block, each of which repeats the usage.

use super::record::{Attachment, Tokens};
use super::{Claude, Located};
use crate::agents::output::{Output, Text};
use crate::event::{Body, DedupScope, Id, Outcome, Reply, Usage};
use crate::json::Str;

/// From this version on, an interactive turn ends with a `turn_duration` line.
const MARKS_TURN_END: [u32; 3] = [2, 1, 250];

impl Tokens<'_> {
    /// Synthetic lines, zeroed copies and a gateway's placeholders have no input.
    pub fn is_request(&self) -> bool {
        self.input + self.cache_read + self.cache_write > 0
    }

    /// Gateways reuse message ids and copies lose request ids, but a request's input never changes.
    fn identify(&self, id: Id) -> Id {
        id.with(
            [self.input, self.cache_read, self.cache_write]
                .map(u64::to_le_bytes)
                .as_flattened(),
        )
    }

    pub fn late_count_key(&self, agent: Str, session: &str) -> Id {
        let owner = if agent == "sidechain" {
            session.as_bytes()
        } else {
            agent.0
        };
        self.identify(Id::of("claude late count").with(owner))
    }

    fn usage(&self, request_id: Id, model: Str) -> Usage {
        let special = |value: Str, usual: &[&str]| {
            value
                .owned()
                .filter(|value| !usual.contains(&value.as_str()))
        };
        let is_standard = self.speed.is_empty() && self.service_tier == "standard";
        Usage {
            request_id,
            model: model.or(Str(b"unknown")).text().into(),
            input: self.input,
            cache_read: self.cache_read,
            cache_write: self.cache_write,
            cache_write_1h: self.cache_lifetimes.one_hour.min(self.cache_write),
            output: self.output,
            reasoning: self.output_details.thinking,
            web_searches: self.server_tools.web_searches,
            tier: if is_standard {
                None
            } else {
                special(self.speed, &["standard"])
                    .or_else(|| special(self.service_tier, &["standard"]))
            },
            region: special(self.region, &["global", "not_available"]),
            ..Usage::default()
        }
    }
}

impl Claude {
    pub(super) fn assistant(&mut self, at: &Located, out: &mut Output) {
        let (line, message) = (at.line, &at.line.message);
        let blocks = &message.content.other;
        if message.model == "<synthetic>" {
            if line.is_api_error && at.agent.is_empty() {
                let error = blocks
                    .first()
                    .map_or(message.content.string, |block| block.text);
                self.end_turn(Outcome::Failed, at.time, None, error, out);
            }
            return;
        }
        self.note_origin(at, out);
        if message.usage.is_request() {
            self.request(at, out);
        }
        let mut replied = !message.content.string.is_empty();
        if replied {
            self.reply(at, 0, message.content.string, out);
        }
        for (index, block) in blocks.iter().enumerate() {
            replied = block.kind == "text";
            match block.kind.0 {
                b"text" if !block.text.is_empty() => self.reply(at, index, block.text, out),
                b"tool_use" => self.tool_call(at, block, out),
                _ => {}
            }
        }
        self.note_activity(at, replied);
        if replied
            && message.stop_reason == "end_turn"
            && at.agent.is_empty()
            && !(line.entrypoint == "cli" && self.version() >= MARKS_TURN_END)
        {
            self.end_turn(Outcome::Completed, at.time, None, Str::default(), out);
        }
    }

    fn request(&mut self, at: &Located, out: &mut Output) {
        let (message, scope) = (&at.line.message, self.scope(at, out));
        let tokens = &message.usage;
        let id =
            tokens.identify(Id::of("claude request").with(message.id.or(at.line.request_id).0));
        let usage = tokens.usage(id, message.model);
        if !at.agent.is_empty() && message.stop_reason.is_empty() {
            out.await_output(
                &scope,
                at.time,
                usage.clone(),
                tokens.late_count_key(at.agent, &self.session),
            );
        }
        out.usage(&scope, at.time, usage, DedupScope::Global);
        if tokens.iterations.0.len() > "null".len() {
            let passes: Vec<Tokens> = tokens.iterations.parse();
            for (index, pass) in passes
                .iter()
                .filter(|pass| pass.kind == "advisor_message")
                .enumerate()
            {
                let usage = Usage {
                    side_request: Some(true),
                    ..pass.usage(id.with("advisor").with_number(index as u64), pass.model)
                };
                out.usage(&scope, at.time, usage, DedupScope::Global);
            }
        }
    }

    fn reply(&mut self, at: &Located, index: usize, text: Str, out: &mut Output) {
        // Version 1.0.60 gives each copy a new uuid.
        let id = match self.version.starts_with("1.") {
            true => Id::of("claude reply")
                .with(at.line.message.id.0)
                .with(text.text().as_bytes()),
            false => self.line_id("claude reply", at).with_number(index as u64),
        };
        let scope = self.scope(at, out);
        out.emit(
            &scope,
            at.time,
            id,
            Body::Reply(Reply::default()),
            Text::Escaped(&[text]),
        );
    }

    /// A request that has no `assistant` line, such as a compaction's.
    pub(super) fn side_request(&mut self, at: &Located, call: &Attachment, out: &mut Output) {
        if let Some(model) = call.sent.model.owned() {
            self.side_request_model = model;
        }
        if call.came.usage.is_request() {
            let (tokens, scope) = (&call.came.usage, self.scope(at, out));
            let id = tokens.identify(
                Id::of("claude side request").with(call.came.request_id.or(at.line.uuid).0),
            );
            let usage = Usage {
                side_request: Some(true),
                ..tokens.usage(id, Str(self.side_request_model.as_bytes()))
            };
            out.usage(&scope, at.time, usage, DedupScope::Global);
        }
    }
}
