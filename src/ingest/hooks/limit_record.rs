//! A reading of a rate limit that a status line was handed, on its way to the store.
//!
//! The line is drawn many times a minute, so it leaves a record only when its session's figures
//! have changed. It takes no lock, and waits for no disk.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::spool::Spool;
use crate::agents::StatusInput;
use crate::event::{AgentName, Id, RateLimit, Time, Window};
use crate::os::{Home, read_json};

/// What the latest so many sessions were handed is remembered.
const MAX_REMEMBERED: usize = 64;

pub(super) const SPOOL: Spool<LimitRecord> = Spool::named("limit-notes");

#[derive(Serialize, Deserialize)]
pub(super) struct LimitRecord {
    pub time: Time,
    pub agent: AgentName,
    pub session: String,
    pub cwd: String,
    pub start: String,
    pub limit: RateLimit,
    /// The session's first figures may be hours old. Those that follow come from a response.
    pub may_be_old: bool,
}

/// The windows that one session was last handed for one limit.
#[derive(Serialize, Deserialize)]
struct Handed {
    /// A hash, so that the file names no session.
    key: u64,
    windows: Vec<Window>,
}

/// Leaves a record of each limit that has changed. Returns whether there was any.
pub fn note_limits(home: &Home, input: &StatusInput) -> Result<bool> {
    let Some(session) = &input.session_id else {
        return Ok(false);
    };
    if input.limits.is_empty() {
        return Ok(false);
    }
    let time = Time::now();
    let mut handed = remembered(home);
    let mut has_changed = false;
    for limit in &input.limits {
        let limit_id = limit.limit_id.as_deref().unwrap_or_default();
        let key = Id::of(session).with(limit_id).short();
        let before = handed.iter().find(|known| known.key == key);
        let is_new = |window: &Window| {
            window.resets_at.is_none_or(|reset| reset > time)
                && before.is_none_or(|before| !before.windows.contains(window))
        };
        if !limit.windows().any(is_new) {
            continue;
        }
        let cwd = match &input.cwd {
            Some(cwd) => cwd.clone(),
            None => std::env::current_dir()?.to_string_lossy().into_owned(),
        };
        let record = LimitRecord {
            time,
            agent: input.agent,
            session: session.clone(),
            start: input.start.clone().unwrap_or_else(|| cwd.clone()),
            cwd,
            limit: limit.clone(),
            may_be_old: before.is_none(),
        };
        SPOOL.write(home, &record)?;
        handed.retain(|known| known.key != key);
        let windows = limit.windows().cloned().collect();
        handed.push(Handed { key, windows });
        has_changed = true;
    }
    if has_changed {
        handed.drain(..handed.len().saturating_sub(MAX_REMEMBERED));
        remember(home, &handed)?;
    }
    Ok(has_changed)
}

fn file(home: &Home) -> PathBuf {
    home.argos.join("status-limits.json")
}

/// What is lost to damage, or to two lines writing at once, costs a record that the intake drops.
fn remembered(home: &Home) -> Vec<Handed> {
    read_json(&file(home), "")
        .ok()
        .flatten()
        .unwrap_or_default()
}

fn remember(home: &Home, handed: &[Handed]) -> Result<()> {
    let mut new = tempfile::NamedTempFile::new_in(&home.argos)?;
    new.write_all(&serde_json::to_vec(handed)?)?;
    new.persist(file(home))?;
    Ok(())
}
