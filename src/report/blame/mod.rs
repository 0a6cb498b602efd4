//! Which turn wrote each line of a file, told from the text of the edits and not from commits.
//!
//! `history` reads the file's edits, which `names` and `proof` pick. `tiles` lays each on the file as
//! it is now, and `authors` settles between the edits that claim a line.

mod answer;
mod authors;
mod edit;
mod history;
mod names;
mod proof;
mod target;
mod tiles;

pub use answer::{Blame, Line, Origin};
pub use target::Target;
