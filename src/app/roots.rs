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
    let folders: String = agents::roots(home, config)
        .iter()
        .filter(|root| root.depth > 0)
        .map(|root| format!("  {}\n", root.path.display()))
        .collect();
    format!(
        "No transcripts found. argos looked in:\n{folders}To add a folder, set {}, or list it under [roots] in {}.",
        home_variables().join(" or "),
        home.config_file().display()
    )
}
