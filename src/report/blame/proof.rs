//! Tells by its text whether a file under another path is the target.

use foldhash::HashSet;

use super::edit::{Edit, Key, Role};
use super::tiles::FileLines;

const MIN_SHARED_LINES: usize = 3;
const MIN_PERCENT_OF_NAMESAKE: usize = 50;
/// A file that was modelled on the target, and then dropped, often shares more than half.
const MIN_PERCENT_OF_FORMER_NAME: usize = 70;

/// What is known of the target.
pub struct Proof {
    /// The lines that it has, and those that its own edits found in it.
    lines: HashSet<Key>,
}

impl Proof {
    /// `edits` are the target's own.
    pub fn new(file: &FileLines, edits: &[Edit]) -> Proof {
        let mut lines: HashSet<Key> = file.keys.iter().copied().collect();
        for edit in edits {
            lines.extend(&edit.removed);
            let left = edit.lines.iter().zip(&edit.roles);
            let kept = left.filter(|(_, role)| **role == Role::Kept);
            lines.extend(kept.map(|(key, _)| key));
        }
        Proof { lines }
    }

    /// Whether these are edits of the target in another clone.
    pub fn is_copy_elsewhere(&self, edits: &[Edit]) -> bool {
        self.shares(edits, MIN_PERCENT_OF_NAMESAKE)
    }

    /// Whether these are edits of the target before it was renamed.
    pub fn is_former_name(&self, edits: &[Edit]) -> bool {
        self.shares(edits, MIN_PERCENT_OF_FORMER_NAME)
    }

    /// Whether the target has so much of the telling lines that the edits left.
    fn shares(&self, edits: &[Edit], percent: usize) -> bool {
        let mut left = HashSet::<Key>::default();
        for edit in edits {
            for key in &edit.removed {
                left.remove(key);
            }
            left.extend(edit.lines.iter().filter(|key| key.is_telling()));
        }
        let shared = left.intersection(&self.lines).count();
        shared >= MIN_SHARED_LINES && shared * 100 >= left.len() * percent
    }
}
