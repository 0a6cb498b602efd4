//! Finds files and yields their whole lines from a saved position. It never knows what a line means.

mod find;
mod lines;
mod shrink;

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::UNIX_EPOCH;

use xxhash_rust::xxh3::xxh3_64;

pub use find::{Found, Root, Unreadable, find, find_in_parallel};
pub use lines::{Line, LineBuffer, Lines, MAX_LINE, Position};
pub use shrink::Shrinker;

/// Opens a transcript at the position that `saved` gives for its stamp, if that still holds.
///
/// A compressed file never grows, so it is always read from its start.
pub fn open<'a>(
    path: &Path,
    saved: impl FnOnce(&Stamp) -> Option<Position>,
    buffer: &'a mut LineBuffer,
) -> io::Result<(Stamp, Lines<'a>)> {
    let file = crate::os::open_without_blocking(path)?;
    let stamp = Stamp::of(&file.metadata()?);
    if path.extension().is_some_and(|extension| extension == "zst") && stamp.size > 0 {
        return Ok((stamp, Lines::new(zstd::Decoder::new(file)?, buffer)));
    }
    Ok((
        stamp,
        Lines::resume(file, stamp.size, saved(&stamp).unwrap_or_default(), buffer)?,
    ))
}

/// What a file looked like when it was read. While this stays the same, the file is not opened.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub size: u64,
    pub inode: u64,
    pub modified_ns: i64,
    pub changed_ns: i64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Stamp {
        let (inode, changed_ns) = crate::os::inode_and_change_time(metadata);
        let modified = metadata
            .modified()
            .ok()
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Stamp {
            size: metadata.len(),
            inode,
            modified_ns: modified.map_or(0, |time| time.as_nanos() as i64),
            changed_ns,
        }
    }

    pub fn digest(&self) -> u64 {
        xxh3_64(
            [
                self.size,
                self.inode,
                self.modified_ns as u64,
                self.changed_ns as u64,
            ]
            .map(u64::to_le_bytes)
            .as_flattened(),
        )
    }

    /// Whether the file may differ in the middle, where a [`Position`] would not notice.
    ///
    /// An append moves the modification time just before the size, so a new time alone is also
    /// seen on a busy file. It counts only where reading again is cheap.
    pub fn suggests_rewrite_since(&self, before: &Stamp) -> bool {
        let touched = self.size == before.size && self != before && before.changed_ns != 0;
        self.inode != before.inode
            || touched && (self.modified_ns <= before.modified_ns || self.size < 4 << 20)
    }
}
