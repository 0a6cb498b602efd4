//! The list of agents, and the questions that go to all of them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::agent::{Agent, StatusInput};
use super::hooks::Claim;
use crate::config::Config;
use crate::event::AgentName;
use crate::os::{Diagnostic, Home, variable};
use crate::source::Root;

/// One line for each agent, in the order that lists show them.
#[rustfmt::skip]
static AGENTS: &[&dyn Agent] = &[
    &super::claude::ClaudeCode,
    &super::codex::Codex,
    &super::gemini::Gemini,
    &super::opencode::OpenCode,
    &super::copilot::Copilot,
    &super::pi::Pi,
];

pub fn all() -> &'static [&'static dyn Agent] {
    AGENTS
}

/// `None` for an agent that only another release knows.
pub fn named(name: AgentName) -> Option<&'static dyn Agent> {
    AGENTS.iter().copied().find(|agent| agent.name() == name)
}

/// A name as a person types it.
pub fn parse_name(text: &str) -> Result<AgentName> {
    let mut names = AGENTS.iter().map(|agent| agent.name());
    names
        .find(|name| name.as_str().eq_ignore_ascii_case(text))
        .with_context(|| format!("{text:?} is not an agent. `argos usage --by agent` lists yours"))
}

/// What an agent handed to a status line. `None` for anything else, such as a shell prompt's nothing.
pub fn status_input(input: &[u8]) -> Option<StatusInput> {
    AGENTS.iter().find_map(|agent| agent.status_input(input))
}

/// The agent that a hook's payload most likely comes from.
pub fn hook_caller(payload: &[u8]) -> Option<&'static dyn Agent> {
    let claiming = |claim| {
        let mut agents = AGENTS.iter().copied();
        agents.find(|agent| {
            agent
                .hooks()
                .is_some_and(|hooks| hooks.claim(payload) == claim)
        })
    };
    claiming(Claim::Certain).or_else(|| claiming(Claim::Possible))
}

/// Every folder that may hold transcripts, whether or not it exists yet.
pub fn roots(home: &Home, config: &Config) -> Vec<Root> {
    let mut roots: Vec<Root> = Vec::new();
    for agent in AGENTS {
        for root in agent.roots(home, config.roots.of(agent.name())) {
            if !roots
                .iter()
                .any(|known| known.path == root.path && known.agent == root.agent)
            {
                roots.push(root);
            }
        }
    }
    roots
}

/// The folders that the user named, in a variable or in `[roots]`, and that should therefore exist.
pub fn named_folders(home: &Home, config: &Config) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for agent in AGENTS {
        for list in agent
            .home_variables()
            .iter()
            .filter_map(|name| variable(name))
        {
            folders.extend(home.folders(list.split(',')));
        }
        let configured = config.roots.of(agent.name());
        folders.extend(home.folders(configured.iter().map(String::as_str)));
    }
    folders
}

/// Refuses a key of `[roots]` that names no agent.
pub fn check_roots(home: &Home, config: &Config) -> Result<()> {
    let is_known = |name: &str| AgentName::new(name).and_then(named).is_some();
    let Some(unknown) = config.roots.names().find(|name| !is_known(name)) else {
        return Ok(());
    };
    let line = line_in_roots(home, unknown).map_or(String::new(), |line| format!("line {line}: "));
    let path = home.config_file();
    let what = format!(
        "cannot use {}: {line}unknown agent `{unknown}` in [roots]",
        path.display()
    );
    Err(Diagnostic::problem(what, "Write a name from docs/agents.md").into())
}

fn line_in_roots(home: &Home, key: &str) -> Option<usize> {
    #[derive(Deserialize)]
    struct Keys {
        roots: BTreeMap<toml::Spanned<String>, IgnoredAny>,
    }
    let text = std::fs::read_to_string(home.config_file()).ok()?;
    let keys: Keys = toml::from_str(&text).ok()?;
    let found = keys.roots.keys().find(|known| known.get_ref() == key)?;
    Some(1 + text.get(..found.span().start)?.matches('\n').count())
}
