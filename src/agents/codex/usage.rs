//! Counts each request once, from the two kinds of record that carry usage.

use super::record::{Line, Payload, RateLimits, Settings, TokenInfo, Tokens};
use super::state::{CodexParser, Counts, MAX_LIMITS, Meter};
use crate::agents::emitter::Emitter;
use crate::event::{self, Id, Provider, Recorded, Usage};
use crate::json::Str;

impl Tokens {
    fn counts(&self) -> Counts {
        Counts {
            input: self.input,
            cached: self.cached,
            cache_write: self.cache_write,
            output: self.output,
            reasoning: self.reasoning,
        }
    }

    fn identify(&self, id: Id) -> Id {
        let counts = [
            self.input,
            self.cached,
            self.cache_write,
            self.output,
            self.reasoning,
        ];
        id.with(counts.map(u64::to_le_bytes).as_flattened())
    }
}

impl Meter {
    pub fn set_model(&mut self, model: Str) {
        self.model = model.owned().or(self.model.take());
    }

    pub fn apply_settings(&mut self, event: &Payload) {
        let tier = event.thread_settings.parse::<Settings>().tier;
        self.tier = tier
            .owned()
            .filter(|tier| !matches!(tier.as_str(), "default" | "auto"));
    }

    /// A copied line counts nothing, but the file's own first `token_count` may repeat it.
    pub fn pass_over(&mut self, line: &Line) {
        let payload = &line.payload.value;
        if line.kind == "turn_context" {
            self.set_model(payload.model);
        } else if payload.kind == "thread_settings_applied" {
            self.apply_settings(payload);
        } else if let Some(info) = &payload.info {
            self.total = Some(info.total.counts());
        }
    }

    fn is_new_request(&mut self, info: &TokenInfo, now_ms: i64) -> bool {
        let previous = self.total.replace(info.total.counts());
        let before = match self
            .counters
            .iter()
            .position(|(name, _)| *name == self.counter)
        {
            Some(index) => Some(std::mem::replace(
                &mut self.counters[index].1,
                info.total.counts(),
            )),
            None => {
                self.counters.truncate(MAX_LIMITS - 1);
                self.counters
                    .push((self.counter.clone(), info.total.counts()));
                None
            }
        };
        // They also seem to fall when a file that has lost its header is read again.
        let is_later = now_ms >= std::mem::replace(&mut self.total_ms, now_ms);
        if is_later
            && before.is_some_and(|before| info.total.input < before.input)
            && self.resets_ms.last() < Some(&now_ms)
        {
            self.resets_ms.push(now_ms);
        }
        !std::mem::take(&mut self.next_is_counted)
            && ![previous, before].contains(&self.total)
            && info.last.input + info.last.output > 0
    }
}

impl CodexParser {
    pub(super) fn usage_record(&mut self, record: &Payload, out: &mut Emitter) {
        let Some(tokens) = &record.usage else { return };
        self.meter.next_is_counted = true;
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
        self.request(tokens.identify(id), tokens, out);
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
        if let Some(info) = &event.info
            && self.meter.is_new_request(info, self.time_ms)
        {
            let resets = self
                .meter
                .resets_ms
                .partition_point(|&reset_ms| reset_ms <= self.time_ms);
            let id = info
                .last
                .identify(info.total.identify(self.namespace()))
                .with_number(resets as u64);
            self.request(id, &info.last, out);
        }
        if let Some(limits) = limits {
            self.rate_limits(&limits, out);
        }
    }

    fn request(&mut self, request_id: Id, tokens: &Tokens, out: &mut Emitter) {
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
