//! Tool calls, their results, and the edits that they apply.

use serde_json::Value;

use super::record::{Block, Input, ToolUseResult};
use super::{Claude, Located, subagent_session_id};
use crate::agents::calls::{Change, OpenCall, call_identity, lines, mcp_server, number_after};
use crate::agents::output::{Output, Text};
use crate::event::{Body, Id, LateCount, Operation, Time, ToolCall, ToolResult};
use crate::json::Str;
use crate::project;

fn is_shell(tool: &str) -> bool {
    matches!(tool, "Bash" | "PowerShell")
}

fn is_edit(tool: &str) -> bool {
    matches!(tool, "Edit" | "MultiEdit" | "Write" | "NotebookEdit")
}

fn starts_subagent(tool: &str) -> bool {
    matches!(tool, "Agent" | "Task")
}

/// How many lines two texts share at their start and at their end.
fn shared_edges<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let head = old
        .iter()
        .zip(new)
        .take_while(|(old, new)| old == new)
        .count();
    (
        head,
        old[head..]
            .iter()
            .rev()
            .zip(new[head..].iter().rev())
            .take_while(|(old, new)| old == new)
            .count(),
    )
}

impl Input<'_> {
    fn change(&self, cwd: &str) -> Option<Change> {
        let path = project::resolve(cwd, &self.file_path.or(self.notebook_path).owned()?);
        let mut change = Change {
            path,
            op: Operation::Update,
            ..Change::default()
        };
        let whole = (
            self.old_string,
            self.new_string.or(self.content).or(self.new_source),
        );
        for (index, (old, new)) in self
            .edits
            .iter()
            .map(|edit| (edit.old_string, edit.new_string))
            .chain([whole])
            .enumerate()
        {
            if index == 0 && old.is_some_and(Str::is_empty) {
                change.op = Operation::Add;
            }
            let (old, new): (Vec<_>, Vec<_>) = (
                lines(old.unwrap_or_default()).collect(),
                lines(new).collect(),
            );
            let (head, tail) = shared_edges(&old, &new);
            change.added += (new.len() - head - tail) as u64;
            change.removed += (old.len() - head - tail) as u64;
        }
        Some(change)
    }
}

impl Claude {
    pub(super) fn tool_call(&mut self, at: &Located, block: &Block, out: &mut Output) {
        let (call_id, name) = (block.id.text().into_owned(), block.name.text().into_owned());
        let mut call = ToolCall {
            call_id: call_id.clone(),
            name: name.clone(),
            mcp_server: mcp_server(&name),
            ..ToolCall::default()
        };
        let input = || block.input.parse::<Input>();
        let mut changes = Vec::new();
        match name.as_str() {
            tool if is_shell(tool) && out.keeps_text() => {
                call.command = out.brief(&input().command.text())
            }
            tool if is_edit(tool) => changes.extend(input().change(&self.cwd)),
            tool if starts_subagent(tool) => {
                call.subagent_type = input().subagent_type.or(Str(b"general-purpose")).owned()
            }
            "Skill" => {
                call.skill = Some(input()).and_then(|input| input.skill.or(input.command).owned())
            }
            _ => {}
        }
        let scope = self.scope(at, out);
        out.emit(
            &scope,
            at.time,
            call_identity(Id::of("claude"), &call_id, at.time),
            Body::ToolCall(call),
            Text::Json(block.input.0),
        );
        self.calls.open(OpenCall {
            call_id,
            name,
            started_ms: at.time.0,
            changes,
            ..OpenCall::default()
        });
    }

    pub(super) fn tool_result(&mut self, at: &Located, block: &Block, out: &mut Output) {
        let (call_id, scope) = (block.call_id.text(), self.scope(at, out));
        let call = self.calls.close(&call_id);
        let identity = call_identity(
            Id::of("claude"),
            &call_id,
            call.as_ref().map_or(at.time, |call| Time(call.started_ms)),
        );
        let mut parts: Vec<_> = block
            .content
            .other
            .iter()
            .map(|part| {
                if part.kind == "image" {
                    Str(b"[image]")
                } else {
                    part.text
                }
            })
            .collect();
        if parts.is_empty() {
            parts.push(block.content.string);
        }
        let detail = at.line.result.as_deref();
        let mut result = ToolResult {
            call_id: call_id.to_string(),
            failed: block.is_error,
            ..ToolResult::default()
        };
        if let Some(ToolUseResult {
            agent_id, usage, ..
        }) = detail
        {
            result.subagent_session_id = agent_id
                .owned()
                .map(|agent| subagent_session_id(&self.session, &agent));
            // This is the sub-agent's last response, whose own line may have been written too early.
            if let Some(tokens) = usage {
                let key = tokens.late_count_key(agent_id.or(Str(b"sidechain")), &self.session);
                out.batch.late_counts.push(LateCount::Output {
                    key,
                    output: tokens.output,
                });
            }
        }
        let mut changes = Vec::new();
        if let Some(call) = call {
            result.duration_ms = Some(call.duration_ms(at.time));
            result.exit_code = if is_shell(&call.name) && block.is_error {
                number_after(parts[0].0, "Exit code ")
            } else {
                None
            };
            (result.name, changes) = (Some(call.name), call.changes);
        }
        out.emit(
            &scope,
            at.time,
            identity.with("result"),
            Body::ToolResult(result),
            Text::Escaped(&parts),
        );
        for mut change in changes.into_iter().filter(|_| !block.is_error) {
            if parts[0].0.starts_with(b"File created") {
                change.op = Operation::Add;
            }
            if let Some(ToolUseResult { hunks, .. }) =
                detail.filter(|detail| !detail.hunks.is_empty())
            {
                let count = |sign: &[u8]| {
                    hunks
                        .iter()
                        .flat_map(|hunk| &hunk.lines)
                        .filter(|line| line.0.starts_with(sign))
                        .count() as u64
                };
                (change.added, change.removed) = (count(b"+"), count(b"-"));
            }
            change.emit(out, &scope, at.time, identity, &call_id, false);
        }
    }
}

pub fn diff(tool: &str, input: &Value) -> Option<String> {
    let edits = input["edits"]
        .as_array()
        .map_or(std::slice::from_ref(input), Vec::as_slice);
    let mut diff = String::new();
    for edit in edits.iter().filter(|_| is_edit(tool)) {
        let lines_of = |keys: &[&str]| {
            keys.iter()
                .find_map(|key| edit[key].as_str())
                .unwrap_or_default()
                .lines()
                .collect::<Vec<_>>()
        };
        let (old, new) = (
            lines_of(&["old_string"]),
            lines_of(&["new_string", "content", "new_source"]),
        );
        let (head, tail) = shared_edges(&old, &new);
        let (old_end, new_end) = (old.len() - tail, new.len() - tail);
        for (sign, lines) in [
            (" ", &old[..head]),
            ("-", &old[head..old_end]),
            ("+", &new[head..new_end]),
            (" ", &old[old_end..]),
        ] {
            diff.extend(lines.iter().flat_map(|line| [sign, line, "\n"]));
        }
    }
    (!diff.is_empty()).then_some(diff)
}
