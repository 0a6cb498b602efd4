//! The team commands.

use std::process::ExitCode;

use anyhow::Result;

use super::App;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(_app: &App, command: Command) -> Result<ExitCode> {
    match command {}
}

/// The options of bare `argos`.
#[derive(clap::Args)]
pub struct Bare {}

/// Sets the team up where bare `argos` asks for that. `None` anywhere else.
pub fn run_bare(_app: &App, _options: Bare) -> Result<Option<ExitCode>> {
    Ok(None)
}

/// Runs `argos hook` before any other start-up work, if that is the command.
pub fn run_if_hook() -> Option<ExitCode> {
    None
}
