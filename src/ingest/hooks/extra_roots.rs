//! Transcripts that hooks have named outside the known roots.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::record::{HookRecord, SPOOL};
use crate::agents;
use crate::config::Config;
use crate::event::AgentName;
use crate::os::{Home, Readers, read_json, write_json};
use crate::source::Root;

/// The latest so many are followed. The events of earlier ones stay in the store.
const MAX_FOLLOWED: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
struct Transcript {
    agent: AgentName,
    path: PathBuf,
    #[serde(default)]
    session: String,
}

impl Transcript {
    /// A root for this file alone. `None` if it is found anyway, or is not a transcript.
    fn root(&self, known: &[Root]) -> Option<Root> {
        if known.iter().any(|root| self.path.starts_with(&root.path)) {
            return None;
        }
        let like = known
            .iter()
            .find(|root| root.agent == self.agent && (root.is_transcript)(&self.path))?;
        Some(Root {
            path: self.path.clone(),
            depth: 0,
            ..like.clone()
        })
    }

    fn is_among(&self, others: &[Transcript]) -> bool {
        others
            .iter()
            .any(|other| other.agent == self.agent && other.path == self.path)
    }
}

fn file(home: &Home) -> PathBuf {
    home.argos.join("hook-transcripts.json")
}

/// A damaged list is begun anew: the next hook of each session names its transcript again.
fn saved(home: &Home) -> Vec<Transcript> {
    read_json(&file(home), "")
        .ok()
        .flatten()
        .unwrap_or_default()
}

fn add<'a>(transcripts: &mut Vec<Transcript>, records: impl Iterator<Item = &'a HookRecord>) {
    for record in records {
        let Some(path) = record.payload.transcript.clone() else {
            continue;
        };
        let transcript = Transcript {
            agent: record.agent,
            path,
            session: record.payload.session.clone(),
        };
        if !transcript.is_among(transcripts) {
            transcripts.push(transcript);
        }
    }
}

/// The roots to follow besides the agents' own.
pub fn roots(home: &Home, config: &Config) -> Vec<Root> {
    let mut transcripts = saved(home);
    let waiting = SPOOL.records(home);
    add(&mut transcripts, waiting.iter().map(|(_, record)| record));
    if transcripts.is_empty() {
        return Vec::new();
    }
    let known = agents::roots(home, config);
    let mut roots = Vec::new();
    for root in transcripts
        .iter()
        .filter_map(|transcript| transcript.root(&known))
    {
        if let Some(hooks) = agents::named(root.agent).and_then(|agent| agent.hooks()) {
            roots.extend(hooks.roots_of(root));
        }
    }
    roots
}

pub fn remember<'a>(home: &Home, records: impl Iterator<Item = &'a HookRecord>) -> Result<()> {
    let before = saved(home);
    let mut after = before.clone();
    add(&mut after, records);
    let known = agents::roots(home, &Config::load(home).unwrap_or_default());
    after.retain(|transcript| transcript.root(&known).is_some());
    after.drain(..after.len().saturating_sub(MAX_FOLLOWED));
    // This process may know roots that the watcher does not, so knowing them is no reason to write.
    if after.iter().all(|transcript| transcript.is_among(&before)) {
        return Ok(());
    }
    write_json(&file(home), &after, Readers::Owner)
}

/// An entry of an earlier release names no session, but its path does.
pub fn forget(home: &Home, sessions: &HashSet<String>) -> Result<()> {
    if !file(home).exists() {
        return Ok(());
    }
    let mut transcripts = saved(home);
    transcripts.retain(|transcript| {
        let path = transcript.path.to_string_lossy();
        !sessions.iter().any(|session| {
            *session == transcript.session
                || transcript.session.is_empty() && path.contains(session)
        })
    });
    write_json(&file(home), &transcripts, Readers::Owner)
}
