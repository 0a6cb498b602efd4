//! What turns the records of one source into events.

use std::path::PathBuf;

use serde::de::DeserializeOwned;

use super::emitter::Emitter;
use crate::event::Time;

pub trait Parser {
    /// Takes a line, a document or a row. Any bytes may come.
    fn record(&mut self, bytes: &[u8], out: &mut Emitter);

    /// The source is about to be read from its start, for the first time or after a rewrite.
    fn restart(&mut self);

    /// The state to go on from. It is stored as it is, so it must hold no text, title or credential.
    fn save(&self) -> String;

    /// The source has no further record for now.
    fn reach_end(&mut self, _out: &mut Emitter) {}

    /// Whether the records so far repeat or describe another file, which is best read first.
    fn follows_another_file(&self) -> bool {
        false
    }

    /// Whether the source holds unrelated sessions, as a database does. Then it is read on past one
    /// that is excluded, and its state outlasts one that is forgotten, so that must name no folder.
    fn holds_many_sessions(&self) -> bool {
        false
    }
}

/// What a parser may know about its file. No id may depend on these times.
#[derive(Clone, Default)]
pub struct FileInfo {
    pub path: PathBuf,
    /// Stands in for the time of records that have none.
    pub modified: Time,
    pub created: Time,
    /// Whether it may be read ahead of a file that it copies. Lines from before `created` show that.
    pub may_be_copy: bool,
}

/// A parser's state from its JSON, or a new one.
pub(super) fn restore<T: Default + DeserializeOwned>(state: Option<&str>) -> Option<T> {
    match state {
        Some(state) => serde_json::from_str(state).ok(),
        None => Some(T::default()),
    }
}

/// A version's numbers, which compare in order.
pub(super) fn version_numbers(version: &str) -> [u32; 3] {
    let mut numbers = [0; 3];
    for (number, text) in numbers.iter_mut().zip(version.split(['.', '-'])) {
        *number = text.parse().unwrap_or(0);
    }
    numbers
}
