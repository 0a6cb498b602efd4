//! Sums of tokens and of what they cost.

use std::ops::{Add, AddAssign, Sub};

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::pricing::{self, rounded};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub requests: i64,
    pub input: i64,
    pub cache_read: i64,
    pub cache_write: i64,
    pub output: i64,
    pub reasoning: i64,
    /// Of the requests that have a price.
    pub cost_usd: f64,
    pub unpriced_requests: i64,
    pub unpriced_tokens: i64,
    /// The tokens above that only sessions' totals tell. They count as no request.
    pub unlogged_tokens: i64,
    /// The requests whose counts are a lower bound.
    pub unfinished_requests: i64,
    /// What those probably cost beyond `cost_usd`.
    pub estimated_extra_usd: f64,
}

impl Totals {
    /// `None` if nothing has a price, or nothing has a count.
    pub fn cost(&self) -> Option<f64> {
        let is_uncounted = self.unfinished_requests > 0 && self.tokens() == 0;
        (!self.is_unpriced() && !is_uncounted).then_some(self.cost_usd)
    }

    pub fn is_unpriced(&self) -> bool {
        self.has_unpriced() && self.unpriced_tokens >= self.tokens()
    }

    pub fn has_unpriced(&self) -> bool {
        self.unpriced_requests > 0 || self.unpriced_tokens > 0
    }

    pub fn is_lower_bound(&self) -> bool {
        self.has_unpriced() || self.unfinished_requests > 0
    }

    /// `None` if there are unfinished requests, and nothing has a price.
    pub fn estimated_extra(&self) -> Option<f64> {
        if self.unfinished_requests <= 0 {
            return Some(0.0);
        }
        (!self.is_unpriced()).then_some(self.estimated_extra_usd)
    }

    /// Whether all that was counted has been taken back, as when a request passes to another model.
    pub fn is_empty(&self) -> bool {
        self.requests == 0
            && self.tokens() == 0
            && self.unfinished_requests == 0
            && rounded(self.cost_usd) == 0.0
    }

    /// Input, cached or not.
    pub fn context_tokens(&self) -> i64 {
        self.input
            .saturating_add(self.cache_read)
            .saturating_add(self.cache_write)
    }

    pub fn tokens(&self) -> i64 {
        self.context_tokens().saturating_add(self.output)
    }

    fn combine(
        self,
        other: Totals,
        count: fn(i64, i64) -> i64,
        dollars: fn(f64, f64) -> f64,
    ) -> Totals {
        Totals {
            requests: count(self.requests, other.requests),
            input: count(self.input, other.input),
            cache_read: count(self.cache_read, other.cache_read),
            cache_write: count(self.cache_write, other.cache_write),
            output: count(self.output, other.output),
            reasoning: count(self.reasoning, other.reasoning),
            cost_usd: dollars(self.cost_usd, other.cost_usd),
            unpriced_requests: count(self.unpriced_requests, other.unpriced_requests),
            unpriced_tokens: count(self.unpriced_tokens, other.unpriced_tokens),
            unlogged_tokens: count(self.unlogged_tokens, other.unlogged_tokens),
            unfinished_requests: count(self.unfinished_requests, other.unfinished_requests),
            estimated_extra_usd: dollars(self.estimated_extra_usd, other.estimated_extra_usd),
        }
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        *self = self.combine(other, i64::saturating_add, f64::add);
    }
}

impl Sub for Totals {
    type Output = Totals;

    fn sub(self, other: Totals) -> Totals {
        self.combine(other, i64::saturating_sub, f64::sub)
    }
}

impl Serialize for Totals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("requests", &self.requests)?;
        map.serialize_entry("input", &self.input)?;
        map.serialize_entry("cache_read", &self.cache_read)?;
        map.serialize_entry("cache_write", &self.cache_write)?;
        map.serialize_entry("output", &self.output)?;
        map.serialize_entry("reasoning", &self.reasoning)?;
        map.serialize_entry("cost_usd", &self.cost().map(rounded))?;
        map.serialize_entry("unfinished_requests", &self.unfinished_requests)?;
        map.serialize_entry("estimated_extra_usd", &self.estimated_extra().map(rounded))?;
        if self.unlogged_tokens != 0 {
            map.serialize_entry("unlogged_tokens", &self.unlogged_tokens)?;
        }
        if self.unpriced_requests > 0 {
            map.serialize_entry("unpriced_requests", &self.unpriced_requests)?;
        }
        map.end()
    }
}

/// A model, or one tier of it, that has no price.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Unpriced {
    pub model: String,
    pub tier: Option<String>,
    pub requests: i64,
    pub tokens: i64,
    /// For the `[prices]` table of `config.toml`.
    pub line_to_add: String,
}

impl Unpriced {
    pub fn new(model: &str, tier: Option<&str>, totals: &Totals) -> Unpriced {
        let rates = pricing::NeededRates {
            cache_write: totals.cache_write > 0,
            fast: tier.is_some(),
        };
        Unpriced {
            model: model.into(),
            tier: tier.map(str::to_owned),
            requests: totals.requests,
            tokens: totals.tokens(),
            line_to_add: pricing::line_to_add(model, rates),
        }
    }
}
