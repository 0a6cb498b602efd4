//! A file of one JSON object, which is written whole at each change.

use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::records::{Record, Saved, Source};
use crate::json;

const MAX_BYTES: u64 = 256 << 20;
/// A document that is not whole by then is damaged.
const WRITING_TIME: Duration = Duration::from_secs(60);

/// It yields the whole document as one record whenever that has changed. Its position is a hash.
pub struct Document {
    bytes: Vec<u8>,
    position: Vec<u8>,
    is_new: bool,
    is_yielded: bool,
    is_settled: bool,
}

impl Document {
    /// One that is met half written yields nothing, unless it stays so.
    pub fn open(path: &Path, saved: Saved) -> io::Result<Document> {
        let file = crate::os::open_without_blocking(path)?;
        let metadata = file.metadata()?;
        if metadata.len() > MAX_BYTES {
            return Err(io::Error::other("it is a single document of over 256 MB"));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.take(MAX_BYTES).read_to_end(&mut bytes)?;
        let before = match saved {
            Saved::Own(position) => position,
            Saved::Nothing | Saved::OfNamesake(_) => &[],
        };
        // A time in the future is that of another machine's clock.
        let age = metadata.modified()?.elapsed();
        let age = age.unwrap_or_else(|ahead| ahead.duration());
        let is_settled = age > WRITING_TIME || json::are_whole_objects(&bytes);
        let position = if is_settled {
            xxh3_64(&bytes).to_le_bytes().to_vec()
        } else {
            before.to_vec()
        };
        Ok(Document {
            is_new: position != before,
            bytes,
            position,
            is_yielded: false,
            is_settled,
        })
    }
}

impl Source for Document {
    fn next_record(&mut self) -> io::Result<Option<Record<'_>>> {
        if !self.is_new || self.is_yielded {
            return Ok(None);
        }
        self.is_yielded = true;
        Ok(Some(Record {
            bytes: &self.bytes,
            is_shrunk: false,
        }))
    }

    fn position(&mut self) -> Vec<u8> {
        self.position.clone()
    }

    fn is_resumed(&self) -> bool {
        !self.is_new && !self.position.is_empty()
    }

    fn can_pause(&self) -> bool {
        !self.is_new || self.is_yielded
    }

    fn is_settled(&self) -> bool {
        self.is_settled
    }

    fn offset(&self) -> u64 {
        if self.can_pause() {
            self.bytes.len() as u64
        } else {
            0
        }
    }
}
