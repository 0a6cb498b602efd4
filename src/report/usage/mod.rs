//! Tokens and cost, grouped by any keys. Every grouping adds up the same stretches.

mod group;
mod key;

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_with::skip_serializing_none;

use super::blocks::CurrentBlock;
use super::rebuilds::{Cause, Rebuilds};
use super::{Depth, Filter, Part, Reports, Spend, Split, Totals, Unpriced};
use crate::event::Time;
pub use key::Key;

#[derive(Default, Serialize)]
pub struct Usage {
    pub rows: Vec<Row>,
    /// They still count in the totals.
    #[serde(skip)]
    pub rows_left_out: usize,
    pub totals: Totals,
    /// Why the total is what it is, where the requests are at hand to tell.
    #[serde(flatten)]
    pub why: Option<Why>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unpriced: Vec<Unpriced>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub current_blocks: Vec<CurrentBlock>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Why {
    pub split: Split,
    pub rebuilds: Rebuilds,
}

#[derive(Default, Serialize)]
pub struct Row {
    /// Each key's name and value.
    #[serde(flatten, serialize_with = "as_map")]
    pub keys: Vec<(&'static str, String)>,
    #[serde(flatten)]
    pub subject: Option<Subject>,
    #[serde(flatten)]
    pub totals: Totals,
    /// Given for a session and for a turn.
    #[serde(flatten)]
    pub why: Option<Why>,
}

/// The session or the turn that a row is about.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Subject {
    pub session_id: String,
    /// From 1, as `argos show` counts.
    pub turn_number: Option<usize>,
    pub started: Time,
    pub title: Option<String>,
    pub prompt: Option<String>,
}

impl Subject {
    /// A turn's prompt, or else its session's title.
    pub fn text(&self) -> &str {
        self.prompt
            .as_deref()
            .or(self.title.as_deref())
            .unwrap_or("(no prompt)")
    }
}

fn as_map<S: Serializer>(keys: &[(&str, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(keys.iter().map(|(name, value)| (name, value)))
}

impl Why {
    /// What most stands out: cache rebuilds if they are a tenth of the cost, else its largest part.
    pub fn reason(&self) -> Option<String> {
        let cost: f64 = self.split.parts().map(|(_, cost)| cost).sum();
        let share = |part| crate::present::format::percent(self.split.of(part), cost);
        let (largest, _) = self.split.parts().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(match self.costly_rebuilds() {
            Some(cause) => format!("{} rebuilds: {}", share(Part::CacheRebuilds), cause.label()),
            None => format!("{} {}", share(largest), largest.label()),
        })
    }

    /// The main cause of the rebuilds, if they are a tenth of the cost.
    pub fn costly_rebuilds(&self) -> Option<Cause> {
        let cost: f64 = self.split.parts().map(|(_, cost)| cost).sum();
        self.rebuilds
            .main_cause()
            .filter(|_| self.split.of(Part::CacheRebuilds) >= cost / 10.0)
    }
}

impl Spend {
    pub fn why(&self) -> Why {
        Why {
            split: self.split,
            rebuilds: self.rebuilds,
        }
    }
}

impl Usage {
    /// The sums of the rows that were left out.
    pub fn rest(&self) -> Totals {
        self.rows
            .iter()
            .fold(self.totals, |rest, row| rest.without(&row.totals))
    }
}

impl Reports {
    /// With the first `limit` rows.
    pub fn usage(&self, filter: &Filter, by: &[Key], limit: usize) -> Result<Usage> {
        let depth = if by.iter().any(|key| key.depth() == Depth::Turns) {
            Depth::Turns
        } else {
            Depth::Requests
        };
        let has_blocks = by.contains(&Key::Block);
        let ledger = if has_blocks {
            self.ledger_with_blocks(filter, depth)?
        } else {
            self.ledger(filter, depth)?
        };
        // Each agent has windows of its own.
        let mut keys = Vec::new();
        for &key in by.iter().chain(has_blocks.then_some(&Key::Agent)) {
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        let (spend, rows) = (ledger.spend(), ledger.rows(&keys, self.now.time_zone()));
        Ok(Usage {
            rows_left_out: rows.len().saturating_sub(limit),
            rows: rows.take(limit).collect(),
            totals: spend.totals,
            why: Some(spend.why()),
            unpriced: ledger.unpriced(),
            current_blocks: if has_blocks {
                ledger.current_blocks(self.time())
            } else {
                Vec::new()
            },
        })
    }
}
