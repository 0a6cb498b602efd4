//! The answer to the question of what would save money.

use serde::{Serialize, Serializer};

use crate::model::Cause;
use crate::report::label::TurnLabel;

pub struct Advice {
    /// The largest first. They overlap.
    pub findings: Vec<Finding>,
    /// Of the selected requests that have a price.
    pub spend_usd: f64,
    pub unpriced_requests: i64,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub topic: Topic,
    /// An estimate: for a long context what compacting would have saved, and else what was paid.
    pub cost_usd: f64,
    /// Of the spend, from 0 to 1.
    pub share: f64,
    /// How many compactions, results, rebuilds or retries.
    pub count: i64,
    /// The files, commands or tools that cost most.
    pub parts: Vec<Part>,
    /// The turns that cost most.
    pub turns: Vec<Example>,
}

/// What a finding is about.
#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Topic {
    LongContext {
        long_requests: i64,
        long_requests_usd: f64,
    },
    FileReads {
        /// Of the reads with no line limit.
        unlimited_usd: f64,
    },
    CommandOutput,
    LargeResults {
        name: String,
    },
    McpResults {
        name: String,
    },
    Skill {
        name: String,
    },
    Rebuilds {
        #[serde(serialize_with = "by_name")]
        cause: Cause,
    },
    Retries,
}

#[derive(Serialize)]
pub struct Part {
    pub name: String,
    pub count: i64,
    pub cost_usd: f64,
}

#[derive(Serialize)]
pub struct Example {
    #[serde(flatten)]
    pub turn: TurnLabel,
    pub cost_usd: f64,
}

fn by_name<S: Serializer>(cause: &Cause, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(cause.into())
}
