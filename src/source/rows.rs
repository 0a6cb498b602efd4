//! The rows of an agent's own SQLite database, which may be in WAL mode and in use.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::records::{Record, Saved, Source};
use super::stamp::FileStamp;

const BUSY_TIMEOUT: Duration = Duration::from_millis(250);

/// An agent's place in its database, and its query for what comes next. It is saved as JSON, so a
/// field marked `#[serde(skip)]` lasts for one reading.
pub trait Cursor: Default + Clone + Serialize + DeserializeOwned {
    /// The next few rows, each as a JSON object, with the cursor moved past them. None means the end.
    ///
    /// Each call is one read transaction, so a small page never holds the agent up.
    fn next_page(&mut self, db: &Connection) -> rusqlite::Result<Vec<Vec<u8>>>;
}

pub struct Rows<C> {
    db: Connection,
    position: Position<C>,
    page: VecDeque<Vec<u8>>,
    row: Vec<u8>,
    offset: u64,
    is_resumed: bool,
}

#[derive(Serialize, Deserialize)]
struct Position<C> {
    /// A database that was replaced is read from its start.
    inode: u64,
    cursor: C,
}

impl<C: Cursor> Rows<C> {
    pub fn open(path: &Path, saved: Saved) -> io::Result<Rows<C>> {
        let inode = FileStamp::of(&path.metadata()?).inode;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(path, flags).map_err(io_error)?;
        db.busy_timeout(BUSY_TIMEOUT).map_err(io_error)?;
        let saved: Option<Position<C>> = match saved {
            Saved::Own(bytes) => serde_json::from_slice(bytes).ok(),
            Saved::Nothing | Saved::OfNamesake(_) => None,
        };
        let saved = saved.filter(|saved| saved.inode == inode);
        Ok(Rows {
            db,
            is_resumed: saved.is_some(),
            position: saved.unwrap_or(Position {
                inode,
                cursor: C::default(),
            }),
            page: VecDeque::new(),
            row: Vec::new(),
            offset: 0,
        })
    }

    /// A query that fails leaves the cursor where it was.
    fn fetch(&mut self) -> rusqlite::Result<()> {
        let mut cursor = self.position.cursor.clone();
        let snapshot = self
            .db
            .transaction_with_behavior(rusqlite::TransactionBehavior::Deferred)?;
        self.page = cursor.next_page(&snapshot)?.into();
        self.position.cursor = cursor;
        Ok(())
    }
}

impl<C: Cursor> Source for Rows<C> {
    fn next_record(&mut self) -> io::Result<Option<Record<'_>>> {
        if self.page.is_empty() {
            self.fetch().map_err(io_error)?;
        }
        let Some(row) = self.page.pop_front() else {
            return Ok(None);
        };
        self.offset += row.len() as u64;
        self.row = row;
        Ok(Some(Record {
            bytes: &self.row,
            is_shrunk: false,
        }))
    }

    fn position(&mut self) -> Vec<u8> {
        serde_json::to_vec(&self.position).expect("a cursor is plain data")
    }

    fn is_resumed(&self) -> bool {
        self.is_resumed
    }

    fn can_pause(&self) -> bool {
        self.page.is_empty()
    }

    fn offset(&self) -> u64 {
        self.offset
    }
}

fn io_error(error: rusqlite::Error) -> io::Error {
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked | ErrorCode::SystemIoFailure) => {
            ErrorKind::ResourceBusy
        }
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => ErrorKind::PermissionDenied,
        _ => ErrorKind::InvalidData,
    };
    io::Error::new(kind, error)
}
