//! A transaction that writes events.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;

use super::connection::Store;
use super::dedup::SeenIds;
use super::error::DamagedIndex;
use super::index;
use super::log::TextFiles;

pub struct WriteTransaction<'a> {
    pub db: &'a Connection,
    pub folder: &'a Path,
    pub text_files: TextFiles,
    pub seen: &'a mut SeenIds,
    /// The last `seq` that was given out.
    pub head: u64,
    /// Whether stored events were removed or changed.
    pub has_removed: bool,
    /// The sessions whose part of the index must be made anew before the commit.
    pub changed_sessions: HashSet<String>,
}

impl Store {
    /// Adds events in one transaction. A power cut may undo it.
    pub(super) fn append<T>(
        &self,
        work: impl FnOnce(&mut WriteTransaction) -> Result<T>,
    ) -> Result<T> {
        let (result, writes) = self.write(|db| self.transact(db, work))?;
        self.seen.borrow_mut().writes = Some(writes);
        Ok(result)
    }

    /// Changes stored events in one transaction. Files are deleted on the strength of it, so no
    /// power cut may undo it.
    pub(super) fn change<T>(
        &self,
        work: impl FnOnce(&mut WriteTransaction) -> Result<T>,
    ) -> Result<T> {
        let (result, _) = self.write_durably(|db| self.transact(db, work))?;
        Ok(result)
    }

    /// Also returns the store's count of writes with this one.
    fn transact<T>(
        &self,
        db: &Connection,
        work: impl FnOnce(&mut WriteTransaction) -> Result<T>,
    ) -> Result<(T, u64)> {
        let mut select = db.prepare_cached("SELECT head, writes FROM meta")?;
        let (head, writes): (u64, u64) = select.query_row([], |row| row.try_into())?;
        let mut seen = self.seen.borrow_mut();
        if seen.writes.take() != Some(writes) {
            *seen = SeenIds::default();
        }
        let mut transaction = WriteTransaction {
            db,
            folder: &self.folder,
            text_files: TextFiles::of(db, &self.folder)?,
            seen: &mut seen,
            head,
            has_removed: false,
            changed_sessions: HashSet::new(),
        };
        let result = work(&mut transaction)?;
        transaction.finish()?;
        Ok((result, writes + 1))
    }
}

impl WriteTransaction<'_> {
    /// Runs a change to the index, which the log must already have. If the index turns out to be
    /// damaged, it is rebuilt instead.
    pub fn index(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        match change() {
            Err(error) if error.is::<DamagedIndex>() => index::rebuild(self.db, self.folder),
            result => result,
        }
    }

    fn finish(mut self) -> Result<()> {
        let changed = std::mem::take(&mut self.changed_sessions);
        if !changed.is_empty() {
            self.index(|| index::rebuild_sessions(self.db, self.folder, changed))?;
        }
        self.text_files.sync()?;
        self.db
            .prepare_cached(
                "UPDATE meta SET head = ?, writes = writes + 1, removals = removals + ?",
            )?
            .execute([self.head, self.has_removed.into()])?;
        Ok(())
    }
}
