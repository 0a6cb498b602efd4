//! What every command starts from.

use anyhow::Result;

use super::progress::with_bar;
use super::reading_notes;
use super::text::note;
use crate::app::catch_up::{self, Freshness, Opened};
use crate::app::{ReaderLock, settings};
use crate::config::Config;
use crate::ingest::Inputs;
use crate::os::{Diagnostic, Home};
use crate::store::Store;

pub struct App {
    pub home: Home,
    pub no_sync: bool,
}

impl App {
    pub fn config(&self) -> Result<Config> {
        settings::load(&self.home)
    }

    pub fn freshness(&self) -> Freshness {
        if self.no_sync {
            Freshness::AsStored
        } else {
            Freshness::CatchUp
        }
    }

    /// The store for a report: caught up if that can be done, and restricted.
    pub fn synced_store(&self, config: &Config) -> Result<Store> {
        let mut inputs = Inputs::new(&self.home, config)?;
        Ok(self.open_for_report(&mut inputs)?.store)
    }

    /// As [`App::synced_store`], with what the catch-up found.
    pub fn open_for_report(&self, inputs: &mut Inputs) -> Result<Opened> {
        let mut opened =
            with_bar(|show| catch_up::open_for_report(inputs, self.freshness(), show))?;
        if let Some(caught_up) = &opened.caught_up {
            reading_notes::print(&caught_up.summary);
        }
        if let Some(Diagnostic { what, fix, .. }) = &opened.obstacle {
            note(format_args!(
                "argos: this answer is from what is stored: {what}. {fix}"
            ));
        }
        opened.store.restrict(&inputs.rules);
        Ok(opened)
    }

    /// The store for a status line: restricted, and never waited for.
    pub fn store_at_once(&self, config: &Config) -> Result<Store> {
        let inputs = Inputs::new(&self.home, config)?;
        let mut store = catch_up::store_at_once(&inputs, self.freshness())?;
        store.restrict(&inputs.rules);
        Ok(store)
    }

    /// The store for removing events: caught up, writable and not restricted. Nobody else reads
    /// transcripts into it until the lock is dropped.
    pub fn whole_store(&self, config: &Config) -> Result<(Store, ReaderLock)> {
        let mut inputs = Inputs::new(&self.home, config)?;
        let lock = with_bar(|show| ReaderLock::wait_showing(&self.home, show))?;
        let mut store = with_bar(|show| lock.migrate(&self.home, show))?;
        if self.freshness() == Freshness::CatchUp {
            let caught_up =
                with_bar(|show| catch_up::run_as_reader(&lock, &mut inputs, &mut store, show))?;
            reading_notes::print(&caught_up.summary);
        }
        Ok((store, lock))
    }
}
