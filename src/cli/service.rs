//! `argos service`.

use anyhow::Result;

use super::App;

/// Sets `argos watch` up as a service of this user.
pub fn install(_app: &App) -> Result<()> {
    Ok(())
}
