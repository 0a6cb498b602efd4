//! The files that a call changed.

use serde_json::Value;

use super::record::{FileDiff, Input, Part};
use crate::agents::calls::{Change, lines};
use crate::agents::{diff, patch};
use crate::event::Operation;
use crate::json::Str;

/// For a call that was completed.
pub fn changes(call: &Part, input: &Input) -> Vec<Change> {
    let metadata = &call.state.metadata;
    let mut changes = match call.tool.0 {
        b"write" => vec![Change {
            path: metadata.file_path.or(input.file_path).text().into(),
            op: if metadata.exists {
                Operation::Update
            } else {
                Operation::Add
            },
            added: lines(input.content).count() as u64,
            ..Change::default()
        }],
        b"edit" => {
            let op = if input.old_string.is_empty() {
                Operation::Add
            } else {
                Operation::Update
            };
            let file = &metadata.file_diff;
            vec![change(file.file.or(input.file_path), op, file)]
        }
        b"apply_patch" => metadata.files.iter().map(patched).collect(),
        _ => Vec::new(),
    };
    changes.retain(|change| !change.path.is_empty());
    changes
}

fn patched(file: &FileDiff) -> Change {
    let op = match file.kind.0 {
        b"add" => Operation::Add,
        b"delete" => Operation::Delete,
        b"move" => Operation::Move,
        _ => Operation::Update,
    };
    let mut change = change(file.move_path.or(file.file_path), op, file);
    match op {
        Operation::Move => change.from = file.file_path.owned(),
        Operation::Delete => change.removed = deleted_lines(file),
        Operation::Add | Operation::Update => {}
    }
    change
}

fn change(path: Str, op: Operation, file: &FileDiff) -> Change {
    Change {
        path: path.text().into(),
        op,
        from: None,
        added: file.additions,
        removed: file.deletions,
    }
}

/// OpenCode's own count takes what follows a file's last line break for one more line.
fn deleted_lines(file: &FileDiff) -> u64 {
    let patch = file.patch.or(file.diff);
    if patch.is_empty() {
        return file.deletions;
    }
    let hunks = lines(patch).skip_while(|line| !line.starts_with(b"@@"));
    hunks.filter(|line| line.starts_with(b"-")).count() as u64
}

pub fn diff(tool: &str, input: &Value) -> Option<String> {
    let text = |field: &str| input[field].as_str();
    match tool {
        "write" => Some(diff::of_replacement("", text("content")?)),
        "edit" => Some(diff::of_replacement(text("oldString")?, text("newString")?)),
        "apply_patch" => patch::diff(input),
        _ => None,
    }
}
