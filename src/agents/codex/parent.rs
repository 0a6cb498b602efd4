//! Finds and reads the rollout that a fork has copied.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::files::{named_thread, roots_beside};
use super::meter::Counts;
use super::record::{Line, Rare};
use crate::agents::emitter::Emitter;
use crate::agents::surroundings::Surroundings;
use crate::event::Id;
use crate::json::{self, Raw};
use crate::source::Root;

pub enum ParentFile {
    Gone,
    Found(ParentHistory),
}

#[derive(Default)]
pub struct ParentHistory {
    /// Its chain at each of its prompts.
    pub chains: Vec<u64>,
    pub totals: HashSet<Counts>,
}

/// The rollouts of each folder by their threads, so that a pass lists a folder only once.
#[derive(Default)]
struct Listings(HashMap<PathBuf, HashMap<String, PathBuf>>);

impl Listings {
    /// A thread's first file.
    fn find(&mut self, files: &dyn Surroundings, root: &Root, thread: &str) -> Option<PathBuf> {
        let rollouts = self.0.entry(root.path.clone()).or_insert_with(|| {
            let last_first = files.list(root).into_iter().rev();
            last_first
                .map(|path| (named_thread(&path).into(), path))
                .collect()
        });
        rollouts.get(thread).cloned()
    }
}

impl ParentFile {
    pub fn read(fork: &Path, parent: &str, out: &mut Emitter) -> ParentFile {
        let files = out.surroundings();
        let listings = out.memo::<Listings>();
        let Some(roots) = roots_beside(fork) else {
            return ParentFile::Gone;
        };
        let Some(path) = roots
            .iter()
            .find_map(|root| listings.find(files, root, parent))
        else {
            return ParentFile::Gone;
        };
        // It may have been archived or compressed since it was listed.
        let moved = || {
            let path = roots.iter().find_map(|root| files.find(root, parent))?;
            read_history(files, &path)
        };
        read_history(files, &path)
            .or_else(moved)
            .map_or(ParentFile::Gone, ParentFile::Found)
    }
}

fn read_history(files: &dyn Surroundings, path: &Path) -> Option<ParentHistory> {
    let mut chain = 0;
    let mut history = ParentHistory::default();
    let mut follow = |bytes: &[u8]| {
        json::for_each_record(bytes, |line: &Line, bytes| {
            let payload = &line.payload.value;
            chain = extend(chain, line, Raw(bytes));
            if payload.unwrapped().is_prompt() {
                history.chains.push(chain);
            } else if let Some(info) = &payload.info {
                history.totals.insert(Counts::of(&info.total));
            }
        });
        ControlFlow::Continue(())
    };
    files.for_each_line(path, &mut follow).ok()?;
    Some(history)
}

/// Adds a line to a hash of the history. Only the items count: a fork has one more header
/// than its parent, and a migration rewrites events.
pub fn extend(chain: u64, line: &Line, bytes: Raw) -> u64 {
    if line.kind != "response_item" {
        return chain;
    }
    let payload: serde_json::Value = bytes.parse::<Rare>().payload.parse();
    let fields = ["type", "role", "call_id", "content"].map(|key| payload[key].to_string());
    Id::default()
        .with_number(chain)
        .with(fields.join("\n"))
        .short()
}
