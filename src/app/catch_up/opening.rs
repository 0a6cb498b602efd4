//! Opens the store for a command, also where nothing can be written.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::reading::{self, CaughtUp};
use crate::ingest::{Inputs, ReaderLock, Scan, ShowHeadway};
use crate::os::{Diagnostic, Home};
use crate::store::{NewerFormat, Store};

/// How often a process looks whether another has finished the migration.
const MIGRATION_INTERVAL: Duration = Duration::from_millis(50);
const WRITE_FIX: &str = "Give this user write access to it, and check that its disk has room";

/// Whether a command reads what is new before it answers.
#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    CatchUp,
    AsStored,
}

/// A store to answer from. It is not restricted yet.
pub struct Opened {
    pub store: Store,
    /// Absent if nothing was read.
    pub caught_up: Option<CaughtUp>,
    /// Why the store cannot be brought up to date.
    pub obstacle: Option<Diagnostic>,
}

impl Opened {
    /// What the catch-up found, or else what a listing finds now.
    pub fn take_listing(&mut self, inputs: &Inputs) -> Result<CaughtUp> {
        match self.caught_up.take() {
            Some(caught_up) => Ok(caught_up),
            None => Ok(CaughtUp::unread(Scan::new(inputs, &self.store)?)),
        }
    }
}

pub fn open_to_write(home: &Home, show: ShowHeadway) -> Result<Store> {
    migrate(home, show)?;
    Store::open(home)
}

/// Opens the store and catches up. If that cannot be done, what is stored has to do.
pub fn open_for_report(
    inputs: &mut Inputs,
    freshness: Freshness,
    show: ShowHeadway,
) -> Result<Opened> {
    let store = match migrate(&inputs.home, show) {
        Ok(()) => Store::open_to_read(&inputs.home)?,
        Err(cause) => Store::open_to_read(&inputs.home).map_err(|_| cause)?,
    };
    let mut opened = Opened {
        store,
        caught_up: None,
        obstacle: None,
    };
    if opened.store.is_read_only() {
        let file = Store::file(&inputs.home.argos);
        let what = format!("cannot write to the store {}", file.display());
        opened.obstacle = Some(Diagnostic::note(what, WRITE_FIX));
    } else if freshness == Freshness::CatchUp {
        match reading::run(inputs, &mut opened.store, show) {
            Ok(caught_up) => opened.caught_up = Some(caught_up),
            Err(error) if error.is::<NewerFormat>() => return Err(error),
            Err(error) => {
                let Diagnostic { what, fix, .. } = Diagnostic::of(&error, WRITE_FIX);
                opened.obstacle = Some(Diagnostic::note(what, fix));
            }
        }
    }
    Ok(opened)
}

/// Migrates an older store, or waits while another process does.
///
/// It does not queue for the lock, whose holder may go on to read a backlog.
fn migrate(home: &Home, show: ShowHeadway) -> Result<()> {
    while Store::file(&home.argos).exists() && Store::needs_migration(home) {
        if let Some(lock) = ReaderLock::try_take(home)? {
            return lock.migrate(home, show).map(drop);
        }
        show(ReaderLock::headway(home));
        thread::sleep(MIGRATION_INTERVAL);
    }
    Ok(())
}
