//! The watcher of `argos watch`: the only one of its home, and the one that ships.

use std::time::{Duration, Instant};

use anyhow::Result;
use tracing::info;

use super::quiet::wait_until_quiet;
use super::run::{End, Run, Shipping, retry_until_stopped};
use crate::app::consumers::consumers;
use crate::app::roots::no_transcripts;
use crate::app::settings;
use crate::config::Config;
use crate::ingest::roots;
use crate::ingest::watch::{Inbox, WatchLock, outdated_watcher};
use crate::os::{Diagnostic, Home, Program};
use crate::store::NewerFormat;

/// With a store of a newer format, how long a changed binary gets to become whole.
const UPGRADE_TIME: Duration = Duration::from_secs(15);
const UPGRADE_INTERVAL: Duration = Duration::from_millis(100);

/// Reads and ships until `inbox` is stopped. After an upgrade, the new binary takes this process over.
pub fn serve(home: &Home, inbox: &Inbox) -> Result<()> {
    let mut program = Program::this()?;
    // At the start, wrong settings are for the user to see. Later they are waited out.
    consumers(home, &settings::load(home)?)?;
    loop {
        match run_once(home, inbox, &mut program) {
            Ok(End::Stopped) => return Ok(()),
            Ok(End::StoreReplaced) => {}
            Ok(End::Superseded) => return restart(&program, inbox),
            Err(error) if error.is::<NewerFormat>() && gets_successor(&mut program, inbox) => {
                return restart(&program, inbox);
            }
            Err(error) => return Err(error),
        }
    }
}

fn run_once(home: &Home, inbox: &Inbox, program: &mut Program) -> Result<End> {
    let Some(lock) = retry_until_stopped(inbox, || WatchLock::take(home))? else {
        return Ok(End::Stopped);
    };
    let _lock = lock.ok_or_else(|| already_running(home))?;
    let Some(run) = Run::start(home, inbox, Shipping::ToAllConsumers)? else {
        return Ok(End::Stopped);
    };
    log_roots(home, run.config());
    let end = run.until(|| program.has_successor())?;
    if matches!(end, End::StoreReplaced) {
        wait_until_quiet(home, inbox);
        if inbox.is_stopped() {
            return Ok(End::Stopped);
        }
    }
    Ok(end)
}

fn already_running(home: &Home) -> Diagnostic {
    outdated_watcher(home).unwrap_or_else(|| {
        let what = format!(
            "`argos watch` is already running for {}",
            home.argos.display()
        );
        Diagnostic::problem(what, "See `argos status`")
    })
}

fn log_roots(home: &Home, config: &Config) {
    let existing: Vec<_> = roots(home, config)
        .iter()
        .filter(|root| root.path.is_dir())
        .map(|root| root.path.display().to_string())
        .collect();
    if existing.is_empty() {
        info!("{} argos waits for them.", no_transcripts(home, config));
    } else {
        info!("watching {}", existing.join(", "));
    }
}

/// Whether the binary has changed, and soon runs.
fn gets_successor(program: &mut Program, inbox: &Inbox) -> bool {
    let deadline = Instant::now() + UPGRADE_TIME;
    while program.has_changed() && Instant::now() < deadline && !inbox.is_stopped() {
        if program.has_successor() {
            return true;
        }
        inbox.sleep(UPGRADE_INTERVAL);
    }
    false
}

/// It returns only on a failure, or on a stop that the new binary would never hear of.
fn restart(program: &Program, inbox: &Inbox) -> Result<()> {
    if inbox.is_stopped() {
        return Ok(());
    }
    let path = program.path().display();
    info!("{path} was replaced, so argos restarts into it");
    let what = format!("cannot start {path}: {}", program.restart());
    Err(Diagnostic::problem(what, "Start `argos watch` again").into())
}
