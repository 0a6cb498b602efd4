//! Requests, and the models that served them.

use super::record::{Counts, Message};
use super::thread::{At, Model, Thread};
use crate::agents::emitter::Emitter;
use crate::event::{Completion, Provider, Recorded, Tokens, Usage};
use crate::json::Str;
use crate::pricing;

impl Model {
    pub fn new(name: Str, provider: Str) -> Model {
        Model {
            name: name.text().into_owned(),
            provider: provider.text().into_owned(),
        }
    }

    /// A provider's name is the user's choice, and a gateway caches as the model's maker does.
    fn api(&self) -> Provider {
        let name = self.name.to_lowercase();
        if self.provider == "amazon-bedrock" {
            Provider::Bedrock
        } else if name.contains("claude") {
            Provider::of_anthropic_model(&name)
        } else if name.contains("gemini") {
            Provider::Google
        } else if name.contains("gpt-") || self.provider.contains("openai") {
            Provider::OpenAi
        } else {
            Provider::Unknown
        }
    }

    fn usage(&self, counts: &Counts, at: At) -> Usage {
        let name = if self.name.is_empty() {
            "unknown"
        } else {
            &self.name
        };
        Usage {
            request_id: at.id.with("request"),
            model: name.into(),
            tokens: Tokens {
                input: counts.input as i64,
                cache_read: counts.cache_read as i64,
                cache_write: counts.cache_write as i64,
                cache_write_1h: counts.cache_write_1h.min(counts.cache_write) as i64,
                output: counts.output as i64,
                reasoning: counts.reasoning.min(counts.output) as i64,
                web_searches: 0,
            },
            region: pricing::region_of(&self.provider),
            provider: self.api(),
            recorded: Recorded::AfterResponse,
            ..Usage::default()
        }
    }
}

impl Thread {
    pub fn note_model(&mut self, message: &Message) {
        let name = message.response_model.or(message.model);
        if message.role == "assistant" && !name.is_empty() {
            self.model = Model::new(name, message.provider);
        }
    }

    /// The request behind a response. A stream that broke off has only its opening counts.
    pub fn request(&mut self, response: &Message, at: At, out: &mut Emitter) {
        let mut usage = self.model.usage(&response.usage, at);
        let has_failed = matches!(response.stop_reason.0, b"error" | b"aborted");
        if has_failed && response.raw_stop_reason.is_empty() {
            usage.completion = Completion::Unfinished {
                expected: Tokens::default(),
            };
        }
        self.count(usage, at, out);
    }

    /// A request outside the conversation, by the latest model unless it names its own.
    pub fn side_request(&mut self, counts: &Counts, own: Option<Model>, at: At, out: &mut Emitter) {
        let usage = Usage {
            side_request: true,
            ..own.as_ref().unwrap_or(&self.model).usage(counts, at)
        };
        self.count(usage, at, out);
    }

    /// What failed before it was billed has no tokens, and is no request.
    fn count(&mut self, usage: Usage, at: At, out: &mut Emitter) {
        if !usage.tokens.is_zero() {
            let context = self.context(out);
            out.usage(&context, at.time, usage);
        }
    }
}
