//! `argos watch`.

use std::time::Duration;

use anyhow::{Context, Result};
use tracing::{info, warn};

use super::App;
use crate::ingest::Ingest;
use crate::ingest::watch::{Notice, Watcher};
use crate::lock::Lock;
use crate::platform;
use crate::ship::{self, Shipping};

/// The lock that a running watcher holds.
pub const LOCK: &str = "watch";
/// What is not committed by then is read again at the next start.
const SHUTDOWN_TIME: Duration = Duration::from_millis(1500);

pub fn run(app: &App) -> Result<()> {
    let (home, config) = (&app.home, app.config()?);
    ship::check(home, &config)?;
    let _alone = take_lock(app)?;
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false).init();

    let ingest = Ingest::new(home, &config)?;
    let existing: Vec<_> =
        ingest.roots.iter().filter(|root| root.path.is_dir()).map(|root| root.path.display().to_string()).collect();
    match existing.is_empty() {
        true => info!("{} argos waits for them.", super::backfill::no_transcripts(&ingest)),
        false => info!("watching {}", existing.join(", ")),
    }
    let watcher = Watcher::new(home, config)?;
    let stopper = watcher.stopper();
    platform::on_shutdown(move || {
        stopper.stop();
        std::thread::sleep(SHUTDOWN_TIME);
        std::process::exit(0);
    })?;
    let mut shipping = None;
    watcher.run(|notice| match notice {
        Notice::Settings(config) => {
            shipping = Shipping::start(home, config).inspect_err(|error| warn!("{error:#}")).ok()
        }
        Notice::Stored => shipping.iter().for_each(Shipping::wake),
    });
    info!("stopped");
    Ok(())
}

/// A watcher that was just killed, or a command that looks whether one runs, holds the lock for a moment.
fn take_lock(app: &App) -> Result<Lock> {
    let attempts = (0..20).map(|attempt| {
        std::thread::sleep(Duration::from_millis(attempt * 3));
        Lock::try_take(&app.home, LOCK)
    });
    let running = || format!("`argos watch` is already running for {}. See `argos status`", app.home.argos.display());
    attempts.filter_map(Result::transpose).next().with_context(running)?
}
