//! All that follows the store with a cursor.

use anyhow::Result;

use crate::config::Config;
use crate::os::Home;
use crate::sinks::{self, ConsumerSpec};
use crate::team;

/// The sinks in the order of the settings, and then the team server. It contacts nobody, and
/// fails if the settings of one cannot be used.
pub fn consumers(home: &Home, config: &Config) -> Result<Vec<ConsumerSpec>> {
    let mut specs = sinks::specs(home, config)?;
    specs.extend(team::spec(home, config)?);
    Ok(specs)
}
