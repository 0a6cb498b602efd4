//! The answer to a question about usage.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::key::Key;
use super::plans::PlanMonth;
use crate::report::billing_windows::CurrentWindow;
use crate::report::cost::CostBreakdown;
use crate::report::label::TurnLabel;
use crate::report::milestones::PullRequestName;
use crate::report::totals::{Totals, Unpriced};

#[derive(Default, Serialize)]
pub struct Usage {
    pub rows: Vec<UsageRow>,
    /// They still count in the totals.
    #[serde(skip)]
    pub rows_left_out: usize,
    pub totals: Totals,
    /// Why the total is what it is, where the requests are at hand to tell.
    #[serde(flatten)]
    pub breakdown: Option<CostBreakdown>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unpriced: Vec<Unpriced>,
    #[serde(rename = "current_blocks", skip_serializing_if = "Vec::is_empty")]
    pub current_windows: Vec<CurrentWindow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plans: Vec<PlanMonth>,
}

#[derive(Default, Serialize)]
pub struct UsageRow {
    #[serde(flatten, serialize_with = "as_map")]
    pub keys: Vec<KeyValue>,
    /// Given for a pull request.
    #[serde(flatten)]
    pub pull_request: Option<PullRequestName>,
    /// Given for a session and for a turn, as is the breakdown.
    #[serde(flatten)]
    pub label: Option<TurnLabel>,
    #[serde(flatten)]
    pub totals: Totals,
    #[serde(flatten)]
    pub breakdown: Option<CostBreakdown>,
}

#[derive(Clone, PartialEq)]
pub struct KeyValue {
    pub key: Key,
    pub value: String,
}

/// A pull request is a number, or null for none.
fn as_map<S: Serializer>(keys: &[KeyValue], serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    for KeyValue { key, value } in keys {
        match key {
            Key::Pr => map.serialize_entry(key.name(), &value.parse::<u64>().ok())?,
            _ => map.serialize_entry(key.name(), value)?,
        }
    }
    map.end()
}

impl Usage {
    /// The sums of the rows that were left out.
    pub fn rest(&self) -> Totals {
        self.rows
            .iter()
            .fold(self.totals, |rest, row| rest - row.totals)
    }
}
