//! Follows the running totals, to tell a new request from a count that is repeated.

use serde::{Deserialize, Serialize};

use super::record::{Line, Payload, Settings, TokenInfo, Tokens};
use crate::event::Id;
use crate::json::Str;

/// The most rate limits that are told apart.
pub const MAX_LIMITS: usize = 8;
/// These bound the saved state.
const MAX_RECENT: usize = 16;
const MAX_TURN_ENDS: usize = 64;
const MAX_AWAITED: usize = 4;

/// Token counts as Codex has them: `input` includes the cached ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counts {
    pub input: u64,
    pub cached: u64,
    pub cache_write: u64,
    pub output: u64,
    pub reasoning: u64,
}

impl Counts {
    pub fn of(tokens: &Tokens) -> Counts {
        Counts {
            input: tokens.input,
            cached: tokens.cached,
            cache_write: tokens.cache_write,
            output: tokens.output,
            reasoning: tokens.reasoning,
        }
    }

    pub fn identify(self, id: Id) -> Id {
        let counts = [
            self.input,
            self.cached,
            self.cache_write,
            self.output,
            self.reasoning,
        ];
        id.with(counts.map(u64::to_le_bytes).as_flattened())
    }

    fn is_zero(self) -> bool {
        self.input + self.output == 0
    }

    /// What these totals have added. Lower ones have started again from nothing.
    fn since(self, before: Counts) -> Counts {
        if self.input < before.input || self.output < before.output {
            return self;
        }
        Counts {
            input: self.input - before.input,
            cached: self.cached.saturating_sub(before.cached),
            cache_write: self.cache_write.saturating_sub(before.cache_write),
            output: self.output - before.output,
            reasoning: self.reasoning.saturating_sub(before.reasoning),
        }
    }
}

/// What a `token_count` turns out to be.
pub enum Reading {
    Request(Counts),
    /// A second process that works on the thread has repeated its own latest count. The first
    /// release took that for a request, under an id that is not the original's.
    Stale(Counts),
    Nothing,
}

/// A hash of a count, and how often the totals had fallen when it was first written.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Seen(u64, u64);

/// The counts that a process may yet repeat. One that resumed the thread mostly did so at the end
/// of a turn, so those are kept for longer.
#[derive(Default, Serialize, Deserialize)]
struct SeenCounts {
    recent: Vec<Seen>,
    at_turn_ends: Vec<Seen>,
}

impl SeenCounts {
    /// If the count was seen before, returns the `resets` that it came with.
    fn insert(&mut self, info: &TokenInfo, resets: u64) -> Option<u64> {
        let total = Counts::of(&info.total);
        // After a context overflow the totals start again, and may come to the same figures.
        if total.is_zero() {
            *self = SeenCounts::default();
            return None;
        }
        let last = info.last.as_ref().map(Counts::of).unwrap_or_default();
        let hash = last.identify(total.identify(Id::default())).short();
        let mut all = self.recent.iter().chain(&self.at_turn_ends);
        let first = all.find(|Seen(known, _)| *known == hash).copied();
        move_to_front(
            &mut self.recent,
            first.unwrap_or(Seen(hash, resets)),
            MAX_RECENT,
        );
        first.map(|Seen(_, resets)| resets)
    }
}

fn move_to_front<T: PartialEq>(list: &mut Vec<T>, item: T, limit: usize) {
    list.retain(|known| *known != item);
    list.insert(0, item);
    list.truncate(limit);
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    /// From the latest `turn_context`. A record's own model is wrong across a switch.
    pub model: Option<String>,
    pub tier: Option<String>,
    pub total: Option<Counts>,
    total_ms: i64,
    /// The limit that the latest count named, and the latest totals under each: their counters can interleave.
    pub counter: String,
    counters: Vec<(String, Counts)>,
    /// When the totals fell. How often they have is part of a request's id.
    resets_ms: Vec<i64>,
    /// The next `token_count` repeats a request: one that has a record, or the parent's last.
    pub next_is_counted: bool,
    /// Requests that have a record and no `token_count` yet. Another process may write in between.
    awaited: Vec<Counts>,
    seen: SeenCounts,
    /// A hash of the latest values of each limit, and of the bytes that gave the very latest.
    pub limits: Vec<(String, u64)>,
    pub limit_bytes: u64,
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
            self.total = Some(Counts::of(&info.total));
        }
    }

    pub fn note_record(&mut self, counts: Counts) {
        self.next_is_counted = true;
        move_to_front(&mut self.awaited, counts, MAX_AWAITED);
    }

    pub fn note_turn_end(&mut self) {
        if let Some(&latest) = self.seen.recent.first() {
            move_to_front(&mut self.seen.at_turn_ends, latest, MAX_TURN_ENDS);
        }
    }

    pub fn resets_until(&self, now_ms: i64) -> u64 {
        self.resets_ms
            .partition_point(|&reset_ms| reset_ms <= now_ms) as u64
    }

    pub fn read(&mut self, info: &TokenInfo, now_ms: i64) -> Reading {
        let total = Counts::of(&info.total);
        let previous = self.total.replace(total);
        let on_counter = self.advance_counter(total);
        // They also seem to fall when a file that has lost its header is read again.
        let is_later = now_ms >= std::mem::replace(&mut self.total_ms, now_ms);
        if is_later
            && on_counter.is_some_and(|before| total.input < before.input)
            && self.resets_ms.last() < Some(&now_ms)
        {
            self.resets_ms.push(now_ms);
        }
        let request = match &info.last {
            Some(last) => Counts::of(last),
            None => total.since(on_counter.or(previous).unwrap_or_default()),
        };
        let resets = self.resets_until(now_ms);
        let first_resets = self.seen.insert(info, resets);
        let is_awaited = self.awaited.contains(&request);
        self.awaited.retain(|counts| *counts != request);
        let is_counted = std::mem::take(&mut self.next_is_counted);
        if is_counted || request.is_zero() || [previous, on_counter].contains(&Some(total)) {
            Reading::Nothing
        } else if first_resets.is_none() && !is_awaited {
            Reading::Request(request)
        } else if is_later && first_resets != Some(resets) {
            Reading::Stale(request)
        } else {
            Reading::Nothing
        }
    }

    /// Returns the totals that the present counter had before.
    fn advance_counter(&mut self, total: Counts) -> Option<Counts> {
        let mut counters = self.counters.iter_mut();
        if let Some((_, known)) = counters.find(|(name, _)| *name == self.counter) {
            return Some(std::mem::replace(known, total));
        }
        self.counters.truncate(MAX_LIMITS - 1);
        self.counters.push((self.counter.clone(), total));
        None
    }
}
