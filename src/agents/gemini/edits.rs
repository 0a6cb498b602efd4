//! The files that `write_file` and `replace` change.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::record::{Arguments, Call};
use crate::agents::calls::{Change, take_line};
use crate::agents::diff::of_replacement;
use crate::event::Operation;
use crate::json::Str;
use crate::project;

/// The first line of an applied edit's output. A path can hold `. `, so its end is told by what follows.
static APPLIED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)^
        (?: (?<new> Successfully\ created\ and\ wrote\ to | Created )\ new
          | Successfully\ (?: overwrote | modified ) )
        \ file:\ (?<path> .+? )
        (?: \ with\ provided\ content | \ \([0-9]+\ replacements\) )?
        \. (?: $ | \ Here\ is\ the\ updated\ code: | \ User\ modified\ the\ | \ Applied\ fuzzy\ match )";
    Regex::new(pattern).expect("the pattern is valid")
});

fn is_edit(tool: &str) -> bool {
    matches!(tool, "write_file" | "replace")
}

/// What a call changed, given that it succeeded.
pub fn change(call: &Call, output: Str, folder: &str) -> Option<Change> {
    if !is_edit(&call.name.text()) {
        return None;
    }
    let arguments: Arguments = call.arguments.parse();
    let mut rest = output.0;
    let first_line = Str(take_line(&mut rest)).text();
    let mut change = Change::default();
    let is_new = if let Some(applied) = APPLIED.captures(&first_line) {
        change.path = project::resolve(folder, &applied["path"]);
        applied.name("new").is_some()
    } else {
        change.path = project::resolve(folder, &arguments.file_path.owned()?);
        call.display.is_new_file || arguments.old_string.is_some_and(Str::is_empty)
    };
    if !is_new {
        change.op = Operation::Update;
    }
    let diff = applied_diff(call, &arguments);
    let count = |sign| diff.lines().filter(|line| line.starts_with(sign)).count() as u64;
    change.added = count('+');
    change.removed = count('-');
    Some(change)
}

/// The one that was shown also has every occurrence, and the lines that were overwritten.
fn applied_diff(call: &Call, arguments: &Arguments) -> String {
    if let Some((_, hunks)) = call.display.diff.text().split_once("\n@@") {
        return hunks.into();
    }
    let old = arguments.old_string.unwrap_or_default();
    let new = arguments.new_string.or(arguments.content);
    of_replacement(&old.text(), &new.text())
}

pub fn diff(tool: &str, input: &Value) -> Option<String> {
    if !is_edit(tool) {
        return None;
    }
    let old = input["old_string"].as_str().unwrap_or_default();
    let new = input["new_string"].as_str().or(input["content"].as_str())?;
    let diff = of_replacement(old, new);
    (!diff.is_empty()).then_some(diff)
}
