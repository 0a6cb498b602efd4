//! Counts each request once, from the two kinds of record that carry usage, and notes rate limits.

use serde::{Deserialize, Serialize};

use super::Codex;
use super::record::{LimitWindow, Line, Payload, RateLimits, Settings, TokenInfo, Tokens};
use crate::agents::output::{Output, Text};
use crate::event::{Body, DedupScope, Id, RateLimit, Time, Usage, Window};
use crate::json::Str;

const MAX_LIMITS: usize = 8;
/// A later instant is in milliseconds.
const YEAR_5000_SECONDS: u64 = 95_617_584_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Meter {
    /// From the latest `turn_context`. A record's own model is wrong across a switch.
    model: Option<String>,
    tier: Option<String>,
    total: Option<[u64; 5]>,
    total_ms: i64,
    /// The limit that the latest count named, and the latest totals under each: their counters can interleave.
    counter: String,
    counters: Vec<(String, [u64; 5])>,
    /// When the totals fell. They start again after a context overflow.
    resets_ms: Vec<i64>,
    /// The next `token_count` repeats a request: one that has a record, or the parent's last.
    next_is_counted: bool,
    /// A hash of the latest values of each limit, and of the bytes that gave the very latest.
    limits: Vec<(String, u64)>,
    limit_bytes: u64,
}

impl Tokens {
    fn counts(&self) -> [u64; 5] {
        [
            self.input,
            self.cached,
            self.cache_write,
            self.output,
            self.reasoning,
        ]
    }

    fn identify(&self, id: Id) -> Id {
        id.with(self.counts().map(u64::to_le_bytes).as_flattened())
    }
}

impl Meter {
    pub fn new(continues_a_parent: bool) -> Meter {
        Meter {
            next_is_counted: continues_a_parent,
            ..Meter::default()
        }
    }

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
            && before.is_some_and(|before| info.total.input < before[0])
            && self.resets_ms.last() < Some(&now_ms)
        {
            self.resets_ms.push(now_ms);
        }
        !std::mem::take(&mut self.next_is_counted)
            && ![previous, before].contains(&self.total)
            && info.last.input + info.last.output > 0
    }
}

impl Codex {
    pub(super) fn usage_record(&mut self, record: &Payload, out: &mut Output) {
        let Some(tokens) = &record.usage else { return };
        self.meter.next_is_counted = true;
        if self.meter.model.is_none() {
            self.meter.set_model(record.model);
        }
        // A gateway may give every response the same id, or none.
        let id = self.namespace().with("response").with(record.response_id.0);
        let id = if record.response_id.0.len() < 16 {
            id.with_number(self.time_ms as u64)
        } else {
            id
        };
        self.request(tokens.identify(id), tokens, out);
    }

    pub(super) fn token_count(&mut self, event: &Payload, out: &mut Output) {
        let bytes = xxhash_rust::xxh3::xxh3_64(event.rate_limits.0);
        let limits = (std::mem::replace(&mut self.meter.limit_bytes, bytes) != bytes)
            .then(|| event.rate_limits.parse::<RateLimits>());
        if let Some(name) = limits
            .as_ref()
            .map(|limits| limits.limit_id)
            .filter(|name| !name.is_empty() && *name != self.meter.counter.as_str())
        {
            self.meter.counter = name.text().into();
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

    fn request(&mut self, request_id: Id, tokens: &Tokens, out: &mut Output) {
        let usage = Usage {
            request_id,
            model: self.meter.model.clone().unwrap_or_else(|| "unknown".into()),
            input: tokens
                .input
                .saturating_sub(tokens.cached + tokens.cache_write),
            cache_read: tokens.cached,
            cache_write: tokens.cache_write,
            output: tokens.output,
            reasoning: tokens.reasoning,
            tier: self.meter.tier.clone(),
            ..Usage::default()
        };
        let scope = self.scope(out);
        out.usage(&scope, self.time(), usage, DedupScope::Related);
    }

    fn rate_limits(&mut self, limits: &RateLimits, out: &mut Output) {
        let now = self.time();
        let window = |window: &Option<LimitWindow>| {
            let window = window.as_ref()?;
            let resets_at = window
                .resets_at
                .map(|at| if at < YEAR_5000_SECONDS { at * 1000 } else { at } as i64)
                .or(window.resets_in.map(|seconds| now.0 + seconds as i64 * 1000));
            Some(Window {
                used_percent: window.used_percent,
                window_minutes: window.minutes,
                resets_at: resets_at.map(Time),
            })
        };
        let limit = RateLimit {
            limit_id: limits.limit_id.owned(),
            plan: limits.plan.owned(),
            primary: window(&limits.primary),
            secondary: window(&limits.secondary),
        };
        if limit.primary.is_none() && limit.secondary.is_none() {
            return;
        }
        let values = Id::of("rate limit")
            .with(minicbor::to_vec(&limit).expect("writing to memory cannot fail"))
            .short();
        let (name, known) = (
            limit.limit_id.clone().unwrap_or_default(),
            &mut self.meter.limits,
        );
        if known
            .iter()
            .any(|(known, known_values)| *known == name && *known_values == values)
        {
            return;
        }
        known.retain(|(known, _)| *known != name);
        known.insert(0, (name, values));
        known.truncate(MAX_LIMITS);
        let (scope, id) = (
            self.scope(out),
            self.namespace()
                .with_number(values)
                .with_number(now.0 as u64),
        );
        out.emit(&scope, now, id, Body::RateLimit(limit), Text::None);
    }
}
