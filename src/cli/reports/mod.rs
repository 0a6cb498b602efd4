//! The reports commands.

use std::process::ExitCode;

use anyhow::Result;

use super::App;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(_app: &App, command: Command) -> Result<ExitCode> {
    match command {}
}

/// What bare `argos` prints: today in short, and the next useful commands.
pub fn today(_app: &App) -> Result<()> {
    Ok(())
}
