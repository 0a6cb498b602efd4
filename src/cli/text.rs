//! Small pieces of text for a terminal.

use std::fmt::Display;
use std::io::Write;

pub use crate::present::format::{counted, grouped};

/// Whether a terminal would obey the character rather than show it.
pub fn is_command(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t'
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Leaves out colour codes, and replaces what else a terminal would obey.
pub fn printable(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')) {
        return text.to_owned();
    }
    crate::present::format::without_colours(text)
        .replace("\r\n", "\n")
        .replace(is_command, "\u{fffd}")
}

/// Writes a line of a command's result, which may hold names from a server or a clone.
pub fn say(message: impl Display) {
    let _ = writeln!(std::io::stdout(), "{}", printable(&message.to_string()));
}

/// Writes a line to stderr, which may be closed.
pub fn note(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable(&message.to_string()));
}

pub fn bytes(size: u64) -> String {
    indicatif::DecimalBytes(size).to_string()
}
