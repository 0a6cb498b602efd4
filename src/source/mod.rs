//! Finds the agents' files, and yields what is new in each. It never knows what a record means.

mod database;
mod document;
mod find;
mod line_file;
mod lines;
mod records;
mod rows;
mod shrink;
mod stamp;
#[cfg(test)]
mod tests;

pub use document::Document;
pub use find::{Root, SourceFile, Unreadable, find, find_in_parallel};
pub use line_file::LineFile;
pub use lines::{LineBuffer, Lines, MAX_LINE};
pub use records::{Record, Saved, Source};
pub use rows::{Cursor, Rows};
pub use shrink::Shrinker;
pub use stamp::{FileStamp, is_database};
