//! Removes sessions from the store and from the files beside it.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::repair::damaged_originals;
use crate::event::{Time, period};
use crate::ingest::hooks;
use crate::os::Home;
use crate::report::Reports;
use crate::store::{Erasure, Forget, Removal, Store};

/// What a person asks to have forgotten.
pub struct Target {
    pub session: Option<String>,
    pub project: Option<String>,
    pub before: Option<String>,
}

/// A removal that is worked out, and waits for a yes.
pub struct Plan {
    store: Store,
    what: Forget,
    pub removal: Removal,
}

/// Where the removed text may still be.
pub struct Remains {
    pub erasure: Erasure,
    /// The folders that `doctor --repair` kept.
    pub damaged_originals: Vec<PathBuf>,
}

impl Plan {
    /// `reports` must see the whole store, with what the settings exclude.
    pub fn new(reports: Reports, target: Target) -> Result<Plan> {
        let before = target.before.map(|text| period::start(&text, &reports.now));
        let sessions = match &target.session {
            Some(start) => reports.with_subagents(&reports.resolve(start)?)?,
            None => HashSet::new(),
        };
        let what = Forget {
            sessions,
            project: target.project,
            before: before.transpose()?.unwrap_or(Time::MAX),
        };
        let removal = reports.store.removal(&what)?;
        if let Some(project) = &what.project
            && removal.events == 0
        {
            bail!(
                "nothing of the project {project:?} is stored. `argos usage --by project` lists the names"
            );
        }
        Ok(Plan {
            store: reports.store,
            what,
            removal,
        })
    }

    pub fn carry_out(mut self, home: &Home) -> Result<Remains> {
        // First, since the session could not be named again if the rest were done and this not.
        hooks::forget(home, &self.removal.sessions)?;
        Ok(Remains {
            erasure: self.store.forget(&self.what)?,
            damaged_originals: damaged_originals(home),
        })
    }
}
