//! `argos watch`.

use std::time::Duration;

use anyhow::{Context, Result};
use tracing::{info, warn};

use super::App;
use crate::ingest::Ingest;
use crate::ingest::watch::{LOCK, Notice, Watcher};
use crate::os;
use crate::os::lock::Lock;
use crate::sinks::{self, Shipping};
use crate::store::NewerFormat;

/// What is not committed by then is read again at the next start.
const SHUTDOWN_TIME: Duration = Duration::from_millis(1500);

pub fn run(app: &App) -> Result<()> {
    let (home, config) = (&app.home, app.config()?);
    sinks::check(home, &config)?;
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false)
        .init();
    let running = || {
        format!(
            "`argos watch` is already running for {}. See `argos status`",
            home.argos.display()
        )
    };
    let _alone = patiently(|| take_lock(app))?.with_context(running)?;

    let ingest = Ingest::new(home, &config)?;
    let watcher = patiently(|| Watcher::new(home, config.clone()))?;
    let existing: Vec<_> = ingest
        .roots
        .iter()
        .filter(|root| root.path.is_dir())
        .map(|root| root.path.display().to_string())
        .collect();
    match existing.is_empty() {
        true => info!(
            "{} argos waits for them.",
            super::backfill::no_transcripts(&ingest)
        ),
        false => info!("watching {}", existing.join(", ")),
    }
    let stopper = watcher.stopper();
    os::on_shutdown(move || {
        stopper.stop();
        std::thread::sleep(SHUTDOWN_TIME);
        std::process::exit(0);
    })?;
    let mut shipping = None;
    watcher.run(|notice| match notice {
        Notice::Settings(config) => {
            shipping = Shipping::start(home, config)
                .inspect_err(|error| warn!("{error:#}"))
                .ok()
        }
        Notice::Stored => shipping.iter().for_each(Shipping::wake),
    });
    info!("stopped");
    Ok(())
}

/// A watcher that was just killed, or a command that looks whether one runs, holds the lock for a moment.
fn take_lock(app: &App) -> Result<Option<Lock>> {
    let attempts = (0..20).map(|attempt| {
        std::thread::sleep(Duration::from_millis(attempt * 3));
        Lock::try_take(&app.home, LOCK)
    });
    attempts.filter_map(Result::transpose).next().transpose()
}

/// A disk that is full or not yet mounted at login must not end the watcher.
fn patiently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut said = String::new();
    loop {
        match attempt() {
            Err(error) if !error.is::<NewerFormat>() => {
                let message = format!("{error:#}");
                if message != said {
                    warn!("{message}. argos tries again by itself");
                }
                said = message;
                std::thread::sleep(Duration::from_secs(1));
            }
            result => return result,
        }
    }
}
