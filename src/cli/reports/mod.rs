//! The commands that answer questions, each a view of `report`.

pub mod filters;
pub mod output;
#[allow(dead_code)]
pub mod style;
#[allow(dead_code)]
pub mod table;
mod usage;
pub mod usage_table;

use std::process::ExitCode;

use anyhow::Result;

use super::App;

#[derive(clap::Subcommand)]
pub enum Command {
    Usage(usage::Arguments),
}

pub fn run(app: &App, command: Command) -> Result<ExitCode> {
    match command {
        Command::Usage(arguments) => usage::run(app, arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// What bare `argos` prints: today in short, and the next useful commands.
pub fn today(_app: &App) -> Result<()> {
    Ok(())
}
