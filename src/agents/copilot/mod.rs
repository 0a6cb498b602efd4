//! GitHub Copilot CLI. `FORMAT.md` beside this file describes its transcripts and its database.

mod database;
mod edits;
mod files;
mod parser;
mod place;
mod record;
mod requests;
mod state;
mod tools;
mod turns;
mod usage;

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::agent::Agent;
use crate::agents::parser::{FileInfo, Parser, restore};
use crate::event::AgentName;
use crate::os::Home;
use crate::source::{LineBuffer, LineFile, Root, Rows, Saved, Source};

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> AgentName {
        files::NAME
    }

    fn label(&self) -> &'static str {
        "Copilot CLI"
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
        if files::is_database(&file.path) {
            return Some(Box::new(database::RowParser {
                path: file.path,
                ..restore(state)?
            }));
        }
        Some(Box::new(state::LineParser {
            file,
            ..restore(state)?
        }))
    }

    fn resume_command(&self, session_id: &str) -> Vec<String> {
        vec!["copilot".into(), "--resume".into(), session_id.into()]
    }

    fn open<'a>(
        &self,
        path: &Path,
        saved: Saved,
        buffer: &'a mut LineBuffer,
    ) -> io::Result<Box<dyn Source + 'a>> {
        if files::is_database(path) {
            return Ok(Box::new(Rows::<database::LastRow>::open(path, saved)?));
        }
        Ok(Box::new(LineFile::open(path, saved, buffer)?))
    }

    fn companion(&self, transcript: &Path) -> Option<PathBuf> {
        files::workspace_file(transcript)
    }

    fn trace_name(&self) -> &'static str {
        "copilot"
    }

    fn diff(&self, tool: &str, input: &Value) -> Option<String> {
        edits::diff(tool, input)
    }
}
