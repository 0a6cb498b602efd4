//! The commands for the team server and for hooks.

mod leave;
mod setup;

use std::process::ExitCode;

use anyhow::Result;

use super::{App, hook, hooks_install};
use crate::team::enrolment::Enrolments;
use crate::team::folders::project_file_folder;

#[derive(clap::Subcommand)]
pub enum Command {
    Setup(setup::Arguments),
    /// Stop shipping one repository to the team server
    #[command(alias = "unenroll")]
    Unenrol {
        /// A folder in the repository
        #[arg(default_value = ".")]
        folder: std::path::PathBuf,
    },
    /// Log out of the team server, and stop shipping to it
    Logout,
    #[command(subcommand)]
    Hooks(hooks_install::Command),
    Hook(hook::Arguments),
}

pub fn run(app: &App, command: Command) -> Result<ExitCode> {
    match command {
        Command::Setup(arguments) => return setup::run(app, arguments),
        Command::Unenrol { folder } => leave::unenrol(app, &folder)?,
        Command::Logout => leave::log_out(app)?,
        Command::Hooks(command) => hooks_install::run(app, command)?,
        Command::Hook(arguments) => hook::run(app, arguments),
    }
    Ok(ExitCode::SUCCESS)
}

/// The options of bare `argos`.
#[derive(clap::Args)]
pub struct Bare {
    /// Set this repository up for the team server at this address, as `argos setup` does
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,
}

/// Sets the team up where bare `argos` asks for that. `None` anywhere else.
pub fn run_bare(app: &App, Bare { api_url }: Bare) -> Result<Option<ExitCode>> {
    let cwd = std::env::current_dir()
        .ok()
        .filter(|cwd| project_file_folder(cwd).is_some());
    let is_wanted = match cwd {
        _ if api_url.is_some() => true,
        Some(cwd) => !Enrolments::load(&app.home)?.is_stopped(&cwd),
        None => false,
    };
    if !is_wanted {
        return Ok(None);
    }
    let arguments = setup::Arguments {
        api_url,
        token: None,
        history: false,
    };
    setup::run(app, arguments).map(Some)
}
