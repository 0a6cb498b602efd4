//! An applied edit, as the lines that it left and those that it took away.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use xxhash_rust::xxh3::xxh3_64;

use crate::event::{Context, FileChange, Operation, Time};

/// A line with fewer characters says too little by itself.
pub const TELLING_WEIGHT: usize = 20;

/// A line's text without its white space, so that formatting does not change it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    hash: u64,
    /// How long that text is.
    pub weight: usize,
}

impl Key {
    /// `None` for a blank line.
    pub fn of(line: &str) -> Option<Key> {
        let text: String = line.split_whitespace().collect();
        (!text.is_empty()).then(|| Key {
            hash: xxh3_64(text.as_bytes()),
            weight: text.len(),
        })
    }

    pub fn is_telling(&self) -> bool {
        self.weight >= TELLING_WEIGHT
    }
}

/// What an edit did for a line that it left.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Wrote,
    /// The line was there before, perhaps in another place or with another indent.
    Kept,
    /// The line may have been there before.
    Unknown,
}

/// A `file_change` event.
pub struct Change {
    pub seq: u64,
    pub time: Time,
    pub context: Arc<Context>,
    pub file: FileChange,
}

pub struct Edit {
    pub change: Change,
    /// The lines that it left, without blank ones.
    pub lines: Vec<Key>,
    /// One for each of `lines`.
    pub roles: Vec<Role>,
    /// The texts that it took away, and left nowhere.
    pub removed: HashSet<Key>,
    /// It gave a file's whole text, and not what that replaced.
    is_whole: bool,
    /// How many more blank lines it left than it found.
    blanks_added: isize,
}

impl Edit {
    pub fn new(change: Change, diff: &str) -> Edit {
        let side = |sign: char| -> Vec<Key> {
            let lines = diff.lines();
            let lines = lines.filter_map(|line| line.strip_prefix([sign, ' ']));
            lines.filter_map(Key::of).collect()
        };
        let before = side('-');
        let lines = side('+');
        let left: HashSet<_> = lines.iter().collect();
        let removed = before.iter().filter(|key| !left.contains(key));
        let is_whole = !diff.is_empty() && diff.lines().all(|line| line.starts_with('+'));
        let blanks = |sign: char| {
            let lines = diff.lines().filter_map(|line| line.strip_prefix(sign));
            lines.filter(|line| line.trim().is_empty()).count() as isize
        };
        Edit {
            change,
            blanks_added: blanks('+') - blanks('-'),
            removed: removed.copied().collect(),
            roles: roles(&before, &lines),
            is_whole,
            lines,
        }
    }

    /// Takes back its claim to the lines that the file is `known` to have had. If more remain than
    /// the agent counted as added, some were a person's, and nothing tells which.
    fn compare_with(&mut self, known: &Known) {
        self.roles = roles(&known.lines, &self.lines);
        let written = self.roles.iter_mut().filter(|role| **role == Role::Wrote);
        let written: Vec<_> = written.collect();
        let blanks = usize::try_from(self.blanks_added - known.blanks).unwrap_or(0);
        if (written.len() + blanks) as u64 > self.change.file.lines_added {
            for role in written {
                *role = Role::Unknown;
            }
        }
    }
}

/// The role of each line of `after`. An agent's own diff is too coarse for this: it replaces all
/// between the first change and the last.
fn roles(before: &[Key], after: &[Key]) -> Vec<Role> {
    let mut roles = vec![Role::Wrote; after.len()];
    let mut taken_out = HashSet::<Key>::default();
    for step in capture_diff_slices(Algorithm::Myers, before, after) {
        if step.tag() == DiffTag::Equal {
            roles[step.new_range()].fill(Role::Kept);
        } else {
            taken_out.extend(&before[step.old_range()]);
        }
    }
    for (key, role) in after.iter().zip(&mut roles) {
        if taken_out.contains(key) {
            *role = Role::Kept;
        }
    }
    roles
}

/// Holds each edit that writes a whole file against what the earlier ones, which come first in
/// `edits`, showed of that file.
pub fn settle_overwrites(edits: &mut [Edit]) {
    let mut known = Known::default();
    let mut paths = HashMap::<String, Operation>::default();
    for edit in edits {
        let file = &edit.change.file;
        let previous = paths.insert(file.path.clone(), file.op);
        // Some agents call every write an `add`.
        let was_there =
            file.op != Operation::Add || previous.is_some_and(|op| op != Operation::Delete);
        if edit.is_whole && was_there {
            edit.compare_with(&known);
        }
        known.apply(edit);
    }
}

/// What a file's edits have shown of its text.
#[derive(Default)]
struct Known {
    lines: Vec<Key>,
    blanks: isize,
}

impl Known {
    fn apply(&mut self, edit: &Edit) {
        if edit.is_whole {
            *self = Known::default();
        }
        self.blanks += edit.blanks_added;
        self.lines.retain(|key| !edit.removed.contains(key));
        let seen: HashSet<Key> = self.lines.iter().copied().collect();
        for (key, role) in edit.lines.iter().zip(&edit.roles) {
            if *role == Role::Wrote || !seen.contains(key) {
                self.lines.push(*key);
            }
        }
    }
}
