//! What `argos status` shows. It contacts nobody.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::config::Config;
use crate::event::{AgentName, Time};
use crate::ingest::{Ingest, watch};
use crate::os::service;
use crate::sinks;
use crate::store::Store;
use crate::team;

#[derive(Serialize)]
pub struct Status {
    /// False if a sink is failing, a transcript cannot be read, or the installed service does not run.
    pub healthy: bool,
    pub watcher_running: bool,
    pub service_installed: bool,
    pub roots: Vec<RootStatus>,
    pub unreadable_files: usize,
    pub events: u64,
    pub newest_event: Option<Time>,
    pub store: PathBuf,
    pub store_bytes: u64,
    pub sinks: Vec<sinks::Status>,
    pub team: Option<team::Status>,
}

#[derive(Serialize)]
pub struct RootStatus {
    pub agent: AgentName,
    pub path: PathBuf,
    pub exists: bool,
    pub files: usize,
}

impl Status {
    /// The `files` under each root and `unreadable_files` are from the reading that came just before.
    pub fn of(
        ingest: &Ingest,
        config: &Config,
        store: &Store,
        files: Vec<usize>,
        unreadable_files: usize,
    ) -> Result<Status> {
        let home = &ingest.home;
        let roots = ingest
            .roots
            .iter()
            .zip(files)
            .filter(|(root, files)| root.depth > 0 || *files > 0);
        let (watcher_running, service_installed) =
            (watch::is_running(home), service::installed(home).is_some());
        let ((events, newest_event), sinks) =
            (store.count_after(0)?, sinks::status(home, config, store)?);
        Ok(Status {
            healthy: (watcher_running || !service_installed)
                && unreadable_files == 0
                && sinks.iter().all(|sink| sink.error.is_none()),
            watcher_running,
            service_installed,
            roots: roots
                .map(|(root, files)| RootStatus {
                    agent: root.agent,
                    path: root.path.clone(),
                    exists: root.path.exists(),
                    files,
                })
                .collect(),
            unreadable_files,
            events,
            newest_event,
            store: home.argos.clone(),
            store_bytes: store.size_on_disk(),
            sinks,
            team: team::status(home, store)?,
        })
    }
}
