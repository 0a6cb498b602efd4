//! What argos says about where transcripts are.

use crate::agents;
use crate::config::Config;
use crate::os::Home;

/// The variables that name an agent's folders.
pub(super) fn home_variables() -> Vec<&'static str> {
    let lists = agents::all().iter().map(|agent| agent.home_variables());
    lists.flatten().copied().collect()
}

/// The message for a user without any transcript.
pub fn no_transcripts(home: &Home, config: &Config) -> String {
    let present = agents::present(home, config);
    let variables = present.iter().flat_map(|agent| agent.home_variables());
    let variables: Vec<_> = variables.copied().collect();
    let folders: String = agents::roots(home, config)
        .iter()
        .filter(|root| root.depth > 0 && present.iter().any(|agent| agent.name() == root.agent))
        .map(|root| format!("  {}\n", root.path.display()))
        .collect();
    format!(
        "No transcripts found. argos looked in:\n{folders}To add a folder, list it under [roots] in {}{}.\n\
         docs/agents.md names every agent that argos finds by itself.",
        home.config_file().display(),
        or_set(&variables)
    )
}

fn or_set(variables: &[&str]) -> String {
    if variables.is_empty() {
        return String::new();
    }
    format!(", or set {}", variables.join(" or "))
}
