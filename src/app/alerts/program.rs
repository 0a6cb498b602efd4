//! Hands an alert to a program.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};

use crate::event::Event;
use crate::os::{end_group, spawn_once};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(20);

/// Starts the program with the alert on its stdin, unless `receipt` says that it has had it. The
/// receiver gets how the program ended.
pub fn start(mut command: Command, alert: &Event, receipt: &Path) -> Result<Receiver<Result<()>>> {
    let name = command.get_program().display().to_string();
    // Unlike a pipe, a file is whole before the program starts, and never blocks us.
    let mut input = tempfile::tempfile_in(receipt.parent().unwrap_or(Path::new(".")))?;
    input.write_all((serde_json::to_string(alert)? + "\n").as_bytes())?;
    input.rewind()?;
    command.stdin(input);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let child = spawn_once(command, receipt).map_err(|error| {
        anyhow!("cannot start {name}: {error}. Install it, or correct [alerts] in config.toml")
    })?;
    let (sender, ended) = mpsc::channel();
    thread::spawn(move || {
        let outcome = child.map_or(Ok(()), |child| wait(child, &name));
        if let Err(mpsc::SendError(Err(error))) = sender.send(outcome) {
            tracing::warn!("alerts: {error:#}");
        }
    });
    Ok(ended)
}

fn wait(mut child: Child, name: &str) -> Result<()> {
    let started = Instant::now();
    while started.elapsed() < TIME_LIMIT {
        if let Some(status) = child.try_wait()? {
            ensure!(
                status.success(),
                "{name} failed ({status}). Run it by hand to see why"
            );
            return Ok(());
        }
        thread::sleep(POLL);
    }
    end_group(child);
    let seconds = TIME_LIMIT.as_secs();
    bail!("{name} still ran after {seconds} s, and was ended. Have it exit once it has the alert")
}
