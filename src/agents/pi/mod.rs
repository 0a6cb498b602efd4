//! The pi coding agent. `FORMAT.md` beside this file describes its sessions.

mod edits;
mod files;
mod fork;
mod parser;
mod place;
mod prompts;
mod record;
mod responses;
mod subagents;
mod thread;
mod tools;
mod usage;

use serde_json::Value;

use crate::agents::agent::Agent;
use crate::agents::parser::{FileInfo, Parser, restore};
use crate::event::AgentName;
use crate::os::Home;
use crate::source::Root;

pub struct Pi;

impl Agent for Pi {
    fn name(&self) -> AgentName {
        files::NAME
    }

    fn label(&self) -> &'static str {
        "pi"
    }

    fn home_variables(&self) -> &'static [&'static str] {
        &[files::HOME_VARIABLE, files::SESSIONS_VARIABLE]
    }

    fn roots(&self, home: &Home, configured: &[String]) -> Vec<Root> {
        files::roots(home, configured)
    }

    fn parser_version(&self) -> u64 {
        1
    }

    fn parser(&self, file: FileInfo, state: Option<&str>) -> Option<Box<dyn Parser>> {
        Some(Box::new(parser::PiParser {
            path: file.path,
            session: restore(state)?,
        }))
    }

    fn resume_command(&self, session_id: &str) -> Vec<String> {
        vec!["pi".into(), "--session".into(), session_id.into()]
    }

    fn diff(&self, tool: &str, input: &Value) -> Option<String> {
        edits::diff(tool, input)
    }

    fn call_subject<'a>(&self, _tool: &str, input: &'a Value) -> Option<&'a str> {
        let fields = ["pattern", "query", "url", "path", "code"];
        let subject = fields.iter().find_map(|field| input[field].as_str());
        subject.or_else(|| self.task_description(input))
    }

    fn task_description<'a>(&self, input: &'a Value) -> Option<&'a str> {
        let tasks = [input, &input["tasks"][0], &input["chain"][0]];
        tasks.iter().find_map(|task| task["task"].as_str())
    }
}
