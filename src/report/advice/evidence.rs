//! The sums behind one finding.

use std::collections::BTreeMap;

use super::finding::{Example, Finding, Part, Topic};
use crate::model::{SessionTree, TurnIndex};
use crate::pricing::rounded;
use crate::report::label::TurnLabel;

/// How many turns and parts a finding names.
const NAMED: usize = 3;

#[derive(Default)]
pub struct Evidence {
    pub dollars: f64,
    pub count: i64,
    turns: BTreeMap<TurnIndex, f64>,
    parts: BTreeMap<String, Sum>,
}

#[derive(Default)]
struct Sum {
    count: i64,
    dollars: f64,
}

impl Evidence {
    pub fn add(&mut self, turn: Option<TurnIndex>, count: i64, dollars: f64) {
        self.dollars += dollars;
        self.count += count;
        if let Some(turn) = turn {
            *self.turns.entry(turn).or_default() += dollars;
        }
    }

    /// Names what one of the added cases was about.
    pub fn add_part(&mut self, name: &str, dollars: f64) {
        let sum = self.parts.entry(name.into()).or_default();
        sum.count += 1;
        sum.dollars += dollars;
    }

    pub fn finding(self, topic: Topic, tree: &SessionTree, spend: f64) -> Finding {
        let turns = costliest(self.turns, |&dollars| dollars).map(|(turn, dollars)| Example {
            turn: TurnLabel::of_turn(tree, turn),
            cost_usd: rounded(dollars),
        });
        let parts = costliest(self.parts, |sum| sum.dollars).map(|(name, sum)| Part {
            name,
            count: sum.count,
            cost_usd: rounded(sum.dollars),
        });
        Finding {
            topic,
            cost_usd: rounded(self.dollars),
            share: rounded(self.dollars / spend),
            count: self.count,
            parts: parts.collect(),
            turns: turns.collect(),
        }
    }
}

fn costliest<K, V>(
    all: BTreeMap<K, V>,
    dollars: impl Fn(&V) -> f64,
) -> impl Iterator<Item = (K, V)> {
    let mut all = Vec::from_iter(all);
    all.retain(|(_, value)| dollars(value) > 0.0);
    all.sort_by(|a, b| dollars(&b.1).total_cmp(&dollars(&a.1)));
    all.into_iter().take(NAMED)
}
