//! `argos sinks`.

use std::process::ExitCode;

use anyhow::Result;

use super::App;

/// List, test and resend the sinks
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_app: &App, _arguments: Arguments) -> Result<ExitCode> {
    Ok(ExitCode::SUCCESS)
}
