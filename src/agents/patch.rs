//! Reads `apply_patch` envelopes, alone or inside a shell script.

use std::path::Path;

use serde_json::Value;

use super::calls::Change;
use crate::event::Operation;
use crate::project::resolve;

pub const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const SUCCESS: &str = "Success. Updated the following files:";
/// Bounds the state that is saved while a call runs.
const MAX_FILES: usize = 10_000;
const MAX_SUBSHELLS: usize = 16;

/// What the patches in `script` would change, with paths resolved against `cwd` and any `cd` before them.
pub fn changes(script: &str, cwd: &str) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    let mut shell = Shell {
        folder: cwd.to_owned(),
        outer: Vec::new(),
    };
    let mut in_patch = false;
    for line in script.lines() {
        if !in_patch {
            let commands = line.split_once(BEGIN).map(|(before, _)| before);
            shell.follow(commands.unwrap_or(line));
            in_patch = commands.is_some();
            continue;
        }
        // A hunk's context starts with a space, so an indented marker counts only outside an update.
        let in_update = changes
            .last()
            .is_some_and(|change| matches!(change.op, Operation::Update | Operation::Move));
        let marker = if in_update { line } else { line.trim_start() };
        let header = |prefix: &str| {
            marker
                .strip_prefix(prefix)
                .map(|path| resolve(&shell.folder, path.trim()))
        };
        let kinds = [
            ("*** Add File: ", Operation::Add),
            ("*** Update File: ", Operation::Update),
            ("*** Delete File: ", Operation::Delete),
        ];
        if marker.starts_with(END) {
            in_patch = false;
        } else if let Some((path, op)) = kinds
            .iter()
            .find_map(|&(prefix, op)| Some((header(prefix)?, op)))
        {
            if changes.len() == MAX_FILES {
                break;
            }
            changes.push(Change {
                path,
                op,
                ..Change::default()
            });
        } else if let Some(change) = changes.last_mut() {
            if let Some(target) = header("*** Move to: ") {
                change.op = Operation::Move;
                change.from = Some(std::mem::replace(&mut change.path, target));
            }
            change.added += u64::from(line.starts_with('+'));
            change.removed += u64::from(line.starts_with('-'));
        }
    }
    changes
}

/// Where a script is, and where it was outside each open subshell.
struct Shell {
    folder: String,
    outer: Vec<String>,
}

impl Shell {
    fn follow(&mut self, commands: &str) {
        for piece in commands.split_inclusive(['&', ';', '(', ')']) {
            let command = piece.trim_end_matches(['&', ';', '(', ')']).trim();
            if let Some(target) = command
                .strip_prefix("cd ")
                .and_then(|words| shlex::split(words)?.pop())
            {
                let in_home =
                    || Some(std::env::home_dir()?.join(Path::new(&target).strip_prefix("~").ok()?));
                self.folder = resolve(
                    &self.folder,
                    in_home()
                        .as_deref()
                        .and_then(Path::to_str)
                        .unwrap_or(&target),
                );
            }
            if piece.ends_with('(') && self.outer.len() < MAX_SUBSHELLS {
                self.outer.push(self.folder.clone());
            } else if piece.ends_with(')')
                && let Some(outer) = self.outer.pop()
            {
                self.folder = outer;
            }
        }
    }
}

/// Keeps the changes that `output` reports as applied. A script can go on, and fail, after a patch.
pub fn keep_applied(changes: &mut Vec<Change>, output: &str) {
    let reports = output.split(SUCCESS).skip(1);
    let listings = reports.flat_map(|report| {
        report
            .lines()
            .skip(1)
            .take_while(|line| matches!(line.as_bytes(), [b'A' | b'M' | b'D', b' ', ..]))
    });
    let listed: foldhash::HashSet<String> = listings
        .map(|line| {
            resolve("/", line[2..].trim())
                .trim_start_matches(['/', '\\'])
                .to_owned()
        })
        .collect();
    let is_listed = |path: &String| {
        path.match_indices(['/', '\\'])
            .map(|(at, _)| &path[at + 1..])
            .chain([path.as_str()])
            .any(|end| listed.contains(end))
    };
    changes.retain(|change| is_listed(&change.path) || change.from.iter().any(is_listed));
}

/// The patch in a call's input, wherever it stands.
pub fn diff(input: &Value) -> Option<String> {
    match input {
        Value::String(text) => {
            let patch = text.split_once(BEGIN)?.1.strip_prefix('\n')?;
            Some(
                patch
                    .rsplit_once(END)
                    .map_or(patch, |(patch, _)| patch)
                    .to_owned(),
            )
        }
        Value::Array(items) => items.iter().find_map(diff),
        Value::Object(entries) => entries.values().find_map(diff),
        _ => None,
    }
}
