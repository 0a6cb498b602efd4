//! What the editing tools change.

use serde_json::Value;

use super::record::{Data, FileEdit};
use crate::agents::calls::Change;
use crate::agents::{diff, patch};
use crate::event::Operation;
use crate::json::Raw;
use crate::project::resolve;

/// What a call changes if it succeeds.
pub fn planned(tool: &str, arguments: Raw, cwd: &str) -> Vec<Change> {
    let op = match tool {
        "create" => Operation::Add,
        "edit" => Operation::Update,
        "apply_patch" => {
            let envelope = patch::diff(&arguments.parse()).unwrap_or_default();
            return patch::changes(&format!("{}\n{envelope}", patch::BEGIN), cwd);
        }
        _ => return Vec::new(),
    };
    let input: Value = arguments.parse();
    let Some(path) = input["path"].as_str() else {
        return Vec::new();
    };
    let diff = diff(tool, &input).unwrap_or_default();
    let count = |sign| diff.lines().filter(|line| line.starts_with(sign)).count() as u64;
    vec![Change {
        path: resolve(cwd, path),
        op,
        from: None,
        added: count('+'),
        removed: count('-'),
    }]
}

/// What it did change. A patch that fails can be half applied, which only the result's list tells.
/// That list shows a move as two edits, so the plan is better where it holds.
pub fn applied(planned: Vec<Change>, result: &Data, cwd: &str) -> Vec<Change> {
    if result.success == Some(true) && !planned.is_empty() {
        return planned;
    }
    let listed = |edit: &FileEdit| {
        let path = resolve(cwd, &edit.path.owned()?);
        let op = match edit.kind.0 {
            b"create" => Operation::Add,
            b"delete" => Operation::Delete,
            _ => Operation::Update,
        };
        let plan = planned.iter().find(|change| change.path == path);
        Some(Change {
            path,
            op,
            from: None,
            added: plan.map_or(0, |change| change.added),
            removed: plan.map_or(0, |change| change.removed),
        })
    };
    result.file_edits.iter().filter_map(listed).collect()
}

pub fn diff(tool: &str, input: &Value) -> Option<String> {
    let text = |key: &str| input[key].as_str();
    match tool {
        "create" => Some(diff::of_replacement("", text("file_text")?)),
        "edit" => Some(diff::of_replacement(
            text("old_str")?,
            text("new_str").unwrap_or_default(),
        )),
        "apply_patch" => patch::diff(input),
        _ => None,
    }
}
