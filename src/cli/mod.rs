//! The commands, one file for each: arguments in, rendering out.

mod backfill;
mod doctor;
mod events;
mod forget;
mod hook;
mod hooks_install;
mod man;
mod reports;
mod service;
mod sinks;
mod status;
mod team;
mod text;
mod ui;
mod watch;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{Parser, Subcommand};

use crate::config::Config;
use crate::ingest::Ingest;
use crate::os::Home;
use crate::store::Store;

/// Tells what your coding agents did and what it cost, from the transcripts that Codex and Claude Code write.
#[derive(Parser)]
#[command(name = "argos", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    bare: team::Bare,
    /// Answer from the store as it is, without first taking in new lines
    #[arg(long, global = true, display_order = 900)]
    no_sync: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Read everything new, ship it, and exit
    Backfill,
    /// Read and ship new lines for as long as it runs
    Watch,
    Events(events::Arguments),
    #[command(flatten)]
    Report(reports::Command),
    Sinks(sinks::Arguments),
    #[command(flatten)]
    Team(team::Command),
    Service(service::Arguments),
    Status(status::Arguments),
    Doctor(doctor::Arguments),
    Forget(forget::Arguments),
    /// Print the script that completes commands in a shell
    #[command(after_help = "Examples:
  argos completions bash > ~/.local/share/bash-completion/completions/argos
  argos completions fish > ~/.config/fish/completions/argos.fish")]
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the man page, or write one for each command into a folder
    #[command(
        after_help = "Examples:\n  argos man | man -l -\n  argos man ~/.local/share/man/man1"
    )]
    Man {
        folder: Option<PathBuf>,
    },
}

/// What every command starts from.
struct App {
    home: Home,
    no_sync: bool,
}

impl App {
    fn config(&self) -> Result<Config> {
        Config::load(&self.home)
    }

    /// The store, with what is new taken in. That step ships nothing.
    fn synced_store(&self, config: &Config) -> Result<Store> {
        let mut store = Store::open(&self.home)?;
        if !self.no_sync {
            backfill::catch_up(&Ingest::new(&self.home, config)?, &mut store).map_err(|error| {
                anyhow!("{error:#}. Meanwhile, --no-sync answers from what is stored")
            })?;
        }
        Ok(store)
    }
}

pub fn main() -> ExitCode {
    if let Some(code) = hook::run_if_hook() {
        return code;
    }
    match run(Arguments::parse()) {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            text::note(format_args!("argos: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<ExitCode> {
    let app = App {
        home: Home::from_env()?,
        no_sync: arguments.no_sync,
    };
    let Some(command) = arguments.command else {
        return team::run_bare(&app, arguments.bare)?
            .map_or_else(|| reports::today(&app).map(|()| ExitCode::SUCCESS), Ok);
    };
    match command {
        Command::Report(command) => return reports::run(&app, command),
        Command::Sinks(arguments) => return sinks::run(&app, arguments),
        Command::Team(command) => return team::run(&app, command),
        Command::Backfill => return backfill::run(&app),
        Command::Service(arguments) => return service::run(&app, arguments),
        Command::Status(arguments) => return status::run(&app, arguments),
        Command::Doctor(arguments) => return doctor::run(&app, arguments),
        Command::Forget(arguments) => forget::run(&app, arguments)?,
        Command::Completions { shell } => man::completions(shell)?,
        Command::Man { folder } => man::man(folder.as_deref())?,
        Command::Watch => watch::run(&app)?,
        Command::Events(arguments) => events::run(&app, arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn exit_code(is_well: bool) -> ExitCode {
    if is_well {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let from_json = || cause.downcast_ref::<serde_json::Error>()?.io_error_kind();
        cause
            .downcast_ref::<io::Error>()
            .map(io::Error::kind)
            .or_else(from_json)
            == Some(io::ErrorKind::BrokenPipe)
    })
}
