//! Tells which project a working folder belongs to, also when the folder is gone.

mod git;
mod identify;
mod paths;
mod remote;
mod spelling;
mod worktree;

pub use git::{UnreadableGit, worktrees_of};
pub use identify::{Project, Workplace};
pub use paths::{normalize, real, resolve, resolved_folders};
pub use remote::without_credentials;
pub use spelling::{SEPARATORS, Spellings, below, folded, is_within};
