//! `argos hook`. An agent waits for it and reads its output, so it is quick, silent, and always succeeds.

use std::io::{Read, stdin};
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;

use crate::cli::{App, backfill};
use crate::event::AgentName;
use crate::ingest::hooks::{self, Note};
use crate::ingest::watch;
use crate::os::Home;
use crate::os::lock::Lock;

/// For a caller that never closes stdin.
const TIME_LIMIT: Duration = Duration::from_secs(1);
/// Stop fires before the last reply is on disk, and another Stop hook may delay that further.
const CATCH_UP_PAUSES: [Duration; 3] = [
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(7),
];

/// Take a hook's payload from Claude Code or Codex. It prints nothing and always exits 0
#[derive(Parser)]
#[command(name = "argos hook")]
pub struct Arguments {
    /// The agent that calls [default: told from the payload]
    #[arg(long)]
    agent: Option<AgentName>,
    /// The payload of Codex's `notify`. A hook's comes on stdin
    payload: Option<String>,
    #[arg(long, hide = true)]
    catch_up: bool,
}

/// Runs `argos hook` before any other start-up work, if that is the command.
pub fn run_if_hook() -> Option<ExitCode> {
    let words = || std::env::args_os().skip(1);
    if words().next()? != "hook" {
        return None;
    }
    let arguments = match Arguments::try_parse_from(words()) {
        Ok(arguments) => arguments,
        Err(error) if error.kind() == clap::error::ErrorKind::DisplayHelp => return None,
        Err(_) => Arguments {
            agent: None,
            payload: None,
            catch_up: false,
        },
    };
    if let Ok(home) = Home::from_env() {
        run(
            &App {
                home,
                no_sync: false,
            },
            arguments,
        );
    }
    Some(ExitCode::SUCCESS)
}

pub fn run(app: &App, arguments: Arguments) {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    let _ = if arguments.catch_up {
        catch_up(app)
    } else {
        take_note(&app.home, arguments)
    };
}

fn take_note(home: &Home, arguments: Arguments) -> Result<()> {
    let payload = arguments
        .payload
        .map_or_else(read_stdin, |payload| Ok(payload.into_bytes()))?;
    let Some(note) = Note::of(&payload, arguments.agent) else {
        return Ok(());
    };
    hooks::leave(home, &note)?;
    if note.is_an_end() && !watch::is_running(home) {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["hook", "--catch-up"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        crate::os::detach(&mut command).spawn()?;
    }
    Ok(())
}

fn read_stdin() -> Result<Vec<u8>> {
    let (_reading, done) = mpsc::channel::<()>();
    thread::Builder::new().spawn(move || {
        if done.recv_timeout(TIME_LIMIT) == Err(RecvTimeoutError::Timeout) {
            std::process::exit(0)
        }
    })?;
    let mut payload = Vec::new();
    stdin().read_to_end(&mut payload)?;
    Ok(payload)
}

/// However many hooks fire, one catch-up runs and at most one waits for it.
fn catch_up(app: &App) -> Result<()> {
    for pause in CATCH_UP_PAUSES {
        thread::sleep(pause);
        if !app.home.argos.exists() || watch::is_running(&app.home) {
            break;
        }
        let Some(next_in_line) = Lock::try_take(&app.home, "next-catch-up")? else {
            continue;
        };
        let _alone = Lock::wait(&app.home, "catch-up")?;
        drop(next_in_line);
        // A sink's error is kept for `argos status`, and the next round may do better.
        let _ = backfill::run(app);
    }
    Ok(())
}
