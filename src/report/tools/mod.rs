//! How often tools, skills and commands were used, how they ended, and how long they took.

mod counts;
mod occurrences;
mod uses;

pub use counts::Tool;
pub use occurrences::{Matching, Occurrence, Occurrences, WantedCalls};
pub use uses::{CallOutcome, ToolKind};
