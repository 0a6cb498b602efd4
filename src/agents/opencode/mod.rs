//! OpenCode. `FORMAT.md` beside this file describes its database and its older files.

mod answer;
mod bundle;
mod cursor;
mod edits;
mod files;
mod parser;
mod record;
mod removed;
mod requests;
mod storage;
mod tables;
mod tail;
#[cfg(test)]
mod tests;
mod tools;
mod turns;
mod watched;

use std::io;
use std::path::Path;

use serde_json::Value;

use crate::agents::agent::Agent;
use crate::agents::parser::{FileInfo, Parser, restore};
use crate::event::AgentName;
use crate::os::Home;
use crate::source::{LineBuffer, Root, Rows, Saved, Source};

/// The fields of a tool's input that say what a call is about, the most telling first.
const SUBJECT_FIELDS: &[&str] = &[
    "filePath",
    "pattern",
    "query",
    "url",
    "path",
    "name",
    "description",
    "prompt",
];

pub struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> AgentName {
        files::NAME
    }

    fn label(&self) -> &'static str {
        "OpenCode"
    }

    fn home_variables(&self) -> &'static [&'static str] {
        &[]
    }

    fn other_variables(&self) -> &'static [&'static str] {
        &[files::DATA_VARIABLE, files::DATABASE_VARIABLE]
    }

    fn roots(&self, home: &Home, configured: &[String]) -> Vec<Root> {
        files::roots(home, configured)
    }

    fn parser_version(&self) -> u64 {
        1
    }

    fn parser(&self, file: FileInfo, state: Option<&str>) -> Option<Box<dyn Parser>> {
        Some(Box::new(parser::OpenCodeParser {
            is_database: !files::is_session_file(&file.path),
            state: restore(state)?,
        }))
    }

    fn resume_command(&self, session_id: &str) -> Vec<String> {
        vec!["opencode".into(), "--session".into(), session_id.into()]
    }

    fn open<'a>(
        &self,
        path: &Path,
        saved: Saved,
        _buffer: &'a mut LineBuffer,
    ) -> io::Result<Box<dyn Source + 'a>> {
        if files::is_session_file(path) {
            Ok(Box::new(storage::SessionFiles::open(path, saved)?))
        } else {
            Ok(Box::new(Rows::<cursor::Changes>::open(path, saved)?))
        }
    }

    fn trace_name(&self) -> &'static str {
        "opencode"
    }

    fn diff(&self, tool: &str, input: &Value) -> Option<String> {
        edits::diff(tool, input)
    }

    fn call_subject<'a>(&self, _tool: &str, input: &'a Value) -> Option<&'a str> {
        SUBJECT_FIELDS
            .iter()
            .find_map(|field| input[field].as_str())
    }
}
