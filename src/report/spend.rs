//! Sums of tokens and of what they cost.

use std::ops::AddAssign;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::rebuilds::Rebuilds;
use super::stretch::Stretch;
use crate::present::format;
use crate::pricing::rounded;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub requests: u64,
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    pub reasoning: u64,
    /// Of the requests that have a price.
    pub cost_usd: f64,
    pub unpriced_requests: u64,
}

impl Totals {
    /// `None` if no request has a price.
    pub fn cost(&self) -> Option<f64> {
        (self.unpriced_requests == 0 || self.unpriced_requests < self.requests)
            .then_some(self.cost_usd)
    }

    /// The cost for people. A `+` says that some requests have no price.
    pub fn cost_text(&self) -> String {
        let more = if self.unpriced_requests > 0 { "+" } else { "" };
        self.cost()
            .map_or("unpriced".into(), |cost| format::dollars(cost) + more)
    }

    pub(super) fn without(self, part: &Totals) -> Totals {
        Totals {
            requests: self.requests - part.requests,
            input: self.input - part.input,
            cache_read: self.cache_read - part.cache_read,
            cache_write: self.cache_write - part.cache_write,
            output: self.output - part.output,
            reasoning: self.reasoning - part.reasoning,
            cost_usd: self.cost_usd - part.cost_usd,
            unpriced_requests: self.unpriced_requests - part.unpriced_requests,
        }
    }

    /// Input, cached or not.
    pub fn context_tokens(&self) -> u64 {
        self.input + self.cache_read + self.cache_write
    }

    pub fn tokens(&self) -> u64 {
        self.context_tokens() + self.output
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        self.requests += other.requests;
        self.input += other.input;
        self.cache_read += other.cache_read;
        self.cache_write += other.cache_write;
        self.output += other.output;
        self.reasoning += other.reasoning;
        self.cost_usd += other.cost_usd;
        self.unpriced_requests += other.unpriced_requests;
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

/// What money was spent on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Output,
    NewInput,
    CacheReads,
    CacheRebuilds,
    Subagents,
}

impl Part {
    pub const ALL: [Part; 5] = [
        Part::Output,
        Part::NewInput,
        Part::CacheReads,
        Part::CacheRebuilds,
        Part::Subagents,
    ];

    pub fn key(self) -> &'static str {
        [
            "output",
            "new_input",
            "cache_reads",
            "cache_rebuilds",
            "subagents",
        ][self as usize]
    }

    pub fn label(self) -> &'static str {
        [
            "output",
            "new input",
            "cache reads",
            "cache rebuilds",
            "sub-agents",
        ][self as usize]
    }
}

/// US dollars for each [`Part`]. They add up to the cost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Split([f64; 5]);

impl Split {
    pub fn of(&self, part: Part) -> f64 {
        self.0[part as usize]
    }

    /// The parts that cost anything.
    pub fn parts(&self) -> impl Iterator<Item = (Part, f64)> {
        Part::ALL
            .into_iter()
            .zip(self.0)
            .filter(|(_, cost)| *cost > 1e-9)
    }
}

impl Serialize for Split {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Part::ALL.map(|part| (part.key(), rounded(self.of(part)))))
    }
}

/// Totals, and why they cost what they did.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Spend {
    #[serde(flatten)]
    pub totals: Totals,
    pub split: Split,
    pub rebuilds: Rebuilds,
}

impl Spend {
    pub(super) fn add(&mut self, stretch: &Stretch) {
        self.totals += stretch.totals;
        if stretch.context.root_session_id.is_some() {
            self.split.0[Part::Subagents as usize] += stretch.totals.cost_usd;
            return;
        }
        self.rebuilds += stretch.rebuilds;
        let (charge, rebuilt) = (stretch.charge, stretch.rebuilds.cost());
        let parts = [
            charge.output,
            (charge.input + charge.cache_write - rebuilt).max(0.0),
            charge.cache_read,
            rebuilt,
        ];
        self.split
            .0
            .iter_mut()
            .zip(parts)
            .for_each(|(sum, cost)| *sum += cost);
    }
}

impl From<Totals> for Spend {
    fn from(totals: Totals) -> Spend {
        Spend {
            totals,
            ..Spend::default()
        }
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Spend) {
        self.totals += other.totals;
        self.split
            .0
            .iter_mut()
            .zip(other.split.0)
            .for_each(|(sum, cost)| *sum += cost);
        self.rebuilds += other.rebuilds;
    }
}

impl std::iter::Sum for Spend {
    fn sum<I: Iterator<Item = Spend>>(spends: I) -> Spend {
        let mut sum = Spend::default();
        spends.for_each(|spend| sum += spend);
        sum
    }
}
