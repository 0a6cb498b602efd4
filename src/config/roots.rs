//! `[roots]`: further folders of each agent.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::event::AgentName;

/// The folders by agent. Only `agents` knows which names there are, so it checks them.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Roots(BTreeMap<String, Vec<String>>);

impl Roots {
    pub fn of(&self, agent: AgentName) -> &[String] {
        self.0.get(agent.as_str()).map_or(&[], Vec::as_slice)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
