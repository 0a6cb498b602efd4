//! The files under `text/`.
//!
//! A file is written before the commit that names it. A marker says so meanwhile, which is the
//! proof that a file without a row is the remains of a crash, and not part of another store or
//! of a later copy of this one.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::Connection;

use crate::os;

pub struct TextFiles {
    folder: PathBuf,
    markers: PathBuf,
    /// The start of the names of this store's files.
    prefix: String,
    /// Written, and not yet synced.
    written: Vec<File>,
}

impl TextFiles {
    pub fn of(db: &Connection, store_folder: &Path) -> Result<TextFiles> {
        let mut select = db.prepare_cached("SELECT store_id || '-' FROM meta")?;
        Ok(TextFiles {
            folder: TextFiles::folder(store_folder),
            markers: store_folder.join("text-pending"),
            prefix: select.query_row([], |row| row.get(0))?,
            written: Vec::new(),
        })
    }

    pub fn folder(store_folder: &Path) -> PathBuf {
        store_folder.join("text")
    }

    /// Returns the file's name. It is new, so that a rewrite spares the old file until it commits.
    pub fn write(&mut self, last_seq: u64, bytes: &[u8]) -> io::Result<String> {
        let name = format!("{}{last_seq}-{:08x}.zst", self.prefix, fastrand::u32(..));
        os::private_dir(&self.markers)?;
        os::private_file().open(self.markers.join(&name))?;
        os::private_dir(&self.folder)?;
        let path = self.folder.join(&name);
        let mut file = os::private_file().create_new(true).open(&path)?;
        if let Err(error) = file.write_all(bytes) {
            // On a full disk, the remains would stand in the way of the next attempt.
            let _ = fs::remove_file(&path);
            return Err(error);
        }
        self.written.push(file);
        Ok(name)
    }

    /// Puts the written files on the disk, which must come before the commit that names them.
    pub fn sync(&mut self) -> io::Result<()> {
        if self.written.is_empty() {
            return Ok(());
        }
        for file in self.written.drain(..) {
            file.sync_data()?;
        }
        os::sync_dir(&self.folder)
    }

    /// This store's files that still have a marker.
    pub fn pending(&self) -> Vec<String> {
        let markers = fs::read_dir(&self.markers).into_iter().flatten().flatten();
        let names = markers.filter_map(|marker| marker.file_name().into_string().ok());
        names
            .filter(|name| name.starts_with(&self.prefix))
            .collect()
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        remove_if_there(&self.folder.join(name))
    }

    pub fn remove_markers(&self, names: &[String]) -> io::Result<()> {
        for name in names {
            remove_if_there(&self.markers.join(name))?;
        }
        // It stays while it holds another store's markers.
        let _ = fs::remove_dir(&self.markers);
        Ok(())
    }
}

fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
