//! Records that wait to be taken in: a file for each, so that no writer needs a lock.
//!
//! A folder exists only while it has records, which makes looking for them one system call.

use std::fs;
use std::io::{self, Write};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::os::{Home, private_dir, private_file};

/// A file that is not a whole record by then never will be.
const WRITING_TIME: Duration = Duration::from_secs(10);

/// A folder of records of one type.
pub struct Spool<Record> {
    name: &'static str,
    record: PhantomData<Record>,
}

impl<Record: Serialize + DeserializeOwned> Spool<Record> {
    pub const fn named(name: &'static str) -> Self {
        Spool {
            name,
            record: PhantomData,
        }
    }

    fn folder(&self, home: &Home) -> PathBuf {
        home.argos.join(self.name)
    }

    pub fn exists(&self, home: &Home) -> bool {
        self.folder(home).is_dir()
    }

    /// Leaves a record for the next reader.
    pub fn write(&self, home: &Home, record: &Record) -> io::Result<()> {
        static WRITTEN: AtomicU32 = AtomicU32::new(0);
        let folder = self.folder(home);
        let bytes = serde_json::to_vec(record)?;
        let name = format!(
            "{:015}-{}-{}",
            jiff::Timestamp::now().as_microsecond(),
            std::process::id(),
            WRITTEN.fetch_add(1, Relaxed)
        );
        let write = || {
            private_dir(&folder)
                .and_then(|()| private_file().open(folder.join(&name))?.write_all(&bytes))
        };
        // A reader may remove the folder between the two steps.
        write().or_else(|_| write())
    }

    /// The records in the order that they were left, each with its file.
    pub fn records(&self, home: &Home) -> Vec<(PathBuf, Record)> {
        let Ok(entries) = fs::read_dir(self.folder(home)) else {
            return Vec::new();
        };
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.sort_unstable();
        let read = |path: PathBuf| {
            let record = serde_json::from_slice(&fs::read(&path).ok()?).ok();
            if record.is_none()
                && path.metadata().ok()?.modified().ok()?.elapsed().ok()? > WRITING_TIME
            {
                fs::remove_file(&path).ok()?;
            }
            Some((path, record?))
        };
        paths.into_iter().filter_map(read).collect()
    }

    /// What cannot be removed is taken in again, which adds nothing.
    pub fn remove(&self, home: &Home, taken: &[PathBuf]) {
        for path in taken {
            let _ = fs::remove_file(path);
        }
        let _ = fs::remove_dir(self.folder(home));
    }

    pub fn remove_where(&self, home: &Home, goes: impl Fn(&Record) -> bool) {
        let mut records = self.records(home);
        records.retain(|(_, record)| goes(record));
        let paths: Vec<_> = records.into_iter().map(|(path, _)| path).collect();
        self.remove(home, &paths);
    }
}
