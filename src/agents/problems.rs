//! Counts the records of a file that could not be used, so that nothing is dropped in silence.

use serde::{Deserialize, Serialize};

/// Keeps a file of noise from growing its saved state without bound.
const MAX_KINDS: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "problem", rename_all = "snake_case")]
pub enum Problem {
    /// Not JSON, or cut short.
    Damaged,
    /// Over the line limit, and read without the bulk of its text.
    Oversized,
    Unknown {
        record: String,
        version: String,
    },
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
        if self.0.len() >= MAX_KINDS
            && matches!(problem, Problem::Unknown { .. })
            && self.0.iter().all(|(known, _)| *known != problem)
        {
            problem = Problem::Unknown {
                record: "(others)".into(),
                version: String::new(),
            };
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
