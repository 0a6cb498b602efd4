//! What the parser remembers for the requests that its lines do not count in full.

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bill {
    /// The latest time that any line gave.
    pub latest_ms: i64,
    /// That of the latest response, which a sub-agent uses unless it names its own.
    pub model: String,
    pub last_reply_ms: Option<i64>,
    /// The time of the last reply of each of the latest turns, until the file's first total.
    pub turn_ends_ms: Vec<i64>,
    pub has_total: bool,
    /// The sessions that made the turns which it copied.
    pub makers: Vec<String>,
    /// Whether it holds the lines of sub-agents that have no id.
    pub has_unnamed_subagents: bool,
    /// In a sub-agent's own file, whether it has said that the sub-agent is recorded.
    pub has_told_subagent: bool,
    pub uncounted: Option<Uncounted>,
    /// The hashed ids of the latest responses that were stated without counts.
    pub stated_uncounted: Vec<u64>,
    pub held: Option<Held>,
}

/// The latest response whose lines so far have no input count.
#[derive(Serialize, Deserialize)]
pub struct Uncounted {
    pub message_id: u64,
    pub expected_output: i64,
}

/// A request that is not stated yet, since its next line is about to replace it.
#[derive(Serialize, Deserialize)]
pub struct Held {
    pub agent: String,
    pub time_ms: i64,
    /// An `event::Usage` in its stored form.
    pub usage: Vec<u8>,
}
