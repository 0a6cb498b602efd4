//! `argos hooks`.

use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::team::say;
use crate::app::hook_settings::{self as settings, Settings};
use crate::cli::App;
use crate::event::AgentName;
use crate::team::folders::project_at;

/// Add or remove the optional hooks in the agents' settings
#[derive(clap::Subcommand)]
pub enum Command {
    /// Have the agents run `argos hook`
    Install(Target),
    /// Remove the hooks that run `argos hook`, and no others
    Uninstall(Target),
}

#[derive(clap::Args)]
pub struct Target {
    /// Only this agent's settings [default: both]
    #[arg(long)]
    agent: Option<AgentName>,
    /// Your own settings, which hold in every project
    #[arg(long, conflicts_with = "project")]
    user: bool,
    /// This repository's settings, to be committed [default]
    #[arg(long)]
    project: bool,
}

pub fn run(app: &App, command: Command) -> Result<()> {
    let (Command::Install(target) | Command::Uninstall(target)) = &command;
    let installs = matches!(command, Command::Install(_));
    let checkout =
        project_at(&std::env::current_dir().context("cannot tell the working folder")?).checkout;
    let edit = |agent| -> Result<(AgentName, Settings)> {
        let mut settings = Settings::load(match target.user {
            true => settings::user_file(&app.home, agent),
            false => settings::project_file(Path::new(&checkout), agent),
        })?;
        match installs {
            true => settings.install(agent)?,
            false => settings.uninstall(),
        }
        Ok((agent, settings))
    };
    // Neither file is written unless both can be.
    let agents = target
        .agent
        .map_or(vec![crate::agents::claude::NAME, crate::agents::codex::NAME], |agent| vec![agent]);
    let edited = agents.into_iter().map(edit).collect::<Result<Vec<_>>>();
    for (agent, settings) in
        edited.map_err(|error| anyhow!("{error:#}. Nothing was changed; correct it first"))?
    {
        let outcome = match (installs, settings.save()?) {
            (true, true) => "Added the hooks to",
            (true, false) => "The hooks are already in",
            (false, true) => "Removed the hooks from",
            (false, false) => "There are no argos hooks in",
        };
        say(format_args!("{outcome} {}.", settings.path.display()));
        if installs && agent == crate::agents::codex::NAME {
            say(
                "Codex runs a hook only once you trust it: type /hooks in Codex to review them. Totals are exact either way.",
            );
        }
    }
    Ok(())
}
