//! The watcher inside `argos ui` and `argos events --follow`.

use std::thread;
use std::time::Duration;

use anyhow::Result;
use tracing::warn;

use super::quiet::wait_until_quiet;
use super::run::{End, Run, Shipping};
use crate::ingest::watch::{Inbox, is_running};
use crate::os::Home;
use crate::store::Store;

const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Reads new lines whenever no `argos watch` does, until the process ends. It ships nothing.
pub fn follow_in_background(home: &Home) {
    let home = home.clone();
    thread::spawn(move || {
        if let Err(error) = follow(&home) {
            warn!("new lines are no longer read: {error:#}");
        }
    });
}

fn follow(home: &Home) -> Result<()> {
    let inbox = Inbox::default();
    loop {
        // The command has already said that a store is read-only.
        while is_running(home) || Store::open_to_read(home).is_ok_and(|store| store.is_read_only())
        {
            inbox.sleep(CHECK_INTERVAL);
        }
        let Some(run) = Run::start(home, &inbox, Shipping::Nothing)? else {
            return Ok(());
        };
        match run.until(|| is_running(home))? {
            End::Stopped => return Ok(()),
            End::StoreReplaced => wait_until_quiet(home, &inbox),
            End::Superseded => {}
        }
    }
}
