//! Transcripts that hooks have named outside the known roots.

use std::path::PathBuf;

use anyhow::Result;

use super::{Note, spool};
use crate::agents::{claude, codex};
use crate::config::Config;
use crate::event::AgentName;
use crate::os::Home;
use crate::os::{Readers, read_json, write_json};
use crate::source::Root;

/// The latest so many are followed. The events of earlier ones stay in the store.
const MAX_FOLLOWED: usize = 200;

type Named = Vec<(AgentName, PathBuf)>;

fn file(home: &Home) -> PathBuf {
    home.argos.join("hook-transcripts.json")
}

/// A damaged list is begun anew: the next hook of each session names its transcript again.
fn saved(home: &Home) -> Named {
    read_json(&file(home), "")
        .ok()
        .flatten()
        .unwrap_or_default()
}

/// `named` and the notes' transcripts, without those that are found anyway.
fn outside<'a>(home: &Home, mut named: Named, notes: impl Iterator<Item = &'a Note>) -> Vec<Root> {
    for transcript in notes.filter_map(|note| Some((note.agent, note.transcript.clone()?))) {
        if !named.contains(&transcript) {
            named.push(transcript);
        }
    }
    if named.is_empty() {
        return Vec::new();
    }
    let configured = Config::load(home).unwrap_or_default().roots;
    let known = [
        claude::roots(home, &configured.claude),
        codex::roots(home, &configured.codex),
    ]
    .concat();
    let root = |(agent, path): (AgentName, PathBuf)| {
        let like = known
            .iter()
            .find(|root| root.agent == agent && (root.is_transcript)(&path))?;
        known
            .iter()
            .all(|root| !path.starts_with(&root.path))
            .then(|| Root {
                path,
                depth: 0,
                ..like.clone()
            })
    };
    named.into_iter().filter_map(root).collect()
}

/// Transcripts that hooks have named outside the known roots.
pub fn roots(home: &Home) -> Vec<Root> {
    let notes = spool::notes(home).unwrap_or_default();
    let mut roots = outside(home, saved(home), notes.iter().map(|(_, note)| note));
    // Claude Code keeps a session's sub-agents in a folder of the transcript's name.
    let folder = |root: &Root| Root {
        path: root.path.with_extension(""),
        depth: usize::MAX,
        ..root.clone()
    };
    let folders = roots
        .iter()
        .filter(|root| root.agent == crate::agents::claude::NAME)
        .map(folder);
    roots.extend(
        folders
            .filter(|root| root.path.is_dir())
            .collect::<Vec<_>>(),
    );
    roots
}

pub fn remember<'a>(home: &Home, notes: impl Iterator<Item = &'a Note>) -> Result<()> {
    let before = saved(home);
    let mut after: Named = outside(home, before.clone(), notes)
        .into_iter()
        .map(|root| (root.agent, root.path))
        .collect();
    after.drain(..after.len().saturating_sub(MAX_FOLLOWED));
    // This process may know roots that the watcher does not, so knowing them is no reason to write.
    if after.iter().all(|transcript| before.contains(transcript)) {
        return Ok(());
    }
    write_json(&file(home), &after, Readers::Owner)
}
