//! Counts each request once, from the two kinds of record that carry usage.

use super::meter::{Counts, Reading};
use super::record::{Payload, RateLimits, TokenInfo};
use super::state::CodexParser;
use crate::agents::emitter::Emitter;
use crate::event::{self, Amendment, Id, Provider, Recorded, Usage};

impl CodexParser {
    pub(super) fn usage_record(&mut self, record: &Payload, out: &mut Emitter) {
        let Some(tokens) = &record.usage else { return };
        // A sub-agent's first turn may have no other mark.
        if self.turn.is_none() && !record.turn_id.is_empty() {
            self.start_turn(record.turn_id.owned(), out);
        }
        let counts = Counts::of(tokens);
        self.meter.note_record(counts);
        if self.meter.model.is_none() {
            self.meter.set_model(record.model);
        }
        // A gateway may give every response the same id, or none.
        let id = self.namespace().with("response").with(record.response_id.0);
        let id = if record.response_id.0.len() < 16 {
            id.with_number(self.id_time().0 as u64)
        } else {
            id
        };
        self.request(counts.identify(id), counts, out);
    }

    pub(super) fn token_count(&mut self, event: &Payload, out: &mut Emitter) {
        let bytes = xxhash_rust::xxh3::xxh3_64(event.rate_limits.0);
        let mut limits = None;
        if self.meter.limit_bytes != bytes {
            self.meter.limit_bytes = bytes;
            limits = Some(event.rate_limits.parse::<RateLimits>());
        }
        if let Some(name) = limits.as_ref().and_then(|limits| limits.limit_id.owned()) {
            self.meter.counter = name;
        }
        if let Some(info) = &event.info {
            self.count(info, out);
        }
        if let Some(limits) = limits {
            self.rate_limits(&limits, out);
        }
    }

    fn count(&mut self, info: &TokenInfo, out: &mut Emitter) {
        match self.meter.read(info, self.time_ms) {
            Reading::Request(counts) => self.request(self.count_id(info, counts), counts, out),
            Reading::Stale(counts) => {
                let context = self.context(out);
                out.correct(&context, self.count_id(info, counts), Amendment::Withdraw);
            }
            Reading::Nothing => {}
        }
    }

    fn count_id(&self, info: &TokenInfo, request: Counts) -> Id {
        let id = request.identify(Counts::of(&info.total).identify(self.namespace()));
        id.with_number(self.meter.resets_until(self.time_ms))
    }

    fn request(&mut self, request_id: Id, tokens: Counts, out: &mut Emitter) {
        let usage = Usage {
            request_id,
            model: self.meter.model.clone().unwrap_or_else(|| "unknown".into()),
            tokens: event::Tokens {
                input: tokens
                    .input
                    .saturating_sub(tokens.cached + tokens.cache_write)
                    as i64,
                cache_read: tokens.cached as i64,
                cache_write: tokens.cache_write as i64,
                output: tokens.output as i64,
                reasoning: tokens.reasoning as i64,
                ..event::Tokens::default()
            },
            provider: Provider::OpenAi,
            recorded: Recorded::AfterResponse,
            tier: self.meter.tier.clone(),
            ..Usage::default()
        };
        let context = self.context(out);
        out.usage(&context, self.time(), usage);
    }
}
