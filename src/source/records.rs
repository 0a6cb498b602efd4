//! What every kind of source has in common.

use std::io;

/// An open file that yields its records after a saved position.
pub trait Source {
    /// The next record, or `None` when there is no further whole one for now.
    fn next_record(&mut self) -> io::Result<Option<Record<'_>>>;

    /// The place after the last record, in a form that only this kind of source reads. It is empty
    /// while nothing was ever read.
    fn position(&mut self) -> Vec<u8>;

    /// Whether it goes on from the saved position. If not, it yields everything from its start.
    fn is_resumed(&self) -> bool;

    /// Whether `position` is exact now, so that the reader may commit or stop here.
    fn can_pause(&self) -> bool {
        true
    }

    /// Whether it can have nothing more while its stamp stays. If not, it is soon opened again.
    fn is_settled(&self) -> bool {
        true
    }

    /// Whether a part of a further record is there, after the last whole one.
    fn is_mid_write(&self) -> bool {
        false
    }

    /// About how many bytes lie before `position`, for progress bars.
    fn offset(&self) -> u64;
}

/// A line, a document or a row, as JSON.
pub struct Record<'a> {
    pub bytes: &'a [u8],
    /// It was too long to hold, and lacks the bulk of its strings and arrays.
    pub is_shrunk: bool,
}

/// The position that an earlier reading left.
#[derive(Clone, Copy)]
pub enum Saved<'a> {
    Nothing,
    Own(&'a [u8]),
    /// That of a file of the same name elsewhere. It holds only if this is a move or a copy of it.
    OfNamesake(&'a [u8]),
}
