//! `[roots]`: further folders of each agent.

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Roots {
    pub claude: Vec<String>,
    pub codex: Vec<String>,
}

