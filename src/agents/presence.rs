//! Which agents a machine has, so that nobody is told about one that they do not use.

use super::agent::Agent;
use super::registry::all;
use crate::config::Config;
use crate::os::{Home, variable};

/// How many of the registry's first agents a machine without any is told about.
const BEST_KNOWN: usize = 2;

/// The agents that messages and help may name: each with a folder that exists or that the user
/// named. Every agent is read, whether or not it is among them.
pub fn present(home: &Home, config: &Config) -> Vec<&'static dyn Agent> {
    let is_present = |agent: &&dyn Agent| {
        let mut variables = agent.home_variables().iter();
        let roots = agent.roots(home, &[]);
        variables.any(|name| variable(name).is_some())
            || !config.roots.of(agent.name()).is_empty()
            || roots.iter().any(|root| root.path.exists())
    };
    let mut agents: Vec<_> = all().iter().copied().filter(is_present).collect();
    if agents.is_empty() {
        agents.extend(&all()[..BEST_KNOWN]);
    }
    agents
}
