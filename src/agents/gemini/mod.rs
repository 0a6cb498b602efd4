//! Gemini CLI. `FORMAT.md` beside this file describes its sessions.

mod edits;
mod files;
mod folder;
mod imports;
mod outputs;
mod parser;
mod prompts;
mod record;
mod responses;
mod state;
mod tools;
mod turns;

use std::io;
use std::path::Path;

use serde_json::Value;

use crate::agents::agent::Agent;
use crate::agents::parser::{FileInfo, Parser, restore};
use crate::event::AgentName;
use crate::os::Home;
use crate::source::{Document, LineBuffer, LineFile, Root, Saved, Source};

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> AgentName {
        files::NAME
    }

    fn label(&self) -> &'static str {
        "Gemini CLI"
    }

    fn home_variables(&self) -> &'static [&'static str] {
        &[files::HOME_VARIABLE]
    }

    fn roots(&self, home: &Home, configured: &[String]) -> Vec<Root> {
        files::roots(home, configured)
    }

    fn parser_version(&self) -> u64 {
        1
    }

    fn parser(&self, file: FileInfo, state: Option<&str>) -> Option<Box<dyn Parser>> {
        Some(Box::new(state::GeminiParser {
            file,
            ..restore(state)?
        }))
    }

    fn resume_command(&self, session_id: &str) -> Vec<String> {
        vec!["gemini".into(), "--resume".into(), session_id.into()]
    }

    fn open<'a>(
        &self,
        path: &Path,
        saved: Saved,
        buffer: &'a mut LineBuffer,
    ) -> io::Result<Box<dyn Source + 'a>> {
        if files::is_document(path) {
            Ok(Box::new(Document::open(path, saved)?))
        } else {
            Ok(Box::new(LineFile::open(path, saved, buffer)?))
        }
    }

    fn trace_name(&self) -> &'static str {
        "gemini-cli"
    }

    fn diff(&self, tool: &str, input: &Value) -> Option<String> {
        edits::diff(tool, input)
    }

    fn call_subject<'a>(&self, _tool: &str, input: &'a Value) -> Option<&'a str> {
        tools::subject(input)
    }
}
