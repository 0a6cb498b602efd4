//! Small JSON files.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::diagnostic::Diagnostic;
use super::files::{Readers, write_atomically};

/// `None` if there is no such file. `remedy` is the next step if it is damaged.
pub fn read_json<T: DeserializeOwned>(path: &Path, remedy: &str) -> Result<Option<T>> {
    let bytes = match std::fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other.with_context(|| format!("cannot read {}", path.display()))?,
    };
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        .map(Some)
        .map_err(|error| {
            // The parser's message about a wrong value quotes it, and it may be a token.
            let cause = match error.to_string() {
                message if message.starts_with("invalid") => {
                    format!("line {} has a wrong value", error.line())
                }
                message => message,
            };
            Diagnostic::problem(format!("cannot use {}: {cause}", path.display()), remedy).into()
        })
}

pub fn write_json(path: &Path, value: &impl Serialize, readers: Readers) -> Result<()> {
    let text = serde_json::to_string_pretty(value)? + "\n";
    write_atomically(path, text.as_bytes(), readers).map_err(|error| {
        let what = format!("cannot write {}: {error}", path.display());
        Diagnostic::problem(what, "Check its folder's permissions").into()
    })
}
