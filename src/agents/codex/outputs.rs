//! Reads the header that Codex puts before a command's output. Outputs have no success flag.

use crate::agents::calls::{number_after, take_line};
use crate::json::Str;

const HEADER_STARTS: &[&str] = &[
    "Chunk ID: ",
    "Wall time",
    "Exit code: ",
    "Process ",
    "Script ",
    "Original token count",
];
const MAX_HEADER_LINES: usize = 12;
const FAILURES: &[&str] = &[
    "apply_patch verification failed",
    "unsupported call",
    "unsupported custom tool call",
    "failed to parse function arguments",
    "exec_command failed",
    "write_stdin failed",
    "Script failed",
    "aborted by user",
    "exec command rejected by user",
    "patch rejected by user",
];

#[derive(Debug, Default, PartialEq)]
pub struct Header<'a> {
    pub exit_code: Option<i64>,
    /// The number of a command that is still running.
    pub process: Option<i64>,
    /// What follows the header.
    pub body: Str<'a>,
}

/// Only the lines before the first `Output:` are trusted, since what a command prints can imitate them.
pub fn header(output: Str<'_>, command_lines: usize) -> Header<'_> {
    let mut rest = output.0;
    // Version 0.118 first echoes the command, which can imitate them too.
    if rest.starts_with(b"Command: ") {
        for _ in 0..command_lines.max(1) {
            take_line(&mut rest);
        }
    }
    let mut found = Header {
        body: output,
        ..Header::default()
    };
    if !HEADER_STARTS
        .iter()
        .any(|start| rest.starts_with(start.as_bytes()))
    {
        return found;
    }
    for _ in 0..MAX_HEADER_LINES {
        let line = take_line(&mut rest);
        if line == b"Output:" {
            found.body = Str(rest);
            break;
        }
        found.exit_code = found
            .exit_code
            .or(number_after(line, "Exit code: "))
            .or(number_after(line, "Process exited with code "));
        found.process = found
            .process
            .or(number_after(line, "Process running with session ID "));
    }
    found
}

/// Whether an output that has no exit code is one of Codex's own refusals.
pub fn is_refusal(output: Str) -> bool {
    let mut rest = output.0;
    if rest.starts_with(b"Wall time") {
        take_line(&mut rest);
    }
    FAILURES
        .iter()
        .any(|start| rest.starts_with(start.as_bytes()))
}
