//! Tells a call that never ran from one that failed.

use super::record::Line;
use crate::event::NotRun;
use crate::json::Str;

/// How the results begin that the agent writes in a tool's place.
const STOCK_RESULTS: &[(&str, NotRun)] = &[
    (
        "The user doesn't want to proceed with this tool use",
        NotRun::Declined,
    ),
    (
        "The agent proposed a plan that was rejected by the user",
        NotRun::Declined,
    ),
    ("Permission for this tool use was denied", NotRun::Declined),
    ("Claude requested permissions to ", NotRun::Declined),
    ("User rejected ", NotRun::Declined),
    ("[Tool call refused by user", NotRun::Declined),
    (
        "The user doesn't want to take this action right now",
        NotRun::Cancelled,
    ),
    ("[Request interrupted by user", NotRun::Cancelled),
    ("Interrupted by user", NotRun::Cancelled),
    ("Sibling tool call errored", NotRun::Cancelled),
    ("Cancelled: parallel tool call", NotRun::Cancelled),
    (
        "Error: Streaming fallback - tool execution discarded",
        NotRun::Cancelled,
    ),
    ("[Tool call ", NotRun::Cancelled),
];

/// For a result that is an error, and begins with `output`.
pub fn not_run(line: &Line, output: Str) -> Option<NotRun> {
    // An interrupt of a running call is worded and marked as a refusal.
    if line.call_ended == "stopped_during_run" || line.denial == "interrupted" {
        return Some(NotRun::Cancelled);
    }
    let head = output.head(128).text();
    let head = head.strip_prefix("<tool_use_error>").unwrap_or(&head);
    let stock = STOCK_RESULTS
        .iter()
        .find(|(start, _)| head.starts_with(start));
    if let Some(&(_, why)) = stock {
        return Some(why);
    }
    let is_denied_by_rule =
        head.starts_with("Permission to use ") && output.text().contains(" has been denied");
    let is_marked = line.denial == "user-rejected" || line.denial == "permission-rule";
    (is_marked || is_denied_by_rule).then_some(NotRun::Declined)
}
