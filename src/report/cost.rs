//! What requests cost, and why.

use std::ops::AddAssign;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use strum::{EnumCount, VariantArray};

use super::totals::Totals;
use crate::model::{Cause, RequestGroup};
use crate::pricing::{Rates, rounded};

/// What money was spent on.
#[derive(Clone, Copy, Debug, PartialEq, EnumCount, VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum CostKind {
    Output,
    NewInput,
    CacheReads,
    CacheRebuilds,
    Subagents,
    /// Requests that only a session's total tells of, such as those for titles and searches.
    Unlogged,
}

impl CostKind {
    pub fn key(self) -> &'static str {
        self.into()
    }
}

/// US dollars for each [`CostKind`]. They add up to the cost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Split([f64; CostKind::COUNT]);

impl Split {
    pub fn of(&self, kind: CostKind) -> f64 {
        self.0[kind as usize]
    }

    fn add(&mut self, kind: CostKind, dollars: f64) {
        self.0[kind as usize] += dollars;
    }

    /// The parts that cost anything.
    pub fn parts(&self) -> impl Iterator<Item = (CostKind, f64)> {
        let parts = CostKind::VARIANTS.iter().copied().zip(self.0);
        parts.filter(|(_, dollars)| *dollars > 1e-9)
    }

    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }
}

impl Serialize for Split {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kinds = CostKind::VARIANTS.iter();
        serializer.collect_map(kinds.map(|&kind| (kind.key(), rounded(self.of(kind)))))
    }
}

/// Rebuilds of the cache, summed by their likely cause.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rebuilds {
    pub count: i64,
    pub tokens: i64,
    dollars: [f64; Cause::VARIANTS.len()],
}

impl Rebuilds {
    /// What each cause cost, the costliest first.
    pub fn causes(&self) -> Vec<(Cause, f64)> {
        let causes = Cause::VARIANTS.iter().copied().zip(self.dollars);
        let mut causes: Vec<_> = causes.filter(|(_, dollars)| *dollars > 0.0).collect();
        causes.sort_by(|a, b| b.1.total_cmp(&a.1));
        causes
    }

    pub fn main_cause(&self) -> Option<Cause> {
        self.causes().first().map(|(cause, _)| *cause)
    }
}

impl Serialize for Rebuilds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("count", &self.count)?;
        map.serialize_entry("tokens", &self.tokens)?;
        for (cause, dollars) in Cause::VARIANTS.iter().zip(self.dollars) {
            map.serialize_entry(<&str>::from(cause), &rounded(dollars))?;
        }
        map.end()
    }
}

/// Why a cost is what it is.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct CostBreakdown {
    pub split: Split,
    pub rebuilds: Rebuilds,
    /// What the split's output probably lacks, in US dollars.
    #[serde(skip)]
    pub missing_output: f64,
}

impl CostBreakdown {
    /// The main cause of the rebuilds, if they are a tenth of the cost.
    pub fn costly_rebuilds(&self) -> Option<Cause> {
        if self.split.of(CostKind::CacheRebuilds) < self.split.total() / 10.0 {
            return None;
        }
        self.rebuilds.main_cause()
    }

    /// For a group of a conversation that a person led.
    fn of(group: &RequestGroup, rates: &Rates) -> CostBreakdown {
        let mut rebuilds = Rebuilds::default();
        for rebuild in &group.tally.rebuilds {
            rebuilds.count += rebuild.count;
            rebuilds.tokens = rebuilds.tokens.saturating_add(rebuild.tokens);
            rebuilds.dollars[rebuild.cause as usize] += rates.paid_again(&rebuild.paid);
        }
        let charge = rates.charge(&(group.tally.tokens - group.tally.unlogged));
        let rebuilt: f64 = rebuilds.dollars.iter().sum();
        let mut split = Split::default();
        split.add(CostKind::Output, charge.output);
        split.add(
            CostKind::NewInput,
            charge.input + charge.cache_write - rebuilt,
        );
        split.add(CostKind::CacheReads, charge.cache_read);
        split.add(CostKind::CacheRebuilds, rebuilt);
        CostBreakdown {
            split,
            rebuilds,
            missing_output: rates.charge(&group.tally.missing).output,
        }
    }
}

/// Totals, and why they cost what they did.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    #[serde(flatten)]
    pub totals: Totals,
    #[serde(flatten)]
    pub breakdown: CostBreakdown,
}

impl Cost {
    /// Without `rates`, the group's requests have no price.
    pub(super) fn of(group: &RequestGroup, rates: Option<Rates>) -> Cost {
        let tally = &group.tally;
        let known = rates.unwrap_or_default();
        let mut totals = Totals {
            requests: tally.requests,
            input: tally.tokens.input,
            cache_read: tally.tokens.cache_read,
            cache_write: tally.tokens.cache_write,
            output: tally.tokens.output,
            reasoning: tally.tokens.reasoning,
            cost_usd: known.charge(&tally.tokens).total(),
            unlogged_tokens: tally
                .unlogged
                .context()
                .saturating_add(tally.unlogged.output),
            unfinished_requests: tally.unfinished,
            estimated_extra_usd: known.charge(&tally.missing).total(),
            ..Totals::default()
        };
        if rates.is_none() {
            totals.unpriced_requests = totals.requests;
            totals.unpriced_tokens = totals.tokens();
        }
        let unlogged = known.charge(&tally.unlogged).total();
        let mut breakdown = CostBreakdown::default();
        if group.is_subagent {
            breakdown
                .split
                .add(CostKind::Subagents, totals.cost_usd - unlogged);
        } else {
            breakdown = CostBreakdown::of(group, &known);
        }
        breakdown.split.add(CostKind::Unlogged, unlogged);
        Cost { totals, breakdown }
    }
}

impl AddAssign<&Cost> for Cost {
    fn add_assign(&mut self, other: &Cost) {
        self.totals += other.totals;
        let CostBreakdown {
            split,
            rebuilds,
            missing_output,
        } = &mut self.breakdown;
        let more = &other.breakdown;
        *missing_output += more.missing_output;
        for (sum, dollars) in split.0.iter_mut().zip(more.split.0) {
            *sum += dollars;
        }
        rebuilds.count += more.rebuilds.count;
        rebuilds.tokens = rebuilds.tokens.saturating_add(more.rebuilds.tokens);
        for (sum, dollars) in rebuilds.dollars.iter_mut().zip(more.rebuilds.dollars) {
            *sum += dollars;
        }
    }
}

impl<'a> std::iter::Sum<&'a Cost> for Cost {
    fn sum<I: Iterator<Item = &'a Cost>>(costs: I) -> Cost {
        let mut sum = Cost::default();
        for cost in costs {
            sum += cost;
        }
        sum
    }
}
