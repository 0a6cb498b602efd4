//! What one pass over the changed files did.

use std::path::PathBuf;

use crate::agents::Problems;
use crate::source::{SourceFile, Unreadable};
use crate::store::Added;

#[derive(Default)]
pub struct Summary {
    pub files: usize,
    pub bytes: u64,
    pub added: Added,
    pub problems: Problems,
    /// The first file that had a damaged line.
    pub damaged_file: Option<PathBuf>,
    pub unreadable: Vec<Unreadable>,
    /// Files that may soon give more without a change, such as a database that is locked.
    pub unsettled: Vec<SourceFile>,
}

impl Summary {
    /// Adds what a reader found. `added` is counted by the store, so it stays.
    pub(super) fn absorb(&mut self, other: Summary) {
        self.files += other.files;
        self.bytes += other.bytes;
        for (problem, count) in other.problems.0 {
            self.problems.add(problem, count);
        }
        self.damaged_file = self.damaged_file.take().or(other.damaged_file);
        self.unreadable.extend(other.unreadable);
        self.unsettled.extend(other.unsettled);
    }
}
