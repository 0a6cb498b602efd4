//! What `write` and `edit` calls change.

use serde::Deserialize;
use serde_json::{Value, json};

use super::record::{Arguments, Details};
use super::thread::Thread;
use crate::agents::calls::{Change, lines};
use crate::agents::diff::of_replacement;
use crate::event::Operation;
use crate::json::{Raw, Str};
use crate::project;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Replacement {
    old_text: String,
    new_text: String,
}

/// The shapes that pi takes for an edit's `edits`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Replacements {
    List(Vec<Replacement>),
    One(Replacement),
    AsJson(String),
}

impl Replacements {
    fn into_list(self) -> Vec<Replacement> {
        match self {
            Replacements::List(list) => list,
            Replacements::One(one) => vec![one],
            Replacements::AsJson(text) => serde_json::from_str(&text).unwrap_or_default(),
        }
    }
}

pub fn diff(tool: &str, input: &Value) -> Option<String> {
    let diff = match tool {
        "write" => of_replacement("", input["content"].as_str()?),
        "edit" => {
            // Old versions have one replacement, beside the path.
            let edits = Replacements::deserialize(input.get("edits").unwrap_or(input)).ok()?;
            let edits = edits.into_list().into_iter();
            edits
                .map(|edit| of_replacement(&edit.old_text, &edit.new_text))
                .collect()
        }
        _ => return None,
    };
    (!diff.is_empty()).then_some(diff)
}

pub fn count_lines(change: &mut Change, diff: &str) {
    let count = |sign| diff.lines().filter(|line| line.starts_with(sign)).count() as u64;
    change.added = count('+');
    change.removed = count('-');
}

impl Thread {
    /// What a call changes if it succeeds. Nothing tells whether `write` found a file there.
    pub fn change(&self, tool: &str, arguments: Raw) -> Option<Change> {
        let op = match tool {
            "write" => Operation::Add,
            "edit" => Operation::Update,
            _ => return None,
        };
        let Arguments { path, content, .. } = arguments.parse();
        let mut change = Change {
            path: self.resolve(&path.owned()?),
            op,
            added: lines(content).count() as u64,
            ..Change::default()
        };
        if op == Operation::Update
            && let Some(diff) = diff(tool, &arguments.parse())
        {
            count_lines(&mut change, &diff);
        }
        Some(change)
    }

    /// A path as pi's tools take it.
    fn resolve(&self, path: &str) -> String {
        let path = path.strip_prefix('@').unwrap_or(path);
        match (path.strip_prefix("~/"), &self.user_home) {
            (Some(rest), Some(home)) => project::resolve(home, rest),
            (Some(_), None) => path.into(),
            (None, _) => project::resolve(&self.cwd, path),
        }
    }
}

impl Details<'_> {
    /// The arguments of a nested call with only its path. pi leaves out large ones, such as a
    /// long file's, and keeps just the start of their JSON.
    pub fn path_argument_of(&self, call_id: Str) -> Option<String> {
        let call = self.calls.iter().find(|call| call.id == call_id)?;
        let start = call.arguments.text();
        let (_, rest) = start.split_once("\"path\":")?;
        let path = String::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()?;
        Some(json!({ "path": path }).to_string())
    }
}
