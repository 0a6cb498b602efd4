//! The Argos team server: the login, enrolled projects, and the sink that ships to it.

use std::path::PathBuf;

use anyhow::Result;

use crate::config::{Config, Home};
use crate::ship::Route;

/// The team sink, once there is a login and an enrolled project.
pub fn route(_home: &Home, _config: &Config) -> Result<Option<Route>> {
    Ok(None)
}

/// The files that decide [`route`]. A running watcher starts its sinks anew when one changes.
pub fn settings_files(_home: &Home) -> Vec<PathBuf> {
    Vec::new()
}

/// Lines for `argos status`. It contacts nobody.
pub fn status(_home: &Home, _store: &crate::store::Store) -> Result<Vec<String>> {
    Ok(Vec::new())
}
