//! Sums of tokens and of what they cost.

use std::ops::{AddAssign, Sub};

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
}

impl Totals {
    /// `None` if no request has a price.
    pub fn cost(&self) -> Option<f64> {
        let has_price = self.unpriced_requests == 0 || self.unpriced_requests < self.requests;
        has_price.then_some(self.cost_usd)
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

    fn combine(self, other: Totals, count: fn(i64, i64) -> i64, cost_usd: f64) -> Totals {
        Totals {
            requests: count(self.requests, other.requests),
            input: count(self.input, other.input),
            cache_read: count(self.cache_read, other.cache_read),
            cache_write: count(self.cache_write, other.cache_write),
            output: count(self.output, other.output),
            reasoning: count(self.reasoning, other.reasoning),
            cost_usd,
            unpriced_requests: count(self.unpriced_requests, other.unpriced_requests),
        }
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        *self = self.combine(other, i64::saturating_add, self.cost_usd + other.cost_usd);
    }
}

impl Sub for Totals {
    type Output = Totals;

    fn sub(self, other: Totals) -> Totals {
        self.combine(other, i64::saturating_sub, self.cost_usd - other.cost_usd)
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
