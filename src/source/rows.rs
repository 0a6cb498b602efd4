//! The rows of an agent's own SQLite database, which may be in WAL mode and in use.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::database::Condition;
use super::records::{Record, Saved, Source};
use super::stamp::FileStamp;

/// A commit is written to the `-wal` first, and shows only once it is synced, with no further sign.
const COMMIT_TIME: Duration = Duration::from_secs(2);
/// How often a page is tried while the agent opens or closes the database.
const ATTEMPTS: usize = 3;

/// An agent's place in its database, and its query for what comes next. It is saved as JSON, so a
/// field marked `#[serde(skip)]` lasts for one reading.
pub trait Cursor: Default + Clone + Serialize + DeserializeOwned {
    /// The next few rows, each as a JSON object, with the cursor moved past them. None means the end.
    ///
    /// Each call is one read transaction, so a small page never holds the agent up.
    fn next_page(&mut self, db: &Connection) -> rusqlite::Result<Vec<Vec<u8>>>;
}

pub struct Rows<C> {
    path: PathBuf,
    is_settled: bool,
    /// With the condition that it was made for.
    connection: Option<(Condition, Connection)>,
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
        let stamp = FileStamp::of_source(path, &path.metadata()?);
        let inode = stamp.inode;
        let may_be_committing = Condition::of(path)? == Condition::InUse
            && stamp.age().is_some_and(|age| age < COMMIT_TIME);
        let saved: Option<Position<C>> = match saved {
            Saved::Own(bytes) => serde_json::from_slice(bytes).ok(),
            Saved::Nothing | Saved::OfNamesake(_) => None,
        };
        let saved = saved.filter(|saved| saved.inode == inode);
        Ok(Rows {
            path: path.into(),
            is_settled: !may_be_committing,
            connection: None,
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
    fn fetch(&mut self) -> io::Result<()> {
        // SQLite would delete a `-wal` that it finds beside an empty file.
        if self.path.metadata()?.len() == 0 {
            return Ok(());
        }
        for _ in 0..ATTEMPTS {
            let condition = Condition::of(&self.path)?;
            let mut cursor = self.position.cursor.clone();
            let page = self.query(condition, &mut cursor);
            // What was read without locks may be torn.
            if Condition::of(&self.path)? == condition {
                self.page = page.map_err(io_error)?.into();
                self.position.cursor = cursor;
                return Ok(());
            }
        }
        Err(locked())
    }

    fn query(&mut self, condition: Condition, cursor: &mut C) -> rusqlite::Result<Vec<Vec<u8>>> {
        let db = match self.connection.take() {
            Some((made_for, db)) if made_for == condition => db,
            _ => condition.connect(&self.path)?,
        };
        let (_, db) = self.connection.insert((condition, db));
        let snapshot = db.transaction()?;
        let any_table = "SELECT EXISTS (SELECT * FROM sqlite_schema)";
        if !snapshot.query_row(any_table, [], |row| row.get::<_, bool>(0))? {
            return Ok(Vec::new());
        }
        cursor.next_page(&snapshot)
    }
}

impl<C: Cursor> Source for Rows<C> {
    fn next_record(&mut self) -> io::Result<Option<Record<'_>>> {
        if self.page.is_empty() {
            self.fetch()?;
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

    fn is_settled(&self) -> bool {
        self.is_settled
    }

    fn offset(&self) -> u64 {
        self.offset
    }
}

fn locked() -> io::Error {
    io::Error::new(ErrorKind::ResourceBusy, "the database is locked")
}

fn io_error(error: rusqlite::Error) -> io::Error {
    use ErrorCode::*;
    // The whole message would quote the query.
    let cause = match &error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    };
    match error.sqlite_error_code() {
        // `ReadOnly` means that the agent has yet to recover it.
        Some(DatabaseBusy | DatabaseLocked | FileLockingProtocolFailed | ReadOnly) => locked(),
        Some(SystemIoFailure) => io::Error::new(ErrorKind::ResourceBusy, cause),
        Some(CannotOpen) => ErrorKind::PermissionDenied.into(),
        Some(DatabaseCorrupt | NotADatabase) => io::Error::new(ErrorKind::InvalidData, cause),
        _ => io::Error::new(
            ErrorKind::Unsupported,
            format!("the database is half migrated, or of an unknown version ({cause})"),
        ),
    }
}
