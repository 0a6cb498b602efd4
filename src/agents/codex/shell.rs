//! The tools that run a command, and what their commands say.

use std::borrow::Cow;

use crate::json::{Str, StrOr};

pub fn is_shell(tool: &str) -> bool {
    matches!(
        tool,
        "shell"
            | "local_shell"
            | "shell_command"
            | "exec_command"
            | "container.exec"
            | "Bash"
            | "Shell"
    )
}

/// The script that a command runs: the command itself, or the argument of `bash -lc`.
pub fn script<'a>(command: &StrOr<'a, Vec<Str<'a>>>) -> Cow<'a, str> {
    match command.other.as_slice() {
        [] => command.string.text(),
        [_, .., flag, script]
            if ["-c", "-lc", "-Command", "/c"]
                .iter()
                .any(|known| flag == known) =>
        {
            script.text()
        }
        words => words
            .iter()
            .map(|word| word.text())
            .collect::<Vec<_>>()
            .join(" ")
            .into(),
    }
}

/// A skill that the model picks is only a command that reads its `SKILL.md`.
pub fn skill_read_by(command: &str) -> Option<String> {
    let reads = ["cat ", "sed ", "head ", "nl ", "Get-Content "]
        .iter()
        .any(|program| command.starts_with(program));
    if !reads {
        return None;
    }
    let (folder, _) = command.lines().next()?.split_once("/SKILL.md")?;
    folder
        .rsplit(['/', ' ', '"', '\''])
        .next()
        .map(str::to_owned)
}
