//! Finds context that was cached and then paid for again. `docs/pricing.md` explains the estimate.

use std::ops::AddAssign;

use serde::{Serialize, Serializer};

use crate::event::{AgentName, Time, Usage};
use crate::pricing::{Charge, rounded};

/// A smaller loss is the ordinary slack at the end of a cached prefix.
const MIN_TOKENS: u64 = 2000;
/// So is one of less than a tenth of what was cached.
const MIN_SHARE: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Idle,
    ModelSwitch,
    Compaction,
    /// Something early in the context changed, such as the tools or the instructions.
    Other,
}

impl Cause {
    pub const ALL: [Cause; 4] = [
        Cause::Idle,
        Cause::ModelSwitch,
        Cause::Compaction,
        Cause::Other,
    ];

    pub fn key(self) -> &'static str {
        ["idle", "model_switch", "compaction", "other"][self as usize]
    }

    pub fn label(self) -> &'static str {
        [
            "idle past the cache's lifetime",
            "model switch",
            "compaction",
            "changed context",
        ][self as usize]
    }
}

/// What one request of a conversation shows of the cache.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub time: Time,
    pub context: u64,
    read: u64,
    written: u64,
    /// What the next request could read.
    left_cached: u64,
    is_for_an_hour: bool,
    input_cost: f64,
    write_cost: f64,
}

pub(super) struct Rebuild {
    /// The times of the request before, and of this one.
    pub between: std::ops::RangeInclusive<Time>,
    pub cause: Cause,
    pub tokens: u64,
    pub cost: f64,
}

impl Probe {
    pub fn of(agent: AgentName, time: Time, usage: &Usage, charge: Charge) -> Probe {
        let context = usage.context_tokens();
        Probe {
            time,
            context,
            read: usage.cache_read,
            written: usage.cache_write,
            // OpenAI caches all input by itself, and Anthropic only what is written.
            left_cached: if agent == crate::agents::codex::NAME {
                context
            } else {
                usage.cache_read + usage.cache_write
            },
            is_for_an_hour: usage.cache_write_1h > 0,
            input_cost: charge.input,
            write_cost: charge.cache_write,
        }
    }

    pub fn rebuild_after(&self, before: &Probe, is_same_model: bool) -> Option<Rebuild> {
        let readable = before.left_cached.min(self.context);
        let tokens = readable.saturating_sub(self.read);
        if tokens < MIN_TOKENS.max(readable / MIN_SHARE) {
            return None;
        }
        let lifetime = if self.is_for_an_hour || before.is_for_an_hour {
            Time::HOUR
        } else {
            5 * Time::MINUTE
        };
        let cause = match is_same_model {
            false => Cause::ModelSwitch,
            true if self.time.since(before.time) > lifetime as u64 => Cause::Idle,
            true => Cause::Other,
        };
        let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
        let (rewritten, input) = (
            tokens.min(self.written),
            self.context - self.read - self.written,
        );
        let cost = self.write_cost * share(rewritten, self.written)
            + self.input_cost * share(tokens - rewritten, input);
        Some(Rebuild {
            between: before.time..=self.time,
            cause,
            tokens,
            cost,
        })
    }
}

/// Rebuilds, summed by their likely cause.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rebuilds {
    pub count: u64,
    pub tokens: u64,
    costs: [f64; 4],
}

impl Rebuilds {
    pub(super) fn add(&mut self, rebuild: &Rebuild) {
        self.count += 1;
        self.tokens += rebuild.tokens;
        self.costs[rebuild.cause as usize] += rebuild.cost;
    }

    pub(super) fn cost(&self) -> f64 {
        self.costs.iter().sum()
    }

    /// What each cause cost, the costliest first.
    pub fn causes(&self) -> Vec<(Cause, f64)> {
        let mut causes: Vec<_> = Cause::ALL
            .into_iter()
            .zip(self.costs)
            .filter(|(_, cost)| *cost > 0.0)
            .collect();
        causes.sort_by(|a, b| b.1.total_cmp(&a.1));
        causes
    }

    pub fn main_cause(&self) -> Option<Cause> {
        self.causes().first().map(|(cause, _)| *cause)
    }
}

impl AddAssign for Rebuilds {
    fn add_assign(&mut self, other: Rebuilds) {
        self.count += other.count;
        self.tokens += other.tokens;
        self.costs
            .iter_mut()
            .zip(other.costs)
            .for_each(|(sum, cost)| *sum += cost);
    }
}

impl Serialize for Rebuilds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("count", &self.count)?;
        map.serialize_entry("tokens", &self.tokens)?;
        Cause::ALL.iter().try_for_each(|&cause| {
            map.serialize_entry(cause.key(), &rounded(self.costs[cause as usize]))
        })?;
        map.end()
    }
}
