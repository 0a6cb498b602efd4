//! Says where each agent's files are, and turns their lines into events.
//!
//! A parser is a state machine whose state can be saved. It never knows SQL, sinks or the clock.

mod calls;
pub mod claude;
pub mod codex;
mod output;
mod problems;

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::event::{AgentName, Time};
use crate::os::{Home, variable};
use crate::source::Root;
pub use output::Output;
pub use problems::{Problem, Problems};

/// Raise this when a parser learns to read more. Files that still exist are then read again.
pub const PARSER_VERSION: u64 = 1;

/// The variables that move the agents' home folders.
pub const HOME_VARIABLES: [&str; 2] = [claude::HOME_VARIABLE, codex::HOME_VARIABLE];

pub trait Parser {
    fn line(&mut self, line: &[u8], out: &mut Output);
    /// The file is about to be read from its start, for the first time or after a rewrite.
    fn restart(&mut self);
    fn save(&self) -> String;
}

/// What a parser may know about its file.
#[derive(Clone, Default)]
pub struct Source {
    pub path: PathBuf,
    /// Stands in for the time of records that have none.
    pub modified: Time,
    /// Lines from before it are copies. It is given only where the order of files may not be enough.
    pub created: Option<Time>,
}

/// A parser that goes on from `saved`; `None` if that state cannot be read.
pub fn parser(agent: AgentName, source: Source, saved: Option<&str>) -> Option<Box<dyn Parser>> {
    let saved = saved.unwrap_or("{}");
    Some(match agent {
        crate::agents::claude::NAME => Box::new(claude::Claude::resume(source, saved)?),
        crate::agents::codex::NAME => Box::new(codex::Codex::resume(source, saved)?),
    })
}

/// Every folder that may hold transcripts, whether or not it exists yet.
pub fn roots(home: &Home, config: &Config) -> Vec<Root> {
    let mut roots = Vec::new();
    for root in claude::roots(home, &config.roots.claude)
        .into_iter()
        .chain(codex::roots(home, &config.roots.codex))
        .chain(crate::ingest::hooks::roots(home))
    {
        if !roots
            .iter()
            .any(|known: &Root| known.path == root.path && known.agent == root.agent)
        {
            roots.push(root);
        }
    }
    roots
}

/// An agent's home folders: those in its variable or else the usual ones, and those in `config.toml`.
fn homes(home: &Home, variable_name: &str, usual: &[&str], configured: &[String]) -> Vec<PathBuf> {
    let listed = variable(variable_name).unwrap_or_else(|| usual.join(","));
    home.folders(
        listed
            .split(',')
            .chain(configured.iter().map(String::as_str)),
    )
    .collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

fn has_suffix(path: &Path, suffixes: &[&str]) -> bool {
    suffixes.iter().any(|suffix| {
        path.as_os_str()
            .as_encoded_bytes()
            .ends_with(suffix.as_bytes())
    })
}

/// A version's numbers, which compare in order.
fn version_numbers(version: &str) -> [u32; 3] {
    let mut numbers = version
        .split(['.', '-'])
        .map(|number| number.parse().unwrap_or(0));
    [(); 3].map(|()| numbers.next().unwrap_or(0))
}

/// The command that continues a session.
pub fn resume_command(agent: AgentName, session_id: &str) -> [&str; 3] {
    match agent {
        crate::agents::claude::NAME => ["claude", "--resume", session_id],
        crate::agents::codex::NAME => ["codex", "resume", session_id],
    }
}

/// What a tool call would change, as lines that start with `+`, `-` or a space.
pub fn diff(agent: AgentName, tool: &str, input: &serde_json::Value) -> Option<String> {
    match agent {
        crate::agents::claude::NAME => claude::diff(tool, input),
        crate::agents::codex::NAME => codex::diff(input),
    }
}
