//! The Argos team server: the login, enrolled projects, and the sink that ships to it.
//!
//! The server appends usage, replaces messages, has no idempotency key, and may fail after its 202.
//! So the sink keeps a `ledger` of what the server holds of each session, checks it by reading the
//! session back, and sends only the difference.

pub mod account;
pub mod api;
pub mod enrolment;
pub mod folders;
mod ledger;
mod link;
pub mod login;
mod messages;
pub mod project_file;
mod queue;
mod send;
mod session;
mod sink;
mod status;
mod sync;
mod usage;
mod wire;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::config::{Config, Content};
use crate::os::Home;
use crate::os::{read_json, write_json};
use crate::sinks::Route;
use enrolment::Enrolments;
use login::Login;
pub use status::{Finding, ProjectStatus, Status, status};

/// The team sink's name among the sinks.
pub const SINK: &str = "argos-team";

/// The team sink, once there is a login and an enrolled project.
pub fn route(home: &Home, config: &Config) -> Result<Option<Route>> {
    let enrolments = Enrolments::load(home)?;
    if enrolments.projects.is_empty() || !Login::file(home).exists() {
        return Ok(None);
    }
    ensure!(
        config.sinks.iter().all(|sink| sink.name != SINK),
        "the sink name {SINK:?} is the team server's. Rename the one in {}",
        home.config_file().display()
    );
    let (home, sends_text) = (home.clone(), config.store.content == Content::Full);
    Ok(Some(Route {
        name: SINK.into(),
        // The sink reads text by itself, a session at a time.
        content: false,
        since: None,
        batch_events: usize::MAX,
        batch_bytes: usize::MAX,
        open: Arc::new(move || Ok(Box::new(sink::TeamSink::open(&home, sends_text)?))),
    }))
}

/// The files that decide [`route`]. A running watcher starts its sinks anew when one changes.
pub fn settings_files(home: &Home) -> Vec<PathBuf> {
    vec![Login::file(home), Enrolments::file(home)]
}
