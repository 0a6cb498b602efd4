//! Opens an agent's SQLite database so that none of its files is made or changed.
//!
//! Even a read-only connection would create the `-wal` and the `-shm`, write to the latter, and
//! leave both behind.

use std::io;
use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::stamp::{FileStamp, beside};

const BUSY_TIMEOUT: Duration = Duration::from_millis(250);
const VFS_WITHOUT_LOCKS: &str = if cfg!(windows) {
    "win32-none"
} else {
    "unix-none"
};

/// Who has a database open, as the files beside it tell.
#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    /// Its agent may be at work, so it is read under SQLite's locks.
    InUse,
    /// All of it is in the main file. It is read without locks, which holds while the stamp does.
    Closed(FileStamp),
    /// As `Closed`, but with a `-wal` whose index is gone, as in a copy.
    Unindexed(FileStamp),
}

impl Condition {
    pub fn of(path: &Path) -> io::Result<Condition> {
        let stamp = FileStamp::of_source(path, &path.metadata()?);
        let wal = beside(path, "-wal").metadata().ok();
        let is_shared = wal.is_some() && beside(path, "-shm").exists();
        let has_journal = beside(path, "-journal").exists();
        Ok(if is_shared || has_journal {
            Condition::InUse
        } else if wal.is_some_and(|wal| wal.len() > 0) {
            Condition::Unindexed(stamp)
        } else {
            Condition::Closed(stamp)
        })
    }

    pub fn connect(self, path: &Path) -> rusqlite::Result<Connection> {
        let options = match self {
            Condition::InUse => "readonly_shm=1".into(),
            Condition::Closed(_) => "immutable=1".into(),
            Condition::Unindexed(_) => format!("vfs={VFS_WITHOUT_LOCKS}"),
        };
        let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_NO_MUTEX
            | OpenFlags::SQLITE_OPEN_URI;
        let db = Connection::open_with_flags(format!("file:{name}?{options}"), flags)?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        if matches!(self, Condition::Unindexed(_)) {
            // This takes no lock here. It makes SQLite keep the index in memory.
            db.pragma_update(None, "locking_mode", "exclusive")?;
        }
        Ok(db)
    }
}
