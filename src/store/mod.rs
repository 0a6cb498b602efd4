//! The archive and the outbox: SQLite, its schema and every SQL statement.
//!
//! It never knows a transcript's format or HTTP. `docs/architecture.md` describes the layout.

mod block;
mod forget;
mod id_set;
mod late_counts;
mod pack;
mod read;
mod repeats;
mod rewrite;
mod sinks;
mod sources;
pub mod team;
mod view;
mod write;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::os::Home;
pub use block::Block;
pub use forget::Forget;
pub use pack::{Packed, Packer};
pub use read::{Selection, StoredSession};
pub use sinks::{SetAside, SinkState};
pub use sources::{Checkpoint, SourceReport, path_key};
pub use view::{CallView, Head, ResultView, View};
pub use write::Added;

/// Add to the end only. A released migration never changes.
const MIGRATIONS: &[M] = &[
    M::up(include_str!("migrations/001_first.sql")),
    M::up(include_str!("migrations/002_team.sql")),
];
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// The one reason not to open a store that waiting does not mend.
#[derive(Debug)]
pub struct NewerFormat(usize);

impl std::fmt::Display for NewerFormat {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (format, known) = (self.0, MIGRATIONS.len());
        write!(
            f,
            "a newer argos wrote it (format {format}; this one knows up to {known}). Upgrade argos; the store is untouched"
        )
    }
}

/// One connection. Each thread opens its own.
pub struct Store {
    db: Connection,
    folder: PathBuf,
    seen: repeats::SeenIds,
}

impl Store {
    /// Opens the store, and creates or upgrades it if need be.
    pub fn open(home: &Home) -> Result<Store> {
        home.create()?;
        let path = Store::file(&home.argos);
        let db = Store::connect(home, &path).map_err(|error| explain(&path, error))?;
        Ok(Store {
            db,
            folder: home.argos.clone(),
            seen: repeats::SeenIds::default(),
        })
    }

    pub fn file(folder: &Path) -> PathBuf {
        folder.join("store.db")
    }

    fn connect(home: &Home, path: &Path) -> Result<Connection> {
        // SQLite gives its side files the mode of this one.
        if !path.exists() {
            crate::os::private_file().open(path)?;
        }
        let mut db = Connection::open_with_flags(
            path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        db.set_prepared_statement_cache_capacity(48);
        db.set_transaction_behavior(TransactionBehavior::Immediate);
        let format: usize = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if format > MIGRATIONS.len() {
            bail!(NewerFormat(format));
        }
        if format < MIGRATIONS.len() {
            let _alone = crate::os::lock::Lock::wait(home, "migration")?;
            db.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL")?;
            Migrations::from_slice(MIGRATIONS).to_latest(&mut db)?;
        }
        // A power cut may undo the last commits, but offsets and events are undone together.
        db.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4194304",
        )?;
        Ok(db)
    }

    /// Keeps more of the indexes, whose keys are random, in memory.
    pub fn prepare_for_bulk(&self) -> Result<()> {
        Ok(self.db.execute_batch("PRAGMA cache_size = -8000")?)
    }

    /// Adds the store's path and the next step to an error.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        explain(&Store::file(&self.folder), error)
    }

    fn text_folder(&self) -> PathBuf {
        self.folder.join("text")
    }

    /// The last `seq` that was given out.
    pub fn head(&self) -> Result<u64> {
        Ok(self
            .db
            .prepare_cached("SELECT head FROM meta")?
            .query_row([], |row| row.get(0))?)
    }

    pub fn size_on_disk(&self) -> u64 {
        let text = fs::read_dir(self.text_folder())
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let files = ["store.db", "store.db-wal"].map(|name| self.folder.join(name));
        text.chain(files)
            .filter_map(|path| fs::metadata(path).ok())
            .map(|metadata| metadata.len())
            .sum()
    }

    /// Reads every page, event and text, and says what is damaged.
    pub fn check_integrity(&self) -> Result<()> {
        let verdict: String = self
            .db
            .query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            bail!("{verdict}");
        }
        self.blocks(&Selection {
            text: true,
            ..Selection::default()
        })
        .try_for_each(|block| {
            let block = block?;
            block.text()?;
            block
                .for_each(|_, _| ())
                .context("a block of events cannot be decoded")
        })
    }
}

fn explain(path: &Path, error: anyhow::Error) -> anyhow::Error {
    use std::io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    let sqlite = error
        .chain()
        .find_map(|cause| cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code());
    let io = error
        .chain()
        .find_map(|cause| cause.downcast_ref::<std::io::Error>())
        .map(std::io::Error::kind);
    let step = match (sqlite, io) {
        (Some(ErrorCode::DiskFull), _) | (_, Some(StorageFull | QuotaExceeded)) => {
            ". Free some disk space; nothing is lost"
        }
        (Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked), _) => {
            ". Close the program that holds it; nothing is lost"
        }
        (Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen), _)
        | (_, Some(PermissionDenied | ReadOnlyFilesystem)) => {
            ". Give this user write access to it and to its folder"
        }
        (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _) => {
            ". Restore it from a backup, or move it aside to start anew"
        }
        (Some(_), _) | (_, Some(_)) => ". Check that its disk has room and can be written to",
        (None, None) => return error.context(format!("cannot use the store {}", path.display())),
    };
    anyhow::anyhow!("cannot use the store {}: {error}{step}", path.display())
}
