//! Counts the records of a file that could not be used, so that nothing is dropped in silence.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json;

/// Keeps a file of noise from growing its saved state without bound.
const MAX_KINDS: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "problem", rename_all = "snake_case")]
pub enum Problem {
    /// Not JSON, or cut short.
    Damaged,
    /// Over the line limit, and read without the bulk of its text.
    Oversized,
    /// A session that names no folder, left out since `include` or `exclude` might cover it.
    Unplaced,
    /// Of a type that the parser does not know, and it may carry usage or conversation.
    Unknown { record: String, version: String },
    /// Of such a type, with no sign of either. Agents add these with almost every release.
    UnknownAside { record: String, version: String },
}

impl Problem {
    /// What it is counted as once there are too many kinds.
    fn among_others(mut self) -> Problem {
        if let Problem::Unknown { record, version } | Problem::UnknownAside { record, version } =
            &mut self
        {
            *record = "(others)".into();
            version.clear();
        }
        self
    }
}

/// The fields in which agents keep what was said, or what a tool was given and gave back.
const CONVERSATION_FIELDS: &[&str] = &[
    "arguments",
    "content",
    "message",
    "messages",
    "output",
    "parts",
    "prompt",
    "reply",
    "text",
];

/// Whether a record of an unknown type has, at any depth, token counts or something that was said.
pub fn may_carry_usage_or_conversation(record: &[u8]) -> bool {
    json::parse(record).is_none_or(|record| has_telling_field(&record))
}

fn has_telling_field(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields
            .iter()
            .any(|(name, value)| is_telling(name, value) || has_telling_field(value)),
        Value::Array(items) => items.iter().any(has_telling_field),
        _ => false,
    }
}

fn is_telling(name: &str, value: &Value) -> bool {
    let name = name.to_ascii_lowercase();
    let is_usage = name.ends_with("usage") || name.ends_with("tokens");
    let is_conversation = CONVERSATION_FIELDS.contains(&name.as_str());
    match value {
        Value::Number(_) => is_usage,
        Value::String(text) => is_conversation && !text.is_empty(),
        Value::Array(items) => (is_usage || is_conversation) && !items.is_empty(),
        Value::Object(fields) => (is_usage || is_conversation) && !fields.is_empty(),
        Value::Null | Value::Bool(_) => false,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problems(pub Vec<(Problem, u64)>);

impl Problems {
    /// The saved form. `None` if there are none.
    pub fn to_json(&self) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        Some(serde_json::to_string(self).expect("problems are plain data"))
    }

    pub fn from_json(saved: Option<&str>) -> Problems {
        saved
            .and_then(|saved| serde_json::from_str(saved).ok())
            .unwrap_or_default()
    }

    pub fn add(&mut self, mut problem: Problem, count: u64) {
        if self.0.len() >= MAX_KINDS && self.0.iter().all(|(known, _)| *known != problem) {
            problem = problem.among_others();
        }
        match self.0.iter_mut().find(|(known, _)| *known == problem) {
            Some((_, total)) => *total += count,
            None => self.0.push((problem, count)),
        }
    }

    pub fn count(&self, wanted: impl Fn(&Problem) -> bool) -> u64 {
        self.0
            .iter()
            .filter(|(problem, _)| wanted(problem))
            .map(|(_, count)| count)
            .sum()
    }
}
