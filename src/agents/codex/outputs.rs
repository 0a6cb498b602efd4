//! Reads the header that Codex puts before a command's output. Outputs have no success flag.

use crate::agents::calls::{number_after, take_line};
use crate::event::NotRun;
use crate::json::Str;

const HEADER_STARTS: &[&str] = &[
    "Chunk ID: ",
    "Wall time",
    "Exit code: ",
    "Process ",
    "Script ",
    "Original token count",
];
/// How the text of an MCP result begins, still escaped.
const MCP_TEXT: &[u8] = br#"[{\"type\":\"text\",\"text\":\""#;
const MAX_HEADER_LINES: usize = 12;
const FAILURES: &[&str] = &[
    "apply_patch verification failed",
    "unsupported call",
    "unsupported custom tool call",
    "failed to parse function arguments",
    "exec_command failed",
    "write_stdin failed",
    "Script failed",
    "exec failed: ",
];
const DECLINES: &[&str] = &[
    "exec command rejected by user",
    "patch rejected by user",
    "rejected by user",
    "user rejected MCP tool call",
];
const CANCELLATIONS: &[&str] = &["aborted by user", "user cancelled MCP tool call"];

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
    if !starts_with_any(rest, HEADER_STARTS) {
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

/// Whether an output that has no exit code is one of Codex's own errors.
pub fn is_error(output: Str) -> bool {
    starts_with_any(message(output), FAILURES)
}

/// Why a call never ran, if its output, which has no exit code, says so.
pub fn not_run(output: Str) -> Option<NotRun> {
    let message = message(output);
    let message = message.strip_prefix(br"Output:\n").unwrap_or(message);
    let message = message.strip_prefix(MCP_TEXT).unwrap_or(message);
    // A call that has no output when its turn ends gets the bare word.
    if starts_with_any(message, CANCELLATIONS) || message == b"aborted" {
        return Some(NotRun::Cancelled);
    }
    // The cause follows the command, inside two or three layers of quotes.
    let has_declined_cause = || {
        let text = Str(message).text();
        let cause = text.trim_end_matches(['\\', '"', ')', ' ', '}', '\n']);
        cause.ends_with("\"rejected by user")
    };
    if starts_with_any(message, DECLINES) || is_error(output) && has_declined_cause() {
        return Some(NotRun::Declined);
    }
    None
}

/// An output without the time that it took.
fn message(output: Str<'_>) -> &[u8] {
    let mut rest = output.0;
    if rest.starts_with(b"Wall time") {
        take_line(&mut rest);
    }
    rest
}

fn starts_with_any(message: &[u8], starts: &[&str]) -> bool {
    starts
        .iter()
        .any(|start| message.starts_with(start.as_bytes()))
}
