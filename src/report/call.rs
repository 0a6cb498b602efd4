//! One tool call, with its result and its edits.

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::Reports;
use super::files::within_checkout;
use crate::event::{Body, Context, Event, FileChange, Kind, ToolCall, ToolResult};
use crate::store::Selection;

/// The fields of an input that say best what a call is about, in that order.
const TELLING_FIELDS: &[&str] = &[
    "file_path",
    "notebook_path",
    "pattern",
    "query",
    "url",
    "path",
    "skill",
    "description",
    "message",
    "prompt",
];
const SUMMARY_BYTES: usize = 200;
/// A call whose result is not among this many events after it has none.
const MAX_EVENTS_TO_RESULT: usize = 2000;

#[skip_serializing_none]
#[derive(Default, Serialize)]
pub struct Call {
    pub call_id: String,
    pub name: String,
    pub nested: bool,
    /// Its command, its path or the like.
    pub summary: String,
    pub input: Option<Value>,
    /// Absent until it has a result.
    pub failed: Option<bool>,
    pub result_seq: Option<u64>,
    pub exit_code: Option<i64>,
    pub duration_ms: Option<u64>,
    pub output: Option<String>,
    /// What it set out to change, as lines that start with `+`, `-` or a space.
    pub diff: Option<String>,
    /// What it did change, with paths as they are within the repository.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<FileChange>,
    pub subagent_session_id: Option<String>,
}

impl Call {
    pub(super) fn new(call: ToolCall, context: &Context) -> Call {
        let input = call.input.as_ref().unwrap_or(&Value::Null);
        let diff = crate::agents::diff(context.site.agent, &call.name, input);
        let telling = || {
            TELLING_FIELDS
                .iter()
                .find_map(|field| input[field].as_str())
        };
        let whole = || {
            (diff.is_none() && !input.is_null()).then(|| {
                input
                    .as_str()
                    .map_or_else(|| input.to_string(), str::to_owned)
            })
        };
        let summary = call
            .command
            .or_else(|| Some(within_checkout(telling()?, context).to_owned()))
            .or_else(whole)
            .unwrap_or_default();
        Call {
            summary: crate::present::format::one_line(
                &summary[..summary.floor_char_boundary(SUMMARY_BYTES)],
            ),
            call_id: call.call_id,
            name: call.name,
            nested: call.nested,
            input: call.input,
            diff,
            ..Call::default()
        }
    }

    pub(super) fn end(&mut self, seq: u64, result: ToolResult) {
        self.result_seq = Some(seq);
        (self.failed, self.exit_code, self.duration_ms) =
            (Some(result.failed), result.exit_code, result.duration_ms);
        (self.output, self.subagent_session_id) = (result.output, result.subagent_session_id);
    }

    pub(super) fn note_change(&mut self, mut change: FileChange, context: &Context) {
        change.path = within_checkout(&change.path, context).to_owned();
        self.changes.push(change);
        if self.changes.len() <= 8 {
            self.summary = self
                .changes
                .iter()
                .map(|change| &*change.path)
                .collect::<Vec<_>>()
                .join(", ");
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failed == Some(true)
    }

    pub fn failure(&self) -> Option<String> {
        failure(self.has_failed(), self.exit_code)
    }

    /// The end of its output, where a failure mostly says what went wrong.
    pub fn last_lines(&self, count: usize) -> Vec<&str> {
        let lines = self
            .output
            .iter()
            .flat_map(|output| output.lines())
            .filter(|line| !line.trim().is_empty());
        let mut lines: Vec<_> = lines.rev().take(count).collect();
        lines.reverse();
        lines
    }

    /// The lines that it added and removed, if it changed a file.
    pub fn lines_changed(&self) -> Option<(u64, u64)> {
        let lines = self
            .changes
            .iter()
            .map(|change| (change.lines_added, change.lines_removed));
        lines.reduce(|sum, lines| (sum.0 + lines.0, sum.1 + lines.1))
    }

    /// The input for people: a field on each line, and strings without their escapes.
    pub fn input_text(&self) -> Option<String> {
        let plain = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        Some(match self.input.as_ref()? {
            Value::Object(fields) => fields
                .iter()
                .map(|(name, value)| format!("{name}: {}", plain(value)))
                .collect::<Vec<_>>()
                .join("\n"),
            other => plain(other),
        })
    }
}

/// `exit 1`, or `failed` where there is no code.
pub(super) fn failure(failed: bool, exit_code: Option<i64>) -> Option<String> {
    failed.then(|| exit_code.map_or("failed".into(), |code| format!("exit {code}")))
}

impl Reports {
    /// The call with this `seq` in this very session, which may be a sub-agent.
    pub fn call(&self, session_id: &str, seq: u64) -> Result<Option<Call>> {
        let selection = Selection {
            after_seq: seq.saturating_sub(1),
            sessions: Some(HashSet::from([session_id.to_owned()])),
            text: true,
            ..Selection::of(&[Kind::ToolCall, Kind::ToolResult])
        };
        let mut events = self.store.events(&selection);
        let Some(event) = events.next().transpose()?.filter(|event| event.seq == seq) else {
            return Ok(None);
        };
        let Body::ToolCall(call) = event.body else {
            return Ok(None);
        };
        let mut call = Call::new(call, &event.context);
        for event in events.take(MAX_EVENTS_TO_RESULT) {
            if let Event {
                seq,
                body: Body::ToolResult(result),
                ..
            } = event?
                && result.call_id == call.call_id
            {
                call.end(seq, result);
                break;
            }
        }
        Ok(Some(call))
    }
}
